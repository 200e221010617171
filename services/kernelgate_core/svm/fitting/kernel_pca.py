"""Principal components, plain or in a kernel's feature space, as machines whose outputs are the components."""

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.svm.kernels import Kernel, squared_distances, squared_norms
from kernelgate_core.svm.machine import KernelMachine, kernel_machine

POOL_ROWS = 4000  # the rows that clustered kernel PCA looks at, however many there are
_CLUSTERS = 8
_CLUSTER_ROUNDS = 20
_CANDIDATES = 59  # the best of so many is in the top 5%, 19 times in 20 (Smola and Schölkopf, 2000)
_DRAWS = 128  # past so many representatives, each draw of candidates gives several
_NEGLIGIBLE = 1e-9  # of the largest eigenvalue or kernel value


def linear_pca(rows: Reals, energy: float = 0.9) -> KernelMachine:
    """The leading components that hold `energy` of the variance."""
    mean, axes = _principal_axes(rows.astype(np.float64), energy)
    return kernel_machine(Kernel("linear", 1.0), axes.T, np.eye(axes.shape[1]), -mean @ axes)


def kernel_pca(rows: Reals, seed: int = 0, energy: float = 0.9) -> KernelMachine:
    """RBF kernel PCA on every row. Its time grows with the cube of their number."""
    kernel = cluster_kernel(rows, seed)
    return _components(kernel, rows, kernel.gram(rows.astype(np.float64)), np.arange(len(rows)), energy)


def clustered_kernel_pca(
    rows: Reals, seed: int, representatives: int = 200, energy: float = 0.9, kernel: Kernel | None = None
) -> KernelMachine:
    """Kernel PCA within the span of a few rows, at a cost that hardly grows with the data.

    The kernel is `cluster_kernel` unless one is given.
    """
    rng = np.random.default_rng(seed)
    pool = rows[rng.permutation(len(rows))[:POOL_ROWS]]
    kernel = kernel or cluster_kernel(pool, seed)
    gram = kernel.gram(pool.astype(np.float64))
    return _components(kernel, pool, gram, _greedy_basis(gram, representatives, rng), energy)


def cluster_kernel(rows: Reals, seed: int) -> Kernel:
    """The RBF kernel whose width is the mean distance from a row to its k-means centre."""
    # Not scikit-learn's KMeans, whose sums depend on the order in which its threads finish.
    centred = rows - rows.mean(axis=0)
    count = min(_CLUSTERS, max(1, len(rows) // _CLUSTERS))
    centres = centred[np.random.default_rng(seed).choice(len(rows), count, replace=False)]
    for _ in range(_CLUSTER_ROUNDS):
        nearest = (squared_norms(centres) - 2 * centred @ centres.T).argmin(axis=1)
        members = (nearest == np.unique(nearest)[:, None]).astype(centred.dtype)
        centres = members @ centred / members.sum(axis=1, keepdims=True)
    width = float(np.sqrt(squared_distances(centred, centres).min(axis=1).clip(0)).mean())
    spread = float(np.sqrt(squared_norms(centred)).mean())
    # Where the rows are copies of a few, the clusters have no width.
    return Kernel("rbf", 1 / (max(width, spread / 100) or 1) ** 2)


def _greedy_basis(gram: Reals, count: int, rng: np.random.Generator) -> Ints:
    """Sparse greedy matrix approximation: each next row is the candidate that explains most of what is left."""
    count = min(count, len(gram))
    factor, left = np.zeros((count, len(gram))), gram.diagonal().copy()
    floor = _NEGLIGIBLE * np.abs(left).max()
    chosen: list[int] = []
    while len(chosen) < count and (left > floor).any():
        candidates = rng.permutation(np.flatnonzero(left > floor))[:_CANDIDATES]
        residuals = gram[candidates] - factor[: len(chosen), candidates].T @ factor[: len(chosen)]
        for _ in range(min(max(1, count // _DRAWS), count - len(chosen))):
            gains = squared_norms(residuals) / np.where(left[candidates] > floor, left[candidates], np.inf)
            best = int(gains.argmax())
            if left[candidates[best]] <= floor:
                break
            column = factor[len(chosen)] = residuals[best] / np.sqrt(left[candidates[best]])
            residuals -= np.outer(column[candidates], column)
            left -= column**2
            chosen.append(candidates[best])
    return np.array(chosen or [0])


def _components(kernel: Kernel, rows: Reals, gram: Reals, basis: Ints, energy: float) -> KernelMachine:
    """PCA of the rows' images, projected on the span of the basis rows' images."""
    values, vectors = np.linalg.eigh(gram[np.ix_(basis, basis)])
    kept = values >= min(_NEGLIGIBLE * values[-1], values[-1])
    orthonormal = vectors[:, kept] / np.sqrt(np.where(values[kept] > 0, values[kept], np.inf))
    mean, axes = _principal_axes(gram[basis].T @ orthonormal, energy)
    return kernel_machine(kernel, rows[basis], orthonormal @ axes, -mean @ axes)


def _principal_axes(rows: Reals, energy: float) -> tuple[Doubles, Doubles]:
    """The mean, and the fewest unit axes (features, components) that hold `energy` of the variance."""
    mean = rows.mean(axis=0)
    centred, wide = rows - mean, len(rows) < rows.shape[1]
    values, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    values, vectors = values[::-1], vectors[:, ::-1]
    held = np.cumsum(values[values > _NEGLIGIBLE * max(values[0], 0)])
    if not len(held):
        return mean, np.eye(rows.shape[1], 1)
    count = int(np.searchsorted(held, min(energy, 1) * held[-1])) + 1
    return mean, centred.T @ vectors[:, :count] / np.sqrt(values[:count]) if wide else vectors[:, :count]
