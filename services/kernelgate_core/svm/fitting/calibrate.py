"""Platt scaling of margins that were predicted for held-out rows."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from kernelgate_core.arrays import Doubles, Flags, Ints
from kernelgate_core.svm.decision import Calibration, Layout, sides

# With few rows the line is drawn towards this slope, through the SVM's own boundary.
_USUAL_SLOPE = 2.0
_PULL = np.array([0.02, 1.0])
_FLATTEST = 1e-2


def calibrate(margins: Doubles, labels: Ints, layout: Layout, classes: int, used: Flags | bool = True) -> Calibration:
    """A line for each machine, from those of its own classes' rows that are `used`."""
    lines = []
    for margin, side_of in zip(margins.T, sides(layout, classes), strict=True):
        side = side_of[labels]
        concerned = used & (side != 0)
        lines.append(_fit_line(margin[concerned], side[concerned] > 0, labels[concerned], classes - 1))
    slopes, intercepts = np.array(lines).T
    return Calibration(slopes, intercepts)


def _fit_line(margins: Doubles, positive: Flags, labels: Ints, rivals: int) -> Doubles:
    usual = np.array([_USUAL_SLOPE, 0.0])
    if positive.all() or not positive.any():
        return usual
    counts = np.bincount(labels)
    weights = 1 / counts[labels]
    weights /= (weights**2).sum() / weights.sum()  # the classes weigh the same, and all as their evidence
    # Platt's soft targets keep separable margins from a step. A class's doubts add up over its rivals.
    doubt = 1 / (weights.sum() + 4) / rivals
    targets = np.where(positive, 1 - doubt, doubt)
    design = np.column_stack([margins, np.ones_like(margins)])

    def loss(line: Doubles) -> tuple[float, Doubles]:
        logits = design @ line
        value = weights @ (np.logaddexp(0, logits) - targets * logits) + _PULL @ (line - usual) ** 2 / 2
        return float(value), (weights * (expit(logits) - targets)) @ design + _PULL * (line - usual)

    line: Doubles = minimize(loss, usual, jac=True, bounds=[(_FLATTEST, None), (None, None)]).x
    return line
