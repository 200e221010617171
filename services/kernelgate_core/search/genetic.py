"""The genetic algorithm."""

import numpy as np

from kernelgate_core.search.optimizer import Rounds

POPULATION = 8


def real_genes(dimensions: int, rng: np.random.Generator) -> Rounds:
    """Tournament selection, blend crossover and Gaussian mutation; the best of parents and children survive."""
    points = rng.random((POPULATION, dimensions))
    scores = yield points
    while True:
        rivals = rng.integers(POPULATION, size=(2, 2, POPULATION))
        mothers, fathers = points[np.where(scores[rivals[0]] >= scores[rivals[1]], *rivals)]
        children = mothers + rng.uniform(-0.5, 1.5, points.shape) * (fathers - mothers)
        children += rng.normal(0, 0.1, points.shape) * (rng.random(points.shape) < 0.3)
        children = children.clip(0, 1)
        points, scores = np.vstack([points, children]), np.append(scores, (yield children))
        survivors = np.argsort(-scores, kind="stable")[:POPULATION]
        points, scores = points[survivors], scores[survivors]
