"""The predictor: a matrix product against the support vectors, the kernel, and a product with the weights."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Reals, require_shape
from kernelgate_core.svm.kernels import Kernel, squared_norms

_BLOCK_VALUES = 1 << 17  # kernel values worked on at once, so that they stay in the cache
_BLOCK_ROWS = 256  # but with fewer rows than this a product spends its time reading the vectors
_MOST_BLOCK_VALUES = 1 << 24  # bounds memory, however many vectors a model file has
_FLOAT32_TOLERANCE = 2e-5


@dataclass(frozen=True)
class KernelMachine:
    """SVMs that share their support vectors, or any other weighted sums of kernels, such as kernel PCA."""

    kernel: Kernel
    centre: Doubles  # (features,), taken off each row
    vectors: Reals  # (vectors, features), centred; the sums are computed in their precision
    weights: Reals  # (vectors, machines)
    intercepts: Doubles  # (machines,)

    def __post_init__(self) -> None:
        require_shape("vectors", self.vectors, None, None)
        require_shape("centre", self.centre, self.vectors.shape[1])
        require_shape("weights", self.weights, len(self.vectors), None)
        require_shape("intercepts", self.intercepts, self.weights.shape[1])
        if not (self.vectors.size and self.weights.size):
            raise ValueError("a machine needs at least one vector, one feature and one output")

    @property
    def features(self) -> int:
        return len(self.centre)

    @property
    def machines(self) -> int:
        return len(self.intercepts)

    def decide(self, rows: Reals) -> Doubles:
        """Signed margins, (rows, features) -> (rows, machines)."""
        step = self._step
        if len(rows) <= step:
            return np.add(self._sums(rows), self.intercepts, dtype=np.float64)
        margins = np.empty((len(rows), self.machines))
        for start in range(0, len(rows), step):
            np.add(self._sums(rows[start : start + step]), self.intercepts, margins[start : start + step])
        return margins

    def _sums(self, rows: Reals) -> Reals:
        table, count = self._table, len(rows)
        # BLAS reads the table once more for each row or two left over from a multiple of four.
        padded = np.empty((count + -count % 4 if count > 3 else count, len(table)), table.dtype)
        terms, padded[count:] = padded[:count], 0
        centred = np.subtract(rows, self.centre, terms[:, 2:])
        terms[:, 0] = 1
        np.vecdot(centred, centred, terms[:, 1])
        # For two or three rows BLAS's matrix routine is slower than its vector routine on each.
        arguments = (terms[:, None] @ table)[:, 0] if 1 < count <= 3 else padded.dot(table)[:count]
        sums: Reals = self.kernel.finish(arguments).dot(self.weights)
        return sums

    @cached_property
    def _step(self) -> int:
        count = len(self.vectors)
        return min(max(_BLOCK_ROWS, _BLOCK_VALUES // count), max(1, _MOST_BLOCK_VALUES // count))

    @cached_property
    def _table(self) -> Reals:
        """What `(1, |x|², *x)` is multiplied by to give the kernel's argument for each vector, in one product."""
        kernel, table = self.kernel, np.zeros((2 + self.features, len(self.vectors)), self.vectors.dtype)
        np.multiply(self.vectors.T, 2 * kernel.gamma if kernel.name == "rbf" else kernel.gamma, table[2:])
        if kernel.name == "rbf":
            table[0], table[1] = -kernel.gamma * squared_norms(self.vectors), -kernel.gamma
        elif kernel.name != "linear":
            table[0] = kernel.coef0
        return table


def kernel_machine(kernel: Kernel, vectors: Reals, weights: Reals, intercepts: Reals) -> KernelMachine:
    """The fastest machine that computes `kernel(rows, vectors) @ weights + intercepts`."""
    used = weights.any(axis=1) if weights.any() else np.arange(len(weights)) == 0
    vectors, weights = vectors[used].astype(np.float64), weights[used].astype(np.float64)
    sample = vectors[:: max(1, len(vectors) // 64)]
    centre = vectors.mean(axis=0) if kernel.name == "rbf" else np.zeros(vectors.shape[1])
    if kernel.name == "linear":
        vectors, weights = weights.T @ vectors, np.eye(weights.shape[1])
    double = KernelMachine(kernel, centre, vectors - centre, weights, intercepts.astype(np.float64))
    # Large weights that cancel each other, as a large C gives, need double precision.
    with np.errstate(over="ignore", invalid="ignore"):
        single = replace(double, vectors=double.vectors.astype(np.float32), weights=weights.astype(np.float32))
        close = np.allclose(single.decide(sample), double.decide(sample), _FLOAT32_TOLERANCE, _FLOAT32_TOLERANCE)
    return replace(single if close else double)  # a copy, without the table that the check built
