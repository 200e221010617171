"""The predictor: a matrix product against the support vectors, the kernel, and a product with the weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Reals, require_shape
from kernelgate_core.svm.kernels import Kernel, pairwise, squared_norms

_BLOCK_VALUES = 1 << 17  # kernel values worked on at once, so that they stay in the cache
_BLOCK_ROWS = 128  # but with fewer rows than this a product spends its time reading the vectors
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

    @property
    def features(self) -> int:
        return len(self.centre)

    @property
    def machines(self) -> int:
        return len(self.intercepts)

    def decide(self, rows: Reals) -> Doubles:
        """Signed margins, (rows, features) -> (rows, machines)."""
        margins = np.empty((len(rows), self.machines))
        for place, base in self.blocks(rows):
            margins[place] = self.kernel.apply(base, out=base) @ self.weights
        margins += self.intercepts
        return margins

    def blocks(self, rows: Reals) -> Iterator[tuple[slice, Reals]]:
        """`pairwise` between the rows and the vectors, a cache-sized block of rows at a time."""
        # For two or three rows BLAS's matrix routine is slower than its vector routine on each.
        step = 1 if len(rows) <= 3 else max(_BLOCK_ROWS, _BLOCK_VALUES // max(len(self.vectors), 1))
        for start in range(0, len(rows), step):
            place = slice(start, start + step)
            centred = (rows[place] - self.centre).astype(self.vectors.dtype, copy=False)
            yield place, pairwise(self.kernel.name, centred, self.vectors, self._norms)

    @cached_property
    def _norms(self) -> Reals:
        return squared_norms(self.vectors)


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
    return single if close else double
