"""One training or evaluation from start to end, for any task."""

import hashlib
from dataclasses import asdict
from datetime import UTC, datetime

import numpy as np

from kernelgate_core import modelfile
from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError
from kernelgate_core.report import Report
from kernelgate_core.run import Options, Progress, Run
from kernelgate_core.search.registry import algorithm_named
from kernelgate_core.svm.fitting.tuning import kernel_names
from kernelgate_core.tasks import task_named

MAX_BUDGET_SECONDS = 86_400
_FOR_EVERY_TASK = ("recipe", "optimizer", "kernel", "seed", "budget_seconds")


def train(task: str, data: Dataset, run: Run, job: str = "") -> tuple[bytes, Report]:
    """A model file that is known to answer as the fitted model did, and the full report."""
    check_options(task, run.options)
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
    check_options(manifest.task, run.options)
    return task_named(manifest.task).fitting.evaluate(model, data, run)


def check_options(name: str, options: Options) -> None:
    task, usual = task_named(name), asdict(Options())
    for option, value in asdict(options).items():
        if value != usual[option] and option not in (*_FOR_EVERY_TASK, *task.options):
            raise InputError(f"The option {option.replace('_', '-')} does not apply to the {name} task.")
    if options.recipe not in task.recipes:
        raise InputError(f"The {name} task has no recipe '{options.recipe}'; choose from {', '.join(task.recipes)}.")
    if not 0 < options.budget_seconds <= MAX_BUDGET_SECONDS:
        raise InputError(
            f"The budget is above 0 and at most {MAX_BUDGET_SECONDS:,} seconds, not {options.budget_seconds:g}."
        )
    algorithm_named(options.optimizer)
    kernel_names(options.kernel)


def _hash(data: Dataset) -> str:
    digest = hashlib.sha256()
    for path in sorted(data):
        digest.update(path.encode() + b"\0" + hashlib.sha256(data[path]).digest())
    return digest.hexdigest()
