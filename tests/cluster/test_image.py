"""The Dockerfile, built on a bare Debian, since that needs no registry. `make test-image` runs it, as root."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from kernelgate import Client
from kernelgate.errors import UnavailableError
from kernelgate_server.demo.datasets import write_datasets
from kernelgate_server.local import free_address
from tests.cluster.servers import run, tool, wait_for
from tests.cluster.traffic import ask, train_all

pytestmark = [pytest.mark.image, pytest.mark.timeout(3600)]

ROOT = Path(__file__).parents[2]
USER = 10001
TRUSTED = "/etc/ssl/certs/ca-certificates.crt"


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    """The flags for a private store of images, which holds `kernelgate`."""
    folder = tmp_path_factory.mktemp("image")
    flags = ("--storage-driver=vfs", f"--root={folder}/images", f"--runroot={folder}/run")
    base = run("buildah", *flags, "from", "scratch").strip()
    root = run("buildah", *flags, "mount", base).strip()
    run("debootstrap", "--variant=minbase", "--include=python3-venv,ca-certificates", "bookworm", root, timeout=1200)
    run("buildah", *flags, "config", "--env=PATH=/usr/sbin:/usr/bin", f"--env=PIP_CERT={TRUSTED}", base)
    run("buildah", *flags, "commit", "--rm", base, "base", timeout=600)
    build = ("bud", "--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base", "--tag=kernelgate")
    trust = f"--volume={TRUSTED}:{TRUSTED}:ro"  # pip trusts what this machine trusts
    run("buildah", *flags, *build, trust, "--file=deploy/Dockerfile", ".", cwd=ROOT, timeout=2400)
    yield flags
    run("buildah", *flags, "rm", "--all", timeout=600)
    run("buildah", *flags, "rmi", "--all", timeout=600)


@pytest.fixture(scope="module")
def container(storage):
    return run("buildah", *storage, "from", "--pull-never", "localhost/kernelgate", timeout=600).strip()


@pytest.fixture(scope="module")
def config(storage):
    return json.loads(run("buildah", *storage, "inspect", "--type=image", "kernelgate"))["OCIv1"]["config"]


@pytest.fixture
def entrypoint(storage, container, config):
    return [tool("buildah"), *storage, "run", "--isolation=chroot", container, "--", *config["Entrypoint"]]


def test_it_trains_and_answers_every_task_and_writes_only_where_a_pod_may(
    storage, container, config, entrypoint, tmp_path
):
    assert config["User"] == f"{USER}:{USER}"
    address, data = free_address(), write_datasets(tmp_path)
    command = [*entrypoint, *config["Cmd"], f"--listen={address}", f"--metrics-listen={free_address()}"]
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        with Client(address) as client:
            wait_for(lambda: server.poll() is not None or _answers(client), "the container")
            train_all(client, data)
            for task in data:
                assert ask(client, task, tmp_path).version == 1
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait(60)

    root = Path(run("buildah", *storage, "mount", container).strip())
    written = run("find", root, "-uid", str(USER), "-printf", "%P\n").splitlines()
    assert {Path(path).parts[0] for path in written} == {"data", "tmp"}
    assert not (root / "source").exists()


def _answers(client):
    try:
        return client.models.list() == ()
    except UnavailableError:
        return False
