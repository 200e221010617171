"""The four kernels, as functions of squared distances or of dot products."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from kernelgate_core.arrays import Reals
from kernelgate_core.errors import InputError

KernelName = Literal["rbf", "poly", "sigmoid", "linear"]
KERNELS: tuple[KernelName, ...] = get_args(KernelName)

# exp() of less is subnormal in float32, which makes the product after it many times slower.
_LOWEST_EXPONENT = -60.0
_HIGHEST_DEGREE = 20


@dataclass(frozen=True)
class Kernel:
    """`exp(-γd²)`, `(γx·y + coef0)^degree`, `tanh(γx·y + coef0)` or `γx·y`."""

    name: KernelName
    gamma: float
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.gamma < math.inf and math.isfinite(self.coef0) and 0 <= self.degree <= _HIGHEST_DEGREE):
            raise ValueError(
                f"a kernel needs a finite gamma of 0 or more, a finite coef0 and a degree of 0 to {_HIGHEST_DEGREE}"
            )

    def apply(self, base: Reals, out: Reals | None = None) -> Reals:
        """Kernel values from the output of `pairwise`; `out` may be `base` itself."""
        arguments: Reals = np.multiply(base, -self.gamma if self.name == "rbf" else self.gamma, out=out)
        if self.name in ("poly", "sigmoid"):
            arguments += self.coef0
        return self.finish(arguments)

    def finish(self, arguments: Reals) -> Reals:
        """Take the `exp`, the power or the `tanh` of its arguments, in place."""
        if self.name == "rbf":
            np.exp(arguments.clip(_LOWEST_EXPONENT, 0.0, arguments), arguments)
        elif self.name == "poly":
            arguments **= self.degree
        elif self.name == "sigmoid":
            np.tanh(arguments, arguments)
        return arguments

    def gram(self, rows: Reals) -> Reals:
        """The kernel between each two rows, in their precision."""
        base = own_pairwise(self.name, rows)
        return self.apply(base, out=base)


def kernel_names(choice: str) -> tuple[KernelName, ...]:
    """The kernels that the `kernel` option asks for."""
    names = tuple(name for name in KERNELS if (choice or "rbf") in (name, "compare"))
    if not names:
        raise InputError(f"There is no kernel '{choice}'; choose from {', '.join(KERNELS)} or compare.")
    return names


def squared_norms(rows: Reals) -> Reals:
    norms: Reals = np.einsum("ij,ij->i", rows, rows)
    return norms


def squared_distances(rows: Reals, others: Reals) -> Reals:
    """(rows, others), by one matrix product. Centre both first, or float32 loses the small distances."""
    distances = (-2 * rows) @ others.T
    distances += squared_norms(others)
    distances += squared_norms(rows)[:, None]
    return distances


def own_pairwise(name: KernelName, rows: Reals) -> Reals:
    """`pairwise` between the rows themselves, which need not be centred."""
    centred = rows - rows.mean(axis=0, dtype=np.float64).astype(rows.dtype) if name == "rbf" else rows
    base: Reals = centred @ centred.T  # BLAS computes half of a product with the transpose
    if name == "rbf":
        norms = base.diagonal().copy()
        base *= -2
        base += norms
        base += norms[:, None]
    return base


def pairwise(name: KernelName, rows: Reals, others: Reals) -> Reals:
    """The part of a kernel that its parameters do not change: squared distances for RBF, else dot products."""
    return squared_distances(rows, others) if name == "rbf" else rows @ others.T
