"""Every test here runs twice: against `kernelgate serve`, and against six processes."""

import json
import os
import subprocess
import sys
import urllib.request
import uuid
from dataclasses import dataclass

import pytest
from prometheus_client.parser import text_string_to_metric_families

from kernelgate import Client
from kernelgate_server.demo.datasets import TEXTURES, write_datasets
from kernelgate_server.local import ServiceProcess, running, six_processes


@dataclass
class Deployment:
    processes: dict

    def __getitem__(self, service):
        return self.processes.get(service, self.processes["gateway"])

    @property
    def address(self):
        return self["gateway"].address

    def samples(self, service="gateway"):
        with urllib.request.urlopen(f"http://{self[service].metrics_address}/metrics") as page:
            families = text_string_to_metric_families(page.read().decode())
            return [sample for family in families for sample in family.samples]

    def metric(self, name, service="gateway", **labels):
        return sum(s.value for s in self.samples(service) if s.name == name and labels.items() <= s.labels.items())

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes.values())


@pytest.fixture(
    scope="session", params=[pytest.param(mode, marks=pytest.mark.xdist_group(mode)) for mode in ("one", "six")]
)
def deployment(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    flags = ["--max-streams=4", "--log-level=debug", "--drain-seconds=0"]
    processes = (
        six_processes(folder, flags) if request.param == "six" else {"gateway": ServiceProcess(folder, flags=flags)}
    )
    deployment = Deployment(processes)
    with running(*processes.values()):
        yield deployment
    assert [process.process.returncode for process in processes.values()] == [0] * len(processes)
    assert "unexpected failure" not in deployment.logs()


@pytest.fixture(scope="session")
def client(deployment):
    with Client(deployment.address) as client:
        yield client


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return write_datasets(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def unseen(data):
    return data["fire"].parent / "unseen"


@pytest.fixture(scope="session")
def trained(client, data):
    """The finished job of a model that is named for its task."""
    jobs = {}

    def train(task):
        if task not in jobs:
            jobs[task] = client.train(
                task, task, data[task], class_names=TEXTURES if task == "texture" else None
            ).wait()
        return jobs[task]

    return train


@pytest.fixture
def name():
    return f"m{uuid.uuid4().hex[:8]}"


@dataclass
class Command:
    address: str
    folder: object

    def start(self, *words):
        return subprocess.Popen(
            [sys.executable, "-m", "kernelgate", *map(str, words)],
            env={**os.environ, "KERNELGATE_GATEWAY": self.address},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *words, status=0):
        with self.start(*words) as process:
            out, self.errors = process.communicate()
        assert (process.returncode, "Traceback" in self.errors) == (status, False), self.errors
        return out

    def lines(self, *words, status=0):
        return [json.loads(line) for line in self(*words, "--json", status=status).splitlines()]

    def refusal(self, *words):
        """The one line that a command which fails prints."""
        assert self(*words, status=1) == ""
        [line] = self.errors.splitlines()
        return line


@pytest.fixture
def kernelgate(deployment, tmp_path):
    return Command(deployment.address, tmp_path)
