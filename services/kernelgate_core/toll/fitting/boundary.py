"""Fitting one-class SVMs with Mahalanobis kernels."""

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.svm.fitting.solver import solve_one_class
from kernelgate_core.svm.kernels import Kernel, squared_distances
from kernelgate_core.toll.boundary import Boundary

_NEIGHBOUR = 10
_SHARPNESS = 6.0  # γ times the mean squared distance to that neighbour
_NU = 0.5
_NARROWEST = 1e-3  # squared distance, for rows that repeat


def whitening(rows: Doubles, shrinkage: float) -> Doubles:
    """From the PCA of centred rows of unit variance, with their covariance moved this far to the identity."""
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    return np.asarray(axes / np.sqrt((1 - shrinkage) * np.maximum(variances, 0) + shrinkage))


def distances_among(rows: Doubles, metric: Doubles) -> Doubles:
    white = rows @ metric
    return np.asarray(np.maximum(squared_distances(white, white), 0), np.float64)


def one_class(rows: Doubles, metric: Doubles, distances: Doubles, gamma: float, nu: float) -> tuple[Boundary, float]:
    """The SVM, and the `distance` of its own boundary."""
    weights, intercept = solve_one_class(Kernel("rbf", gamma).apply(distances), nu)
    support, total = weights[:, 0] > 0, weights.sum()
    boundary = Boundary(metric, rows[support], np.full(support.sum(), gamma), weights[support, 0] / total)
    return boundary, float(-np.log(max(-intercept[0] / total, 1e-300)))


def local_one_class(rows: Doubles, shrinkage: float, locality: float) -> Boundary:
    """A narrow kernel, since a wide one bridges clusters. With `locality`, a lonely vector reaches farther."""
    metric = whitening(rows, shrinkage)
    distances = distances_among(rows, metric)
    neighbour = min(_NEIGHBOUR, len(rows) - 1)
    reach = np.partition(distances, neighbour)[:, neighbour]
    usual = max(float(reach.mean()), _NARROWEST)
    weights = solve_one_class(Kernel("rbf", _SHARPNESS / usual).apply(distances, out=distances), _NU)[0][:, 0]
    widths, support = ((reach / usual + 0.2) / 1.2) ** locality, weights > 0
    return Boundary(metric, rows[support], _SHARPNESS / usual / widths[support], weights[support] / weights.sum())
