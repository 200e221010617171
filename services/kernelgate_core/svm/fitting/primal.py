"""A linear SVM with the squared hinge loss, by Newton's method in the primal (Keerthi and DeCoste, 2005).

scikit-learn's `LinearSVC` would copy the features at four times their size. This reads them a block at a time.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize_scalar

from kernelgate_core.arrays import Doubles, Floats, Ints, Reals

_BLOCK_ROWS = 2048
_MAX_STEPS = 40
_SETTLED = 1e-4  # a step that gains less than this share of the loss is the last


class PrimalSolver:
    """Fits one machine several times. Each fit starts from the weights and the Hessian of the one before."""

    def __init__(self, features: Floats, rows: Ints) -> None:
        self._features, self._rows = features, rows
        self._weights, self._margins = np.zeros(features.shape[1]), np.zeros(len(rows))
        self._hessian, self._in_hessian = np.eye(features.shape[1]), np.zeros(len(rows))

    def fit(self, costs: Doubles) -> Doubles:
        """Minimize `|w|² + Σ |cost| max(0, 1 - sign(cost) w·x)²`."""
        signs, costs = np.sign(costs), np.abs(costs)
        for _ in range(_MAX_STEPS):
            slack = (1 - signs * self._margins).clip(0)
            self._update_hessian(costs * (slack > 0))
            pulls = (signs * costs * slack).astype(np.float32)
            downhill = -self._weights
            for places, block in self._blocks(np.flatnonzero(pulls)):
                downhill += pulls[places] @ block
            if self._advance(np.linalg.solve(self._hessian, downhill), signs, costs) < _SETTLED:
                break
        return self._weights

    def _advance(self, direction: Reals, signs: Doubles, costs: Doubles) -> float:
        """Go to the lowest point along the direction, and give the share of the loss that this gained."""
        single = direction.astype(np.float32)
        shift = np.concatenate([block @ single for _, block in self._blocks(np.arange(len(self._rows)))])

        def loss(length: float) -> float:
            slack = (1 - signs * (self._margins + length * shift)).clip(0)
            return float(np.square(self._weights + length * direction).sum() + costs @ slack**2)

        before, lowest = loss(0), minimize_scalar(loss, bounds=(0, 4), options={"xatol": 1e-3})
        self._weights, self._margins = self._weights + lowest.x * direction, self._margins + lowest.x * shift
        return float(1 - lowest.fun / before)

    def _update_hessian(self, costs: Doubles) -> None:
        """Add and take away only the rows whose part has really changed, or start again if that is less work."""
        changes = np.where(np.isclose(costs, self._in_hessian, rtol=0.2, atol=0), 0, costs - self._in_hessian)
        if np.count_nonzero(changes) > np.count_nonzero(costs):
            self._hessian, self._in_hessian, changes = np.eye(len(self._weights)), np.zeros_like(costs), costs
        for sign in (1, -1):
            for places, block in self._blocks(np.flatnonzero(sign * changes > 0)):
                block *= np.sqrt(sign * changes[places], dtype=np.float32)[:, None]
                self._hessian += sign * (block.T @ block)
        self._in_hessian += changes

    def _blocks(self, places: Ints) -> Iterator[tuple[Ints, Floats]]:
        for start in range(0, len(places), _BLOCK_ROWS):
            some = places[start : start + _BLOCK_ROWS]
            yield some, self._features[self._rows[some]]
