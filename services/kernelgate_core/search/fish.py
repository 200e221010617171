"""AFSA, the artificial fish swarm. The search loop, which keeps the best point seen, is its bulletin board."""

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.search.optimizer import Rounds, distances, spread_points

SCHOOL = 4
_TRIES = 2
_SIGHT = 0.35
_STEP = 0.25
_CROWDED = 0.7  # the share of the school in sight past which a fish neither swarms nor follows


def fish_swarm(dimensions: int, rng: np.random.Generator) -> Rounds:
    """Each fish tries preying, swarming and following, and makes the best of those moves."""
    school, fish = spread_points(SCHOOL, dimensions, rng), np.arange(SCHOOL)
    food = yield school
    while True:
        near = distances(school) < _SIGHT
        sociable = near.any(axis=1) & (near.mean(axis=1) < _CROWDED)
        centres = np.where(sociable[:, None], near @ school / near.sum(axis=1, keepdims=True).clip(1), school)
        glimpses = (school + rng.uniform(-_SIGHT, _SIGHT, (_TRIES, SCHOOL, dimensions))).clip(0, 1)
        seen = (yield np.vstack([*glimpses, centres])).reshape(-1, SCHOOL)

        # A fish that glimpses nothing better wanders. One that neither swarms nor follows repeats its
        # preying move, which costs no further fit.
        tempting = seen[:-1] > food
        wandering = school + rng.uniform(-_STEP, _STEP, school.shape)
        prey = np.where(tempting.any(axis=0, keepdims=True).T, glimpses[tempting.argmax(axis=0), fish], wandering)
        preying = _towards(school, prey, rng)
        swarming = np.where((sociable & (seen[-1] > food))[:, None], _towards(school, centres, rng), preying)
        leaders = np.where(near, food, -np.inf).argmax(axis=1)
        led = sociable & (food[leaders] > food)
        following = np.where(led[:, None], _towards(school, school[leaders], rng), preying)

        moves = np.stack([preying, swarming, following])
        found = (yield moves.reshape(-1, dimensions)).reshape(-1, SCHOOL)
        school, food = moves[found.argmax(axis=0), fish], found.max(axis=0)


def _towards(school: Doubles, targets: Doubles, rng: np.random.Generator) -> Doubles:
    """A random part of a step, which ends at the target if that is nearer."""
    lengths = np.linalg.norm(targets - school, axis=1, keepdims=True)
    steps = _STEP * rng.uniform(0.5, 1, lengths.shape)
    moved: Doubles = school + (targets - school) * steps / np.maximum(lengths, steps)
    return moved.clip(0, 1)
