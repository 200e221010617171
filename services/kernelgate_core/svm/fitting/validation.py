"""Cross-validation on a kernel matrix that all folds share."""

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.measures import confusion_matrix, mean_recall
from kernelgate_core.svm.decision import Layout, sides, vote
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
        held_sides = (side_of[labels] * (folds >= 0) for side_of in sides(layout, int(labels.max()) + 1))
        self._held_sides = [(np.flatnonzero(side > 0), np.flatnonzero(side < 0)) for side in held_sides]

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

    def ranking(self, margins: Doubles) -> float:
        """The mean ROC AUC of the machines, among those that have held-out rows on both sides."""
        areas = []
        for margin, (positive, negative) in zip(margins.T, self._held_sides, strict=True):
            if len(positive) and len(negative):
                above, below = margin[positive], np.sort(margin[negative])
                beaten = below.searchsorted(above, "left").sum() + below.searchsorted(above, "right").sum()
                areas.append(beaten / (2 * len(above) * len(below)))
        return float(sum(areas) / len(areas)) if areas else 0.5


def held_out_recall(margins: Doubles, labels: Ints, folds: Ints, layout: Layout) -> float:
    """The mean recall of the validated rows, by the signs of their margins."""
    validated, classes = folds >= 0, int(labels.max()) + 1
    return mean_recall(confusion_matrix(labels[validated], vote(margins[validated], layout, classes), classes))
