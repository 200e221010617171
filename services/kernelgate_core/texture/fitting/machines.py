"""Fitting the machines of every fold at once: exactly for few pixels, and on landmark pixels for many."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Floats, Ints
from kernelgate_core.svm.classifier import Classifier
from kernelgate_core.svm.decision import Calibration, machine_count
from kernelgate_core.svm.fitting.calibrate import calibrate
from kernelgate_core.svm.fitting.contests import contests
from kernelgate_core.svm.fitting.folds import sample_rows, training_rows
from kernelgate_core.svm.fitting.primal import PrimalSolver
from kernelgate_core.svm.fitting.smo import solve_fits
from kernelgate_core.svm.fitting.solver import iteration_cap
from kernelgate_core.svm.fitting.tuning import Candidate
from kernelgate_core.svm.kernels import Kernel, pairwise
from kernelgate_core.svm.machine import KernelMachine
from kernelgate_core.svm.scaling import Scaler

MOST_LANDMARK_CLASSES = 5  # with more, each of the many pairs has few enough rows for the exact solver
_INDEPENDENT_ROWS = 500  # further pixels mostly repeat their neighbours, so they share the weight of this many
_SMALLEST_EIGENVALUE = 1e-3  # bounds the weights, so that single precision is enough for them


@dataclass(frozen=True)
class Machines:
    """One set of machines for each fold left out, in order, and then one for all rows."""

    kernel: Kernel
    vectors: Floats  # (vectors, features)
    weights: Floats  # (fits, vectors, machines)
    intercepts: Doubles  # (fits, machines)
    labels: Ints
    folds: Ints
    margins: Doubles  # (rows, machines), from the fit that left each row out

    @property
    def support_vectors(self) -> int:
        return int(np.count_nonzero(self.weights[-1].any(axis=1)))

    def classifier(self, classes: tuple[str, ...], scaler: Scaler, without: int | None = None) -> Classifier:
        """The classifier that did not learn from the fold `without`, or that learned from all."""
        fits = np.unique(self.folds[self.folds >= 0]).tolist()
        fit = fits.index(without) if without in fits else -1
        used = self.weights[fit].any(axis=1)
        machine = KernelMachine(
            self.kernel,
            np.zeros(self.vectors.shape[1]),
            self.vectors[used],
            self.weights[fit, used],
            self.intercepts[fit],
        )
        return Classifier(classes, scaler, machine, self._calibration)

    def score(self) -> float:
        """1 less half the Brier score of the held-out rows, with all classes counting equally.

        Unlike accuracy, it still ranks candidates that get all of a few pixels right.
        """
        classes, held = int(self.labels.max()) + 1, self.folds >= 0
        margins, labels = self.margins[held], self.labels[held]
        flat, weights = np.zeros(margins.shape[1]), 1 / np.bincount(labels)[labels]
        errors = (
            Calibration(flat + slope, flat).probabilities(margins, "pairs", classes) - np.eye(classes)[labels]
            for slope in (1.5, 2.2, 3.3, 5)
        )
        return 1 - min(float(np.average((error**2).sum(axis=1), weights=weights)) for error in errors) / 2

    @cached_property
    def _calibration(self) -> Calibration:
        return calibrate(self.margins, self.labels, "pairs", int(self.labels.max()) + 1, self.folds >= 0)


def fit_machines(rows: Floats, labels: Ints, folds: Ints, candidate: Candidate, landmarks: int) -> Machines:
    """Every pixel of every image meets every vector, so their number is held to `landmarks` where that pays."""
    classes, kernel = int(labels.max()) + 1, candidate.kernel
    training = np.vstack([training_rows(folds), np.ones(len(rows), bool)])
    cost = candidate.cost * min(1, _INDEPENDENT_ROWS / len(rows))
    exact = len(rows) <= _INDEPENDENT_ROWS or classes > MOST_LANDMARK_CLASSES
    chosen = np.arange(len(rows)) if exact else sample_rows(labels, landmarks, seed=0)
    values = np.asarray(kernel.apply(pairwise(kernel.name, rows, rows[chosen])), np.float32)
    weights = np.zeros((len(training), len(chosen), machine_count("pairs", classes)), np.float32)
    intercepts = np.zeros((len(training), weights.shape[2]))
    problems = enumerate(contests(labels, training, "pairs"))
    if exact:
        for machine, (own, stakes) in problems:
            weights[:, own, machine], intercepts[:, machine] = solve_fits(
                values, own, cost * stakes, iteration_cap(len(own))
            )
    else:  # a linear machine on Nyström's features
        eigenvalues, axes = np.linalg.eigh(values[chosen])
        whiten = axes / np.sqrt(np.maximum(abs(eigenvalues), _SMALLEST_EIGENVALUE))
        features = np.hstack([values @ whiten, np.ones((len(rows), 1), np.float32)])
        for machine, (own, stakes) in problems:
            solver = PrimalSolver(features, own)
            fits = np.array([solver.fit(cost * stake) for stake in stakes])
            weights[:, :, machine], intercepts[:, machine] = fits[:, :-1] @ whiten.T, fits[:, -1]
    margins = np.full((len(rows), weights.shape[2]), np.nan)
    for fit, trained in enumerate(training):
        margins[~trained] = values[~trained] @ weights[fit] + intercepts[fit]
    return Machines(kernel, rows[chosen], weights, intercepts, labels, folds, margins)
