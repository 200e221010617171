"""Particle swarm optimization."""

import numpy as np

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.search.optimizer import Rounds, spread_points

PARTICLES = 8
# The constriction values of Clerc and Kennedy (2002).
_INERTIA = 0.73
_PULL = 1.5
_FASTEST = 0.3


class Swarm:
    """Particles that start at points already scored, and the best point that each has seen."""

    def __init__(self, points: Doubles, scores: Doubles, rng: np.random.Generator) -> None:
        self.bests, self.scores = points.copy(), scores.copy()
        self._positions, self._rng = points.copy(), rng
        self._velocities = rng.uniform(-_FASTEST, _FASTEST, points.shape) / 2

    @property
    def leader(self) -> int:
        return int(self.scores.argmax())

    def fly(self) -> Rounds:
        """One step, in which each particle is drawn to its own best and to the swarm's."""
        own, shared = _PULL * self._rng.random((2, *self.bests.shape))
        pull = own * (self.bests - self._positions) + shared * (self.bests[self.leader] - self._positions)
        self._velocities = (_INERTIA * self._velocities + pull).clip(-_FASTEST, _FASTEST)
        aims = self._positions + self._velocities
        self._positions = aims.clip(0, 1)
        self._velocities[aims != self._positions] *= -0.5
        yield from self.attempt(np.arange(len(aims)), self._positions)

    def attempt(self, particles: Ints, points: Doubles) -> Rounds:
        """Score a point for each of these particles, which moves there if that beats its best."""
        if len(particles):
            points = points.clip(0, 1)
            scores = yield points
            better = scores > self.scores[particles]
            self.place(particles[better], points[better], scores[better])

    def place(self, particles: Ints | int, points: Doubles, scores: Doubles) -> None:
        self._positions[particles], self.bests[particles], self.scores[particles] = points, points, scores


def particle_swarm(dimensions: int, rng: np.random.Generator) -> Rounds:
    points = spread_points(PARTICLES, dimensions, rng)
    swarm = Swarm(points, (yield points), rng)
    while True:
        yield from swarm.fly()
