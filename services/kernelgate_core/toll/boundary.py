"""A one-class SVM's kernel sum, on a scale that keeps far rows in order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Reals, require_shape
from kernelgate_core.svm.kernels import squared_norms

_BLOCK_VALUES = 1 << 16
_WIDEST_EXPONENT = 70.0  # beyond it float32 is soon subnormal, and slow; numpy clips fastest with both bounds
_FAR = 40.0  # from this distance on, the terms that were cut off at the lowest exponent could matter
_FLOAT32_TERMS = 150.0  # an exponent is a difference of terms; float32 keeps it to 1e-4 while they are below this


@dataclass(frozen=True)
class Boundary:
    """Gaussian kernels of the Mahalanobis distance, each with its own width, around the support vectors."""

    whitening: Doubles  # (features, features): distances are Euclidean after `rows @ whitening`
    vectors: Doubles  # (vectors, features), before whitening
    gammas: Doubles  # (vectors,)
    weights: Doubles  # (vectors,)

    def __post_init__(self) -> None:
        require_shape("vectors", self.vectors, None, None)
        count, features = self.vectors.shape
        require_shape("whitening", self.whitening, features, features)
        require_shape("gammas", self.gammas, count)
        require_shape("weights", self.weights, count)
        if not count or min(self.gammas.min(), self.weights.min()) <= 0:
            raise ValueError("a boundary needs vectors with positive widths and weights")

    def distance(self, rows: Reals) -> Doubles:
        """Minus the log of the kernel sum. The sum itself is 0 for every row that is far from the data."""
        lifted, sums = self._lift(rows), np.empty(len(rows))
        for start in range(0, len(rows), self._step):
            place = slice(start, start + self._step)
            sums[place] = self._sum(lifted[place].dot(self._terms))
        distances = -np.log(sums)
        [far] = (distances > _FAR).nonzero()
        for start in range(0, len(far), self._step):
            some = far[start : start + self._step]
            exponents = lifted[some].dot(self._terms)
            highest = exponents.max(axis=1)
            distances[some] = -highest - np.log(self._sum(exponents - highest[:, None]))
        return distances

    def neighbours(self, rows: Reals, count: int) -> tuple[Doubles, Doubles]:
        """The lowest and highest value of each feature among the `count` vectors that weigh most for each row."""
        count, lifted = min(count, len(self.vectors)), self._lift(rows)
        low, high = np.empty(rows.shape), np.empty(rows.shape)
        for start in range(0, len(rows), self._step):
            place = slice(start, start + self._step)
            nearest = self.vectors[np.argpartition(lifted[place] @ self._terms, -count)[:, -count:]]
            low[place], high[place] = nearest.min(axis=1), nearest.max(axis=1)
        return low, high

    def _lift(self, rows: Reals) -> Reals:
        """(x, |x|², 1), so that one product gives every exponent."""
        white = rows.dot(self.whitening)
        lifted = np.empty((len(rows), len(self._terms)), self._terms.dtype)
        lifted[:, :-2], lifted[:, -2], lifted[:, -1] = white, np.vecdot(white, white), 1
        return lifted

    def _sum(self, exponents: Reals) -> Reals:
        exponents.clip(-_WIDEST_EXPONENT, _WIDEST_EXPONENT, exponents)
        sums: Reals = np.exp(exponents, exponents).dot(self._ones)
        return sums

    @cached_property
    def _terms(self) -> Reals:
        white = self.vectors @ self.whitening
        sizes = self.gammas * squared_norms(white)
        terms = np.vstack([2 * self.gammas * white.T, -self.gammas, np.log(self.weights) - sizes])
        return terms.astype(np.float32) if sizes.max() < _FLOAT32_TERMS else terms

    @cached_property
    def _ones(self) -> Reals:
        return np.ones(len(self.vectors), self._terms.dtype)

    @cached_property
    def _step(self) -> int:
        return max(16, _BLOCK_VALUES // len(self.vectors))
