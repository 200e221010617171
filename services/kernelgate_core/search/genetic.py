"""The genetic algorithm: tournaments choose the parents, and the best of parents and children survive."""

from collections.abc import Callable

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.search.optimizer import Rounds, spread_points

POPULATION = 8
GENE_BITS = 8
_LEVELS = 2**GENE_BITS - 1

Breeding = Callable[[Doubles, Doubles, np.random.Generator], Doubles]


def real_genes(dimensions: int, rng: np.random.Generator) -> Rounds:
    """Blend crossover and Gaussian mutation."""
    return _evolve(spread_points(POPULATION, dimensions, rng), _blend, rng)


def binary_genes(dimensions: int, rng: np.random.Generator) -> Rounds:
    """Eight bits a parameter, one-point crossover and flipped bits."""
    return _evolve(np.rint(spread_points(POPULATION, dimensions, rng) * _LEVELS) / _LEVELS, _splice, rng)


def _evolve(points: Doubles, breed: Breeding, rng: np.random.Generator) -> Rounds:
    scores = yield points
    while True:
        rivals = rng.integers(POPULATION, size=(2, 2, POPULATION))
        mothers, fathers = points[np.where(scores[rivals[0]] >= scores[rivals[1]], *rivals)]
        children = breed(mothers, fathers, rng)
        points, scores = np.vstack([points, children]), np.append(scores, (yield children))
        survivors = np.argsort(-scores, kind="stable")[:POPULATION]
        points, scores = points[survivors], scores[survivors]


def _blend(mothers: Doubles, fathers: Doubles, rng: np.random.Generator) -> Doubles:
    children = mothers + rng.uniform(-0.5, 1.5, mothers.shape) * (fathers - mothers)
    children += rng.normal(0, 0.1, children.shape) * (rng.random(children.shape) < 0.3)
    return children.clip(0, 1)


def _splice(mothers: Doubles, fathers: Doubles, rng: np.random.Generator) -> Doubles:
    first, second = np.unpackbits(np.rint(np.stack([mothers, fathers]) * _LEVELS).astype(np.uint8), axis=2)
    length = first.shape[1]
    bits = np.where(np.arange(length) < rng.integers(1, length, (len(first), 1)), first, second)
    return np.packbits(bits ^ (rng.random(bits.shape) < 1.5 / length), axis=1) / np.float64(_LEVELS)
