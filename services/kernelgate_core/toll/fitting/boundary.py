"""Fitting one-class SVMs."""

from dataclasses import replace

import numpy as np

from kernelgate_core.arrays import Doubles, Flags
from kernelgate_core.svm.fitting.solver import solve_one_class
from kernelgate_core.svm.kernels import Kernel, squared_distances
from kernelgate_core.toll.boundary import Boundary

NU = 0.5
_NEIGHBOUR = 10
_SHARPNESS = 6.0  # γ times the mean squared distance to that neighbour
_LOCALITY = 0.4  # how much of a vector's width follows its own neighbours
_NARROWEST = 1e-3  # a squared distance, for rows that repeat
_LONELY = 0.02
_FRAUD_CLUSTER = 0.03  # rows that have less company than this share may be lonely together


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


def in_company(rows: Doubles) -> Flags:
    """All but the loneliest rows, which would make their surroundings look usual."""
    reach = _reach(distances_among(rows, whitening(rows, 0.3)), max(_NEIGHBOUR, int(_FRAUD_CLUSTER * len(rows))))
    return np.asarray(reach <= np.quantile(reach, 1 - _LONELY, method="higher"))


def fit_boundary(rows: Doubles) -> Boundary:
    """The kernel is narrow, since a wide one bridges clusters, and narrowest where the rows are dense."""
    # By range, so that a column which is nearly always the same does not outweigh the rest whenever it moves.
    ranges = np.maximum(np.ptp(rows, axis=0), 3)
    metric = np.diag(ranges.mean() / ranges)
    distances = distances_among(rows, metric)
    usual = _reach(distances, _NEIGHBOUR).mean()
    svm = one_class(rows, metric, distances, _SHARPNESS / usual, NU)[0]
    own = _reach(np.asarray(squared_distances(svm.vectors @ metric, rows @ metric), np.float64), _NEIGHBOUR)
    gammas = _SHARPNESS / (_LOCALITY * own + (1 - _LOCALITY) * usual)
    # A kernel covers about as many rows in any fit, so a count of rows, unlike a share, is alike in the folds' fits.
    return replace(svm, gammas=gammas, weights=svm.weights * len(rows))


def _reach(distances: Doubles, neighbour: int) -> Doubles:
    neighbour = min(neighbour, distances.shape[1] - 1)
    return np.maximum(np.partition(distances, neighbour)[:, neighbour], _NARROWEST)
