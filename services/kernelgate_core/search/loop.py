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
PATIENCE = 20  # fits without a better score that make a plateau
_STEPS = 255  # points snap to the lattice of 8-bit genes, so that near twins are fitted once
_MAX_ROUNDS = 500  # ends an optimizer that proposes only points already scored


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
    """Every point tried, in order. That depends on the seed alone, unless the run's deadline ends the search."""
    optimizer = Optimizer(algorithm_named(run.options.optimizer), dimensions, run.options.seed)
    known: dict[tuple[int, ...], Fitness] = {}
    best, best_at = -np.inf, 0

    def score(key: tuple[int, ...]) -> Fitness | None:
        late = known and time.monotonic() > run.deadline
        return None if late else objective(np.array(key) / _STEPS)

    with ThreadPoolExecutor(run.workers) as pool:
        for _ in range(_MAX_ROUNDS):
            keys = [tuple(key) for key in np.rint(optimizer.ask() * _STEPS).astype(int).tolist()]
            new = [key for key in dict.fromkeys(keys) if key not in known][: max_fits - len(known)]
            for key, fitness in zip(new, pool.map(score, new), strict=True):
                if fitness is not None:
                    known[key] = fitness
                    if fitness.score > best:
                        best, best_at = fitness.score, len(known)
                    run.progress(Progress("searching", len(known), max_fits, best))
            if len(known) >= min(max_fits, best_at + patience) or any(key not in known for key in keys):
                break
            optimizer.tell(np.array([known[key].merit for key in keys]))
    return [(np.array(key) / _STEPS, fitness) for key, fitness in known.items()]
