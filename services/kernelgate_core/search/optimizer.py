"""The ask/tell interface. An optimizer proposes points and hears their scores; it never fits anything."""

from collections.abc import Callable, Generator

import numpy as np

from kernelgate_core.arrays import Doubles

Rounds = Generator[Doubles, Doubles, None]
"""An algorithm's loop, or a part of it: `scores = yield points`, with points (count, dimensions) in the unit cube."""

Algorithm = Callable[[int, np.random.Generator], Rounds]
"""Endless rounds in so many dimensions. The scale of the scores must not matter."""


class Optimizer:
    """Looks for the highest score in the unit cube. Calls of `ask` and `tell` alternate."""

    def __init__(self, algorithm: Algorithm, dimensions: int, seed: int) -> None:
        self._rounds = algorithm(dimensions, np.random.default_rng(seed))
        self._points = next(self._rounds)

    def ask(self) -> Doubles:
        return self._points.copy()

    def tell(self, scores: Doubles) -> None:
        self._points = self._rounds.send(np.array(scores, np.float64))


def spread_points(count: int, dimensions: int, rng: np.random.Generator) -> Doubles:
    """A Latin hypercube: a first population that leaves no stretch of any axis empty."""
    strata = rng.permuted(np.tile(np.arange(count), (dimensions, 1)), axis=1).T
    points: Doubles = (strata + rng.random((count, dimensions))) / count
    return points


def distances(points: Doubles) -> Doubles:
    """Between each two points, as a share of the cube's diagonal; infinite from a point to itself."""
    between: Doubles = np.sqrt(np.square(points[:, None] - points).mean(axis=2))
    np.fill_diagonal(between, np.inf)
    return between
