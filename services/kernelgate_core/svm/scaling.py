"""Putting features on comparable scales. No scaler looks at a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Reals, require_shape

_FARTHEST = 1e6  # scaled values are clipped here, so that no kernel overflows


@dataclass(frozen=True)
class Scaler:
    offset: Doubles
    factor: Doubles

    def __post_init__(self) -> None:
        require_shape("offset", self.offset, None)
        require_shape("factor", self.factor, len(self.offset))

    def apply(self, rows: Reals) -> Reals:
        """`(rows - offset) * factor`, in the precision of the rows."""
        offset, factor = self._singles if rows.dtype == np.float32 else (self.offset, self.factor)
        scaled: Reals = rows - offset
        scaled *= factor
        return scaled.clip(-_FARTHEST, _FARTHEST, scaled)

    @cached_property
    def _singles(self) -> tuple[Reals, Reals]:
        return self.offset.astype(np.float32), self.factor.astype(np.float32)


def standard(rows: Reals) -> Scaler:
    """Each feature gets mean 0 and variance 1."""
    return by_blocks(rows, [1] * rows.shape[1])


def by_blocks(rows: Reals, widths: Sequence[int], weights: Sequence[float] | None = None) -> Scaler:
    """Each block of neighbouring features gets mean 0 and a total variance of 1, or of its weight squared."""
    variances = np.where(np.ptp(rows, axis=0) > 0, rows.var(axis=0, dtype=np.float64), 0)
    totals = np.add.reduceat(variances, np.cumsum(widths) - widths)
    factors = _inverse(np.sqrt(totals)) * (1 if weights is None else np.asarray(weights))
    return Scaler(rows.mean(axis=0, dtype=np.float64), np.repeat(factors, widths))


def unit_range(rows: Reals) -> Scaler:
    """Each feature spans [0, 1]."""
    return Scaler(rows.min(axis=0).astype(np.float64), _inverse(np.ptp(rows, axis=0).astype(np.float64)))


def _inverse(spread: Doubles) -> Doubles:
    """A feature that never varied says nothing about the classes, so it is given no weight."""
    inverse: Doubles = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    return inverse
