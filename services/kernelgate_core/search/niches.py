"""NCSPSO, a particle swarm with niches and crossover, and its improved form (Feng et al., 2014)."""

from collections.abc import Callable

import numpy as np

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.search.optimizer import Rounds, distances, spread_points
from kernelgate_core.search.swarm import PARTICLES, Swarm

_SHARING_RADIUS = 0.35
_GENTLEST, _STRONGEST = 0.2, 0.9
_GROUP_MEMBERS = 2  # drawn from the main swarm, beside the other group's best

MutationFactor = Callable[[Doubles, np.random.Generator], Doubles]
"""A factor for each particle, from how far it lags: 0 for the swarm's best and 1 for its worst."""


def fixed_factor(lag: Doubles, rng: np.random.Generator) -> Doubles:
    return np.full_like(lag, (_GENTLEST + _STRONGEST) / 2)


def random_factor(lag: Doubles, rng: np.random.Generator) -> Doubles:
    return rng.uniform(_GENTLEST, _STRONGEST, lag.shape)


def adaptive_factor(lag: Doubles, rng: np.random.Generator) -> Doubles:
    return _GENTLEST + (_STRONGEST - _GENTLEST) * lag


def niche_swarm(dimensions: int, rng: np.random.Generator) -> Rounds:
    points = spread_points(PARTICLES, dimensions, rng)
    swarm = Swarm(points, (yield points), rng)
    while True:
        yield from swarm.fly()
        yield from _cross(swarm, *laggards(swarm), rng)


def improved_niche_swarm(dimensions: int, rng: np.random.Generator, factor: MutationFactor = adaptive_factor) -> Rounds:
    """NCSPSO in which the laggards also mutate, and two groups compete with the swarm."""
    points = spread_points(PARTICLES, dimensions, rng)
    swarm = Swarm(points, (yield points), rng)
    champion = swarm
    while True:
        yield from swarm.fly()
        isolated, behind = laggards(swarm)
        yield from _cross(swarm, isolated, behind, rng)
        yield from _mutate(swarm, behind, factor, rng)
        for _ in range(2):
            champion = _group(swarm, champion, rng)
            yield from champion.fly()
            if champion.scores.max() > swarm.scores.max():
                best = champion.leader
                swarm.place(int(swarm.scores.argmin()), champion.bests[best], champion.scores[best])


def laggards(swarm: Swarm) -> tuple[int, Ints]:
    """The isolated particle, whose niche count is the lowest, and those whose bests are worse than its."""
    niche_counts = (1 - distances(swarm.bests) / _SHARING_RADIUS).clip(0).sum(axis=1)
    isolated = int(niche_counts.argmin())
    return isolated, np.flatnonzero(swarm.scores < swarm.scores[isolated])


def _cross(swarm: Swarm, isolated: int, behind: Ints, rng: np.random.Generator) -> Rounds:
    parents = swarm.bests[behind]
    return swarm.attempt(behind, parents + rng.random(parents.shape) * (swarm.bests[isolated] - parents))


def _mutate(swarm: Swarm, behind: Ints, factor: MutationFactor, rng: np.random.Generator) -> Rounds:
    """As in differential evolution: the swarm's best, plus the factor times the gap between two particles."""
    lag = (swarm.scores.max() - swarm.scores[behind]) / (np.ptp(swarm.scores) or 1)
    first = rng.integers(PARTICLES, size=len(behind))
    second = (first + rng.integers(1, PARTICLES, len(behind))) % PARTICLES
    gaps = swarm.bests[first] - swarm.bests[second]
    return swarm.attempt(behind, swarm.bests[swarm.leader] + factor(lag, rng)[:, None] * gaps)


def _group(swarm: Swarm, rival: Swarm, rng: np.random.Generator) -> Swarm:
    """A random part of the swarm, and the rival group's best."""
    members = rng.choice(PARTICLES, _GROUP_MEMBERS, replace=False)
    points = np.vstack([swarm.bests[members], rival.bests[rival.leader]])
    return Swarm(points, np.append(swarm.scores[members], rival.scores.max()), rng)
