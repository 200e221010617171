"""An imported one-class SVM, which answers as scikit-learn does."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals, require_shape
from kernelgate_core.records.schema import Problem, Schema, Values, require_complete
from kernelgate_core.svm.machine import KernelMachine
from kernelgate_core.svm.scaling import Scaler
from kernelgate_core.toll.reasons import Reason, farthest_outside, out_of_range

_OUTSIDE = Reason("", "", "", "The record is outside the boundary of the imported model.")


@dataclass(frozen=True)
class Margin:
    schema: Schema
    scaler: Scaler
    machine: KernelMachine
    recipe: Literal["imported"] = "imported"

    def __post_init__(self) -> None:
        require_shape("scaler", self.scaler.offset, len(self.schema.amounts))
        require_shape("machine", self.machine.centre, len(self.schema.amounts))
        require_shape("machines", self.machine.intercepts, 1)

    def encode(self, values: Values) -> tuple[Reals, dict[int, Problem]]:
        return require_complete(self.schema, values)

    def score(self, rows: Reals) -> Doubles:
        return -self.machine.decide(self.scaler.apply(rows))[:, 0]

    def explain(self, values: Values, rows: Reals, which: Ints) -> list[list[Reason]]:
        """The amounts beyond the support vectors, which are all that such a model keeps of its data."""
        if self.machine.kernel.name != "rbf":
            return [[] for _ in which]
        low, high = self._range
        return [
            [
                out_of_range(self.schema.amounts[i], float(rows[row, i]), float(low[i]), float(high[i]), "")
                for i in outside
            ]
            for row, outside in zip(which.tolist(), farthest_outside(rows[which], low, high), strict=True)
        ]

    def last_resort(self, values: Values, rows: Reals, which: Ints) -> list[Reason]:
        return [_OUTSIDE] * len(which)

    @cached_property
    def _range(self) -> Doubles:
        vectors, factor = self.machine.vectors, self.scaler.factor
        scaled = np.array([vectors.min(axis=0), vectors.max(axis=0)]) + self.machine.centre
        return np.sort(scaled / np.where(factor, factor, np.inf) + self.scaler.offset, axis=0)
