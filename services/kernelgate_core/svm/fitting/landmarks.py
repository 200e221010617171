"""Fitting past the exact solver's reach: linear machines on the clustered kernel PCA of a few landmark rows."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from kernelgate_core.arrays import Doubles, Floats, Ints, Reals
from kernelgate_core.run import Progress, Run
from kernelgate_core.svm.decision import Layout, machine_count
from kernelgate_core.svm.fitting.contests import Contest, contests
from kernelgate_core.svm.fitting.folds import sample_rows, training_rows
from kernelgate_core.svm.fitting.kernel_pca import POOL_ROWS, clustered_kernel_pca
from kernelgate_core.svm.fitting.primal import PrimalSolver
from kernelgate_core.svm.fitting.smo import solve_fits
from kernelgate_core.svm.fitting.solver import iteration_cap
from kernelgate_core.svm.fitting.tuning import Candidate
from kernelgate_core.svm.machine import KernelMachine, kernel_machine

_MOST_LANDMARKS, _FEWEST_LANDMARKS = 1500, 200
_ROOM_BYTES = 900_000_000  # for each row, a float for each landmark and a double for each machine
_BLOCK_ROWS = 4096


def most_rows(machines: int) -> int:
    """The largest data set that leaves room for enough landmarks."""
    return _ROOM_BYTES // (4 * _FEWEST_LANDMARKS + 8 * machines)


def fit_on_landmarks(
    rows: Reals, labels: Ints, folds: Ints, candidate: Candidate, layout: Layout, run: Run
) -> tuple[KernelMachine, Doubles]:
    """The machine for all rows, and each row's margins from a machine that did not train on its fold."""
    machines, training = machine_count(layout, int(labels.max()) + 1), training_rows(folds)
    # Rare classes get their share of the landmarks. The reported fold, the first, has no say in that.
    pool = np.flatnonzero(training[0])[sample_rows(labels[training[0]], POOL_ROWS, run.options.seed)]
    count = min(_MOST_LANDMARKS, (_ROOM_BYTES // len(rows) - 8 * machines) // 4)
    reduction = clustered_kernel_pca(rows[pool], run.options.seed, count, energy=1, kernel=candidate.kernel)
    features = _features(reduction, rows)

    weights = np.empty((len(training) + 1, features.shape[1], machines), np.float32)
    problems = contests(labels, np.vstack([training, np.ones(len(rows), bool)]), layout)
    with ThreadPoolExecutor(min(run.workers, 4)) as threads:
        for machine, fits in enumerate(threads.map(lambda c: _fit_linear(features, c, candidate.cost), problems)):
            weights[:, :, machine] = fits
            run.progress(Progress("fitting", machine + 1, machines))

    margins = np.full((len(rows), machines), np.nan)
    for trained, fold_weights in zip(training, weights, strict=False):
        for held in np.array_split(np.flatnonzero(~trained), len(rows) // _BLOCK_ROWS + 1):
            margins[held] = features[held] @ fold_weights
    slopes, offsets = weights[-1, :-1].astype(np.float64), weights[-1, -1]
    landmarks = reduction.vectors + reduction.centre
    return kernel_machine(
        reduction.kernel, landmarks, reduction.weights @ slopes, reduction.intercepts @ slopes + offsets
    ), margins


def _features(reduction: KernelMachine, rows: Reals) -> Floats:
    """The components, and a 1 for the intercept."""
    features = np.ones((len(rows), reduction.machines + 1), np.float32)
    for start in range(0, len(rows), _BLOCK_ROWS):
        features[start : start + _BLOCK_ROWS, :-1] = reduction.decide(rows[start : start + _BLOCK_ROWS])
    return features


def _fit_linear(features: Floats, contest: Contest, cost: float) -> Doubles:
    """Weights (fits, features)."""
    if len(contest.rows) > 3 * features.shape[1]:
        solver = PrimalSolver(features, contest.rows)
        return np.array([solver.fit(cost * stakes) for stakes in contest.stakes])
    # Two of many classes have few rows, and then the dual problem is the smaller one.
    own = features[contest.rows, :-1]
    duals, intercepts = solve_fits(own @ own.T, np.arange(len(own)), cost * contest.stakes, iteration_cap(len(own)))
    return np.column_stack([duals @ own, intercepts])
