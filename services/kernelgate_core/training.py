"""One training or evaluation from start to end, for any task."""

import hashlib
from datetime import UTC, datetime

import numpy as np

from kernelgate_core import modelfile
from kernelgate_core.dataset import Dataset
from kernelgate_core.report import Report
from kernelgate_core.run import Progress, Run
from kernelgate_core.tasks import task_named


def train(task: str, data: Dataset, run: Run, job: str = "") -> tuple[bytes, Report]:
    """A model file that is known to answer as the fitted model did, and the full report."""
    trained = task_named(task).fitting.train(data, run)
    run.progress(Progress("saving"))
    created = datetime.now(UTC)
    manifest = modelfile.Manifest(task, run.options, trained.settings, trained.report, _hash(data), created, job)
    file = modelfile.dump(manifest, trained.model)
    if not np.allclose(
        trained.probe(modelfile.load(file)[1]), trained.probe(trained.model), 1e-4, 1e-4, equal_nan=True
    ):
        raise RuntimeError("the saved model answers differently from the fitted one")
    return file, trained.report


def evaluate(file: bytes, data: Dataset, run: Run) -> Report:
    manifest, model = modelfile.load(file)
    return task_named(manifest.task).fitting.evaluate(model, data, run)


def _hash(data: Dataset) -> str:
    digest = hashlib.sha256()
    for path in sorted(data):
        digest.update(path.encode() + b"\0" + hashlib.sha256(data[path]).digest())
    return digest.hexdigest()
