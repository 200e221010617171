"""The contract that every optimizer keeps."""

import numpy as np
import pytest

from kernelgate_core.errors import InputError
from kernelgate_core.search import niches
from kernelgate_core.search.optimizer import Optimizer
from kernelgate_core.search.registry import DEFAULT_OPTIMIZER, OPTIMIZERS, algorithm_named
from kernelgate_core.search.swarm import Swarm

every_optimizer = pytest.mark.parametrize("name", OPTIMIZERS)


def hill(points):
    return -np.square(points - np.linspace(0.3, 0.8, points.shape[1])).sum(axis=1)


def proposals(name, surface=hill, dimensions=2, seed=0, count=120):
    optimizer, rounds = Optimizer(OPTIMIZERS[name], dimensions, seed), []
    while sum(map(len, rounds)) < count:
        rounds.append(optimizer.ask())
        assert len(rounds[-1]) > 0
        optimizer.tell(surface(rounds[-1]))
    return np.vstack(rounds)[:count]


@every_optimizer
@pytest.mark.parametrize("dimensions", [1, 2, 5])
@pytest.mark.parametrize("surface", [hill, lambda p: np.zeros(len(p)), lambda p: p.sum(axis=1)])
def test_points_stay_in_the_cube(name, dimensions, surface):
    points = proposals(name, surface, dimensions)
    assert points.shape[1] == dimensions
    assert ((points >= 0) & (points <= 1)).all()


@every_optimizer
def test_the_seed_fixes_the_points(name):
    assert np.array_equal(proposals(name), proposals(name))
    assert not np.array_equal(proposals(name), proposals(name, seed=1))


@every_optimizer
def test_the_scale_of_the_scores_does_not_matter(name):
    assert np.allclose(proposals(name), proposals(name, lambda p: 4 * hill(p)))


@pytest.mark.parametrize("name", [name for name in OPTIMIZERS if name != "random"])
def test_it_climbs_higher_than_random_search(name):
    def reached(optimizer):
        return np.mean([hill(proposals(optimizer, dimensions=4, seed=s, count=200)).max() for s in range(6)])

    assert reached(name) > reached("random")


def test_no_two_optimizers_are_the_same():
    assert len({proposals(name, count=300).tobytes() for name in OPTIMIZERS}) == len(OPTIMIZERS)


def test_binary_genes_have_eight_bits():
    levels = proposals("ga-binary") * 255
    assert np.allclose(levels, np.rint(levels))


@pytest.mark.parametrize("factor", [niches.fixed_factor, niches.random_factor, niches.adaptive_factor])
def test_mutation_factors_keep_to_the_published_range(factor):
    factors = factor(np.linspace(0, 1, 50), np.random.default_rng(0))
    assert ((factors >= 0.2) & (factors <= 0.9)).all()


def test_laggards_are_those_worse_than_the_isolated_particle():
    points = np.array([[0.1, 0.1], [0.12, 0.1], [0.9, 0.9], [0.1, 0.15]])
    isolated, behind = niches.laggards(Swarm(points, np.array([0.9, 0.2, 0.5, 0.4]), np.random.default_rng(0)))
    assert (isolated, behind.tolist()) == (2, [1, 3])


def test_names():
    assert algorithm_named("") is OPTIMIZERS[DEFAULT_OPTIMIZER]
    with pytest.raises(InputError, match=r"no optimizer 'bees'.*ncspso-afsa"):
        algorithm_named("bees")
