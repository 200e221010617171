"""From the margins of two-class machines to a label and a score."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Literal

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals, require_shape

Layout = Literal["pairs", "tree"]
"""A machine for each pair of classes, or a chain whose i-th machine splits class i from the later ones."""

_SUREST_LOGIT = 30.0
_BOTH_WAYS = np.array([-1.0, 1.0])


@cache
def sides(layout: Layout, classes: int) -> Doubles:
    """(machines, classes): 1 for a machine's positive class, -1 for its negative ones, 0 for the rest."""
    one = np.eye(classes)
    if layout == "tree":
        return (one - np.triu(np.ones_like(one), 1))[:-1]
    return np.array([one[i] - one[j] for i, j in combinations(range(classes), 2)])


@cache
def _members(layout: Layout, classes: int) -> tuple[Doubles, Doubles]:
    """(machines, classes): 1 for the classes on the positive side, and the same for the negative."""
    return sides(layout, classes).clip(0), (-sides(layout, classes)).clip(0)


def machine_count(layout: Layout, classes: int) -> int:
    return classes - 1 if layout == "tree" else classes * (classes - 1) // 2


def vote(margins: Reals, layout: Layout, classes: int) -> Ints:
    """The label by the margins' signs alone. As in libsvm, a tie goes to the earlier class."""
    if layout == "tree":
        return np.asarray(np.column_stack([margins > 0, np.ones(len(margins), bool)]).argmax(axis=1))
    return np.asarray((np.where(margins > 0, 1.0, -1.0) @ sides(layout, classes)).argmax(axis=1))


@dataclass(frozen=True)
class Calibration:
    """Each machine's log-odds as a line through its margin, for classes that are equally common."""

    slopes: Doubles
    intercepts: Doubles

    def __post_init__(self) -> None:
        require_shape("slopes", self.slopes, None)
        require_shape("intercepts", self.intercepts, len(self.slopes))

    def probabilities(self, margins: Reals, layout: Layout, classes: int) -> Doubles:
        """(rows, machines) -> (rows, classes), each row summing to 1."""
        logits = (margins * self.slopes + self.intercepts).clip(-_SUREST_LOGIT, _SUREST_LOGIT)
        if classes == 2:  # what either layout comes to, in a third of the time
            return np.asarray(1 / (1 + np.exp(logits * _BOTH_WAYS)))
        odds, (positive, negative) = np.exp(logits), _members(layout, classes)
        if layout == "tree":
            shares = np.exp(-np.log1p(1 / odds) @ positive - np.log1p(odds) @ negative)
        else:  # the pairwise coupling of Price, Knerr, Personnaz and Dreyfus (1994)
            shares = 1 / (1 + (1 / odds) @ positive + odds @ negative)
        probabilities: Doubles = shares / shares.sum(axis=1, keepdims=True)
        return probabilities
