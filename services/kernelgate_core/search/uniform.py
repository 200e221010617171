"""Random search, the control that every other optimizer should beat."""

import numpy as np

from kernelgate_core.search.optimizer import Rounds

_POINTS_A_ROUND = 8


def random_search(dimensions: int, rng: np.random.Generator) -> Rounds:
    while True:
        yield rng.random((_POINTS_A_ROUND, dimensions))
