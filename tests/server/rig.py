"""Models whose answers are known, a steady load that checks each of them, and a look at service processes."""

import json
import os
import signal
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
import urllib3
from prometheus_client.parser import text_string_to_metric_families
from sklearn.svm import SVC

from kernelgate.estimators import svm_request
from kernelgate_server.gateway.svm_import import svm_file
from tests.cluster.servers import wait_for

COLUMNS = 6


@cache
def estimator(version, rows=60):
    """Each version draws another boundary and has its own labels, so an answer shows which one gave it."""
    rng = np.random.default_rng(version)
    matrix = rng.normal(size=(rows, COLUMNS))
    return SVC(gamma=0.2).fit(matrix, rng.choice([f"a{version}", f"b{version}"], rows))


@cache
def model_file(version, rows=60):
    return svm_file(svm_request(estimator(version, rows), ()))


def ask(classify, rng, rows=3):
    """Checks that `classify` answers random rows as the version that it names does, and gives that version."""
    matrix = rng.normal(size=(rows, COLUMNS))
    answer = classify(matrix)
    check(answer, matrix, estimator(answer.version))
    return answer.version


def check(answer, matrix, svm):
    margins = svm.decision_function(matrix)
    assert np.allclose(answer.scores, abs(margins), atol=1e-4)
    clear = abs(margins) > 1e-4
    assert (np.array(answer.labels) == svm.classes_[(margins > 0).astype(int)])[clear].all()


class Load:
    """A thread for each caller, which is given a random generator. Leaving the block fails on any failed call."""

    def __init__(self, *callers, pause=0.005, most_calls=50_000, most_seconds=280):
        self.answers, self.failures = [[] for _ in callers], []
        self._pause, self._most_calls, self._deadline = pause, most_calls, time.monotonic() + most_seconds
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._call, args=pair) for pair in enumerate(callers)]

    def _call(self, number, caller):
        rng = np.random.default_rng(number)
        for _ in range(self._most_calls):
            if self._stop.wait(self._pause) or time.monotonic() > self._deadline:
                return
            try:
                self.answers[number].append(caller(rng))
            except Exception as error:
                self.failures.append(f"caller {number}: {error!r}")

    def more(self, count=10):
        """Waits until every caller has had that many further answers."""
        goals = [len(answers) + count for answers in self.answers]
        wait_for(lambda: self.failures or all(map(int.__ge__, map(len, self.answers), goals)), "more answers")
        assert not self.failures, Counter(self.failures)

    def stall(self):
        """Waits until some caller has gone without an answer for ten of its pauses."""

        def is_stuck():
            before = list(map(len, self.answers))
            time.sleep(10 * self._pause)
            return any(map(int.__eq__, before, map(len, self.answers)))

        wait_for(is_stuck, "a call to be held up")

    def until(self, answer):
        wait_for(lambda: self.failures or all(answers[-1:] == [answer] for answers in self.answers), answer)
        self.more()

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        assert not self.failures, Counter(self.failures)


def samples(service):
    page = urllib3.request("GET", f"http://{service.metrics_address}/metrics", timeout=60).data.decode()
    return [sample for family in text_string_to_metric_families(page) for sample in family.samples]


def metric(service, name, **labels):
    return sum(s.value for s in samples(service) if s.name == name and labels.items() <= s.labels.items())


def events(service, event):
    lines = service.log.read_text().splitlines(keepends=True)
    return [json.loads(line) for line in lines if f'"event": "{event}"' in line and line.endswith("\n")]


def spawned_by(pid):
    """The ids of the living processes that `pid` spawned through multiprocessing."""
    children = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
            if parent == pid and b"spawn_main" in (folder / "cmdline").read_bytes():
                children.append(int(folder.name))
    return children


def is_alive(pid):
    with suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    return False


def peak_mib(service):
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) >> 10


@contextmanager
def frozen(pid):
    """As a process on a suspended or cut-off machine: its connections stay open, and nothing answers."""
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def crash(service):
    service.process.kill()
    service.process.wait()


def revive(service):
    service.start()
    service.wait_until_ready()
