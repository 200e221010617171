"""The classic recipe, PGM-OCSVM: chosen digits of a record, and a one-class SVM with a Mahalanobis kernel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals, require_indices, require_shape
from kernelgate_core.records.cells import shown
from kernelgate_core.records.schema import Problem, Quantity, Schema, Values
from kernelgate_core.svm.scaling import Scaler
from kernelgate_core.toll.boundary import Boundary
from kernelgate_core.toll.digits import digits, part_names
from kernelgate_core.toll.reasons import TOGETHER, Reason, farthest_outside, out_of_range


@dataclass(frozen=True)
class Classic:
    schema: Schema
    kept: Ints  # indices of the parts, from the highest PCA contribution down
    scaler: Scaler  # its offset, the mean, stands in for an empty cell
    usual: Doubles  # (2, kept): the range of each part that holds most past records
    boundary: Boundary
    edge: float  # the distance of the SVM's own boundary, where the score is 0
    recipe: Literal["classic"] = "classic"

    def __post_init__(self) -> None:
        require_indices("kept", self.kept, len(self.parts))
        require_shape("scaler", self.scaler.offset, len(self.kept))
        require_shape("usual", self.usual, 2, len(self.kept))
        require_shape("boundary", self.boundary.vectors, None, len(self.kept))

    @cached_property
    def parts(self) -> list[Quantity]:
        return schema_parts(self.schema)

    def encode(self, values: Values) -> tuple[Reals, dict[int, Problem]]:
        parts = values.amounts if self.schema.numeric else digits(self.schema.columns, values.cells)
        kept = parts[:, self.kept]
        return np.where(np.isnan(kept), self.scaler.offset, kept), values.problems

    def score(self, rows: Reals) -> Doubles:
        return self.boundary.distance(self.scaler.apply(rows)) - self.edge

    def explain(self, values: Values, rows: Reals, which: Ints) -> list[list[Reason]]:
        return [
            [self._reason(values, row, i, float(rows[row, i])) for i in outside]
            for row, outside in zip(which.tolist(), farthest_outside(rows[which], *self.usual), strict=True)
        ]

    def last_resort(self, values: Values, rows: Reals, which: Ints) -> list[Reason]:
        return [TOGETHER] * len(which)

    def _reason(self, values: Values, row: int, feature: int, value: float) -> Reason:
        part, (low, high) = self.parts[self.kept[feature]], self.usual[:, feature].tolist()
        if part.kind in ("amount", "time"):
            return out_of_range(Quantity(part.name, "amount", part.column), value, low, high, "")
        seen = shown(values.cells[part.column][row])
        text = f"{part.name} is unusual in '{seen}'." if seen else f"{self.schema.names[part.column]} is empty."
        return Reason(self.schema.names[part.column], seen, "a common value", text)


def schema_parts(schema: Schema) -> list[Quantity]:
    """The numbers that `digits` makes of a record."""
    return [
        Quantity(f"{column.name} ({part})" if part else column.name, column.kind, place)
        for place, column in enumerate(schema.columns)
        for part in part_names(column)
    ]
