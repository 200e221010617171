"""The NCSPSO-AFSA hybrid (Feng et al., 2014)."""

import numpy as np

from kernelgate_core.search.fish import fish_swarm
from kernelgate_core.search.niches import improved_niche_swarm
from kernelgate_core.search.optimizer import Rounds


def niches_and_fish(dimensions: int, rng: np.random.Generator) -> Rounds:
    """The improved NCSPSO and AFSA side by side. They share nothing, and the search keeps the better result."""
    swarm, school = improved_niche_swarm(dimensions, rng), fish_swarm(dimensions, rng)
    particles, fish = next(swarm), next(school)
    while True:
        scores = yield np.vstack([particles, fish])
        particles, fish = swarm.send(scores[: len(particles)]), school.send(scores[len(particles) :])
