"""Which rows each two-class machine learns from, and how much each of them counts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kernelgate_core.arrays import Doubles, Flags, Ints
from kernelgate_core.svm.decision import Layout, sides


class Contest(NamedTuple):
    """One machine's problem, in several fits that each leave some rows out."""

    rows: Ints
    stakes: Doubles  # (fits, rows): the multiple of C, negative on the negative side and 0 if left out


def contests(labels: Ints, training: Flags, layout: Layout) -> Iterator[Contest]:
    """A contest for each machine, in which both sides count equally. `training` is (fits, rows)."""
    classes, sizes = int(labels.max()) + 1, training.sum(axis=1)
    for side_of in sides(layout, classes):
        rows = np.flatnonzero(side_of[labels])
        used = training[:, rows]
        positive, negative = used & (side_of[labels[rows]] > 0), used & (side_of[labels[rows]] < 0)
        # For pairs, these are scikit-learn's balanced class weights.
        total = used.sum(axis=1) / 2 if layout == "tree" else sizes / classes
        yield Contest(rows, total[:, None] * (_shares(positive) - _shares(negative)))


def _shares(members: Flags) -> Doubles:
    shares: Doubles = members / members.sum(axis=1, keepdims=True).clip(1)
    return shares
