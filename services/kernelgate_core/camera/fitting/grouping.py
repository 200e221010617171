"""Keeping images that look alike in one fold."""

import re
from collections.abc import Sequence

import numpy as np

from kernelgate_core.arrays import Ints

RUNS = 15


def runs_of_neighbours(paths: Sequence[str], labels: Ints, groups: Ints) -> Ints:
    """Join each class's ungrouped files into `RUNS` runs, in order of their names.

    Camera images with neighbouring names tend to be successive frames. Validating on one after training on the
    next would flatter the model, and draw the search towards kernels that only remember.
    """
    alone = np.bincount(groups)[groups] == 1
    order = np.array(sorted(range(len(paths)), key=lambda i: re.sub(r"\d+", lambda n: n[0].zfill(20), paths[i])))
    groups = groups.copy()
    for label in np.unique(labels[alone]):
        members = order[(alone & (labels == label))[order]]
        groups[members] = groups.max() + 1 + np.arange(len(members)) * RUNS // len(members)
    return np.unique(groups, return_inverse=True)[1]
