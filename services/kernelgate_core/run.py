"""What a recipe is given for one training run, and what it gives back."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

from kernelgate_core.report import Report

Model = TypeVar("Model")
Item = TypeVar("Item")
Result = TypeVar("Result")
Setting = str | int | float | bool


@dataclass(frozen=True)
class Options:
    """The user's choices. An empty one is left to the recipe; `TrainingOptions` in the protos explains each."""

    recipe: str = "default"
    optimizer: str = ""
    kernel: str = ""
    seed: int = 0
    budget_seconds: float = 600
    group_by: str = ""
    target: str = ""
    inspect_rate: float = 0.05
    column_kinds: dict[str, str] = field(default_factory=dict)
    allowed: dict[str, list[str]] = field(default_factory=dict)
    shape_features: tuple[str, ...] = ()
    class_names: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Progress:
    """How far a stage has come."""

    stage: str
    done: int = 0
    total: int = 0  # 0 when unknown
    best_score: float | None = None


@dataclass(frozen=True)
class Run:
    """One training or evaluation: its options, the threads that it may use, and where progress goes."""

    options: Options = field(default_factory=Options)
    workers: int = 1
    progress: Callable[[Progress], None] = lambda _: None
    started: float = field(default_factory=time.monotonic)

    @property
    def deadline(self) -> float:
        """The `time.monotonic()` at which searching stops."""
        return self.started + self.options.budget_seconds

    def preferring(self, optimizer: str) -> Self:
        """This run with a recipe's own optimizer, unless the user chose one."""
        return replace(self, options=replace(self.options, optimizer=self.options.optimizer or optimizer))

    def limited_to(self, workers: int) -> Self:
        """This run on no more than so many threads, for work that takes much memory."""
        return replace(self, workers=min(self.workers, workers))

    def each(self, work: Callable[[Item], Result], items: Sequence[Item], stage: str = "") -> list[Result]:
        """The result for each item, worked out on the run's threads. With a `stage`, each one is progress."""
        results = []
        with ThreadPoolExecutor(self.workers) as pool:
            for result in pool.map(work, items):
                results.append(result)
                if stage:
                    self.progress(Progress(stage, len(results), len(items)))
        return results


@dataclass(frozen=True)
class Trained(Generic[Model]):
    """A fitted model, how good it is, and the settings that training chose."""

    model: Model
    report: Report
    settings: dict[str, Setting]
    probe: Callable[[Model], Any]
    """Answers a sample of the training data with one array, to prove that a reloaded model is the same."""
