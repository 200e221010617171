"""The two SVMs that the serving benchmark uses, and the peers that serve them."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from benchmarks.harness import ROOT, peer_python
from kernelgate.channel import MAX_MESSAGE_BYTES
from kernelgate_server.local import free_address


@dataclass(frozen=True)
class Svm:
    name: str
    svc: SVC
    rows: NDArray[np.float32]  # 256 to ask about
    file: Path


@dataclass(frozen=True)
class Server:
    address: str
    pids: Sequence[int]


def fit_svms(folder: Path) -> list[Svm]:
    """Ten digits from 64 pixels, and two synthetic classes of HOG's length."""
    rng = np.random.default_rng(0)
    sides = rng.integers(2, size=1050 + 256)
    wide = rng.random((len(sides), 3780)) + 0.02 * sides[:, None]
    svms = []
    for name, (rows, labels) in {"small": load_digits(return_X_y=True), "large": (wide, sides)}.items():
        train = slice(None) if name == "small" else slice(-256)
        svc = SVC().fit(rows[train], labels[train])
        joblib.dump(svc, folder / f"{name}.joblib")
        svms.append(Svm(name, svc, rows[-256:].astype(np.float32), folder / f"{name}.joblib"))
    return svms


@contextmanager
def kserve(files: Sequence[Path]) -> Iterator[Server]:
    address = free_address()
    command = [peer_python("kserve"), ROOT / "benchmarks/peers/kserve_server.py", _port(address), *files]
    with _serving(command, files[0].parent, address) as server:
        yield server


@contextmanager
def mlserver(files: Sequence[Path]) -> Iterator[Server]:
    address, folder = free_address(), files[0].parent / "mlserver"
    for file in files:
        (folder / file.stem).mkdir(parents=True, exist_ok=True)
        model = {"name": file.stem, "implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": str(file)}}
        (folder / file.stem / "model-settings.json").write_text(json.dumps(model))
    settings = {"host": "127.0.0.1", "grpc_port": _port(address), "http_port": _port(free_address())}
    settings |= {"parallel_workers": 0, "debug": False, "metrics_endpoint": None}
    (folder / "settings.json").write_text(json.dumps(settings | {"grpc_max_message_length": MAX_MESSAGE_BYTES}))
    with _serving([peer_python("mlserver").with_name("mlserver"), "start", folder], folder, address) as server:
        yield server


@contextmanager
def _serving(command: Sequence[object], folder: Path, address: str) -> Iterator[Server]:
    env = os.environ | {"PYTHONPATH": str(ROOT / "services")}
    with (
        (folder / f"peer-{_port(address)}.log").open("w") as log,
        subprocess.Popen(list(map(str, command)), cwd=folder, env=env, stdout=log, stderr=log) as process,
    ):
        try:
            yield Server(address, [process.pid])
        finally:
            process.kill()


def _port(address: str) -> int:
    return int(address.rpartition(":")[2])
