"""The tasks that Kernelgate learns. Their code is imported when it is first needed."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Protocol, cast

from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError
from kernelgate_core.report import Report
from kernelgate_core.run import Run, Trained


class Fitting(Protocol):
    """The module that trains and evaluates one task."""

    def train(self, data: Dataset, run: Run) -> Trained[Any]: ...

    def evaluate(self, model: Any, data: Dataset, run: Run) -> Report: ...


@dataclass(frozen=True)
class Task:
    """Where a task's model class and fitting module are, below `kernelgate_core`."""

    model_path: str
    fitting_path: str
    options: tuple[str, ...]  # those that it takes beyond what every task does
    recipes: tuple[str, ...] = ("default", "classic")

    @property
    def model_type(self) -> type[Any]:
        return cast("type[Any]", resolve_name(f"kernelgate_core.{self.model_path}"))

    @property
    def fitting(self) -> Fitting:
        return cast("Fitting", resolve_name(f"kernelgate_core.{self.fitting_path}"))


TASKS = {
    "camera-detect": Task("camera.detector:Detector", "camera.fitting.detect", ("group_by",)),
    "camera-classify": Task("camera.crops:CropModel", "camera.fitting.classify", ("group_by",)),
    "fire": Task("fire.model:FireModel", "fire.fitting", ("group_by", "shape_features")),
    "texture": Task("texture.model:TextureModel", "texture.fitting", ("group_by", "class_names")),
    "toll": Task(
        "toll.model:TollModel", "toll.fitting", ("group_by", "target", "inspect_rate", "column_kinds", "allowed")
    ),
    "table": Task(
        "table.model:TableModel", "table.fitting", ("group_by", "target", "column_kinds"), recipes=("default",)
    ),
}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"There is no task '{name}'; choose from {', '.join(TASKS)}.")
    return TASKS[name]
