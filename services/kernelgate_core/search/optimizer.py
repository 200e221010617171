"""The ask/tell interface. An optimizer proposes points and hears their scores; it never fits anything."""

from collections.abc import Callable, Generator

import numpy as np

from kernelgate_core.arrays import Doubles

Rounds = Generator[Doubles, Doubles, None]
"""An algorithm's endless loop: `scores = yield points`, with points (count, dimensions) in the unit cube."""

Algorithm = Callable[[int, np.random.Generator], Rounds]


class Optimizer:
    """Looks for the highest score in the unit cube. Calls of `ask` and `tell` alternate."""

    def __init__(self, algorithm: Algorithm, dimensions: int, seed: int) -> None:
        self._rounds = algorithm(dimensions, np.random.default_rng(seed))
        self._points = next(self._rounds)

    def ask(self) -> Doubles:
        return self._points.copy()

    def tell(self, scores: Doubles) -> None:
        self._points = self._rounds.send(scores)
