"""What each amount should be, given a record's categories and its other amounts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Flags, Ints, Reals, require_shape
from kernelgate_core.toll.lookup import Lookup

FARTHEST = 1e9  # deviations are cut off here at the latest, so that no square overflows
_SOLVED_AT_ONCE = 1 << 20  # matrix entries


@dataclass(frozen=True)
class Scale:
    """Where an amount's errors are in proportion to its size, it is compared on a log scale."""

    knees: Doubles  # (amounts,): the scale is `asinh(amount / knee)`, a log well above the knee; 0 for linear

    def __post_init__(self) -> None:
        require_shape("knees", self.knees, None)

    def apply(self, amounts: Reals) -> Doubles:
        scaled = amounts / self._divisors
        return np.arcsinh(scaled, out=scaled, where=self._logs)

    def undo(self, scaled: Doubles, amounts: Ints) -> Doubles:
        """Values in the user's units, each of the amount with that index."""
        return np.where(self._logs[0, amounts], np.sinh(scaled.clip(-300, 300)) * self.knees[amounts], scaled)

    @cached_property
    def _logs(self) -> Flags:
        return self.knees[None] > 0

    @cached_property
    def _divisors(self) -> Doubles:
        return np.where(self._logs, self.knees, 1)


@dataclass(frozen=True)
class Relations:
    """The categories set each amount's centre and spread. What is left, the deviations, is jointly Gaussian."""

    scale: Scale
    centres: Doubles  # (amounts,)
    spreads: Doubles  # (amounts,)
    lookup: Lookup
    precision: Doubles  # (amounts, amounts), the inverse of the deviations' covariance
    leeway: Doubles  # (amounts,): the spread of a deviation around what the others predict
    limits: Doubles  # (amounts,): the largest deviation
    empty_shares: Doubles  # (amounts,): the chance that it is missing

    def __post_init__(self) -> None:
        count = len(self.scale.knees)
        require_shape("shifts", self.lookup.shifts, None, count)
        require_shape("precision", self.precision, count, count)
        for name in ("centres", "spreads", "leeway", "limits", "empty_shares"):
            require_shape(name, getattr(self, name), count)
        if any((values <= 0).any() for values in (self.spreads, self.leeway, self.empty_shares)):
            raise ValueError("spreads and chances must be positive")
        if (np.abs(self.limits) > FARTHEST).any():
            raise ValueError("a limit of the deviations is too large")
        np.linalg.cholesky(self.precision)  # raises a ValueError unless it is positive definite

    def expected(self, codes: Ints) -> tuple[Doubles, Doubles, Doubles | float]:
        """The centres and spreads of the rows' amounts, and the odds against their categories."""
        centres, spreads = self._usual
        if not self.lookup.keys.sizes:
            return centres, spreads, 0.0
        shifts, stretches, odds = self.lookup.totals(self.lookup.keys.lines(codes))
        return centres + shifts, spreads * np.exp(stretches), odds

    def deviations(self, amounts: Reals, codes: Ints) -> tuple[Doubles, Doubles | float]:
        """Finite deviations (rows, amounts), and the odds against each row's categories and empty cells."""
        centres, spreads, odds = self.expected(codes)
        deviations = self.scale.apply(amounts)
        deviations -= centres
        deviations /= spreads
        lowest, highest = self._extremes
        np.maximum(np.minimum(deviations, highest, out=deviations), lowest, out=deviations)
        if np.count_nonzero(empty := np.isnan(deviations)):
            fill(deviations, empty, self.precision)
            odds = odds + empty @ (1 / self.empty_shares - 1)
        return deviations, odds

    def misfits(self, deviations: Reals) -> Doubles:
        """How far each amount is from what the others predict, in units of its leeway."""
        misfits: Doubles = deviations.dot(self._misfit_weights)
        return misfits

    @cached_property
    def _usual(self) -> tuple[Doubles, Doubles]:
        return self.centres[None], self.spreads[None]

    @cached_property
    def _extremes(self) -> tuple[Doubles, Doubles]:
        return -self.limits[None], self.limits[None]

    @cached_property
    def _misfit_weights(self) -> Doubles:
        return self.precision / (self.precision.diagonal() * self.leeway)


def fill(deviations: Doubles, empty: Flags, precision: Doubles) -> None:
    """Give each empty cell the value that the rest of its row predicts, so that it is neither zero nor odd."""
    deviations[empty] = 0
    counts = empty.sum(axis=1)
    for count in set(counts.tolist()) - {0}:
        alike, step = np.flatnonzero(counts == count), max(1, _SOLVED_AT_ONCE // count**2)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            gaps = np.nonzero(empty[rows])[1].reshape(-1, count)
            pull = np.take_along_axis(deviations[rows] @ precision, gaps, axis=1)
            among = precision[gaps[:, :, None], gaps[:, None, :]]
            deviations[rows[:, None], gaps] = -np.linalg.solve(among, pull[..., None])[..., 0]
