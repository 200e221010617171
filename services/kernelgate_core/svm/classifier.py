"""A fitted classifier: scaling, an optional reduction, the machines and their calibration."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals, require_shape
from kernelgate_core.svm.decision import Calibration, Layout, machine_count, sides, vote
from kernelgate_core.svm.machine import KernelMachine
from kernelgate_core.svm.scaling import Scaler

MOST_CLASSES = 128  # for imported models; the table of pairs grows with the cube of this
_MOST_COMPONENTS = 8192  # each row of a batch becomes this many values


@dataclass(frozen=True)
class Scores:
    """A score for each row and class. A row's label is the class with the highest."""

    classes: tuple[str, ...]
    values: Doubles  # (rows, classes)

    @property
    def winners(self) -> Ints:
        return np.asarray(self.values.argmax(axis=1))

    def of(self, label: str) -> Doubles:
        return self.values[:, self.classes.index(label)]


class Scorer(Protocol):
    """What the classifier service needs of a model's `classifier`."""

    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def features(self) -> int: ...

    def score(self, rows: Reals) -> Scores: ...


@dataclass(frozen=True)
class Classifier:
    classes: tuple[str, ...]
    scaler: Scaler
    machine: KernelMachine
    calibration: Calibration | None  # None for an imported model
    layout: Layout = "pairs"
    reduction: KernelMachine | None = None

    def __post_init__(self) -> None:
        if not 2 <= len(set(self.classes)) == len(self.classes) <= MOST_CLASSES:
            raise ValueError(f"a classifier needs 2 to {MOST_CLASSES} classes with different names")
        require_shape("scaler", self.scaler.offset, (self.reduction or self.machine).features)
        require_shape("machines", self.machine.intercepts, machine_count(self.layout, len(self.classes)))
        if self.reduction:
            require_shape("reduction", self.reduction.intercepts, self.machine.features)
            if self.reduction.machines > _MOST_COMPONENTS:
                raise ValueError(f"a reduction has at most {_MOST_COMPONENTS:,} components")
        if self.calibration:
            require_shape("calibration", self.calibration.slopes, self.machine.machines)
        with np.errstate(all="ignore"):
            if not np.isfinite(self.margins(self.scaler.offset[None])).all():
                raise ValueError("its numbers overflow on an average row")

    @property
    def features(self) -> int:
        return len(self.scaler.offset)

    def margins(self, rows: Reals) -> Doubles:
        """(rows, features) -> (rows, machines), positive for a machine's earlier class."""
        scaled = self.scaler.apply(rows)
        return self.machine.decide(self.reduction.decide(scaled) if self.reduction else scaled)

    def score(self, rows: Reals) -> Scores:
        """Probabilities or, with no calibration, margins."""
        margins, count = self.margins(rows), len(self.classes)
        if self.calibration:
            return Scores(self.classes, self.calibration.probabilities(margins, self.layout, count))
        # The class that the vote picks gets its mean margin's size, and the others minus that.
        won = np.eye(count, dtype=bool)[vote(margins, self.layout, count)]
        size = np.abs((margins @ sides(self.layout, count))[won])[:, None] / (count - 1)
        return Scores(self.classes, np.where(won, 1, -1) * np.maximum(size, np.finfo(np.float32).tiny))
