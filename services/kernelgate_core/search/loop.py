"""Driving an optimizer: scoring its points in parallel, each once, until more would not help."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.run import Progress, Run
from kernelgate_core.search.optimizer import Optimizer
from kernelgate_core.search.registry import algorithm_named

MAX_FITS = 64
PATIENCE = 20  # fits without a real gain that make a plateau
_REAL_GAIN = 5e-4
_STEPS = 255  # points snap to the lattice of 8-bit genes, so that near twins are fitted once
_IDLE_ROUNDS = 20  # an optimizer that proposes no new point for so long has settled


@dataclass(frozen=True)
class Fitness:
    score: float  # between 0 and 1
    support_vectors: float

    @property
    def merit(self) -> float:
        """The score, less a trace for each support vector, so that the smaller model wins a tie."""
        return self.score - 1e-12 * self.support_vectors


def search(
    objective: Callable[[Doubles], Fitness],
    dimensions: int,
    run: Run,
    max_fits: int = MAX_FITS,
    patience: int = PATIENCE,
) -> list[tuple[Doubles, Fitness]]:
    """Every point tried, in order. That depends on the seed alone, unless the run's deadline ends the search.

    The cube's centre comes first, however late it is, so ranges should have a usual choice in their middle.
    """
    optimizer = Optimizer(algorithm_named(run.options.optimizer), dimensions, run.options.seed)
    centre = ((_STEPS + 1) // 2,) * dimensions
    known: dict[tuple[int, ...], Fitness] = {}
    best, plateau, plateau_at, idle = -np.inf, -np.inf, 0, 0

    def score(key: tuple[int, ...]) -> Fitness | None:
        return objective(np.array(key) / _STEPS) if key == centre or time.monotonic() < run.deadline else None

    with ThreadPoolExecutor(run.workers) as pool:
        while len(known) < min(max_fits, plateau_at + patience) and idle < _IDLE_ROUNDS:
            keys = [tuple(key) for key in np.rint(optimizer.ask() * _STEPS).astype(int).tolist()]
            new = [key for key in dict.fromkeys([centre, *keys]) if key not in known][: max_fits - len(known)]
            idle = 0 if new else idle + 1
            for key, fitness in zip(new, pool.map(score, new), strict=True):
                if fitness is not None:
                    known[key], best = fitness, max(best, fitness.score)
                    if best > plateau + _REAL_GAIN:
                        plateau, plateau_at = best, len(known)
                    run.progress(Progress("searching", len(known), max_fits, best))
            if any(key not in known for key in keys):
                break
            optimizer.tell(np.array([known[key].merit for key in keys]))
    return [(np.array(key) / _STEPS, fitness) for key, fitness in known.items()]
