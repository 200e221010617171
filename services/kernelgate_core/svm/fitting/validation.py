"""Cross-validation on a kernel matrix that all folds share."""

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.svm.decision import Layout
from kernelgate_core.svm.fitting.contests import contests
from kernelgate_core.svm.fitting.folds import training_rows
from kernelgate_core.svm.fitting.smo import solve_fits, weighted_rows
from kernelgate_core.svm.fitting.solver import iteration_cap


class CrossValidation:
    """The problems that these labels and folds pose, ready for any kernel matrix and C."""

    def __init__(self, labels: Ints, folds: Ints, layout: Layout = "pairs") -> None:
        self._training = training_rows(folds)
        self._contests = list(contests(labels, self._training, layout))
        self._fit_of_held, self._held = np.nonzero(~self._training)

    def margins(self, gram: Reals, cost: float) -> tuple[Doubles, float]:
        """Each row's margins from the fit that left it out (NaN if none did), and a fit's mean support vectors."""
        margins = np.full((len(gram), len(self._contests)), np.nan)
        supports = np.zeros_like(self._training)
        for machine, (rows, stakes) in enumerate(self._contests):
            weights, intercepts = solve_fits(gram, rows, cost * stakes, iteration_cap(len(rows)))
            sums = weighted_rows(gram, rows, weights)
            margins[self._held, machine] = sums[self._fit_of_held, self._held] + intercepts[self._fit_of_held]
            supports[:, rows] |= weights != 0
        return margins, int(np.count_nonzero(supports)) / max(len(supports), 1)
