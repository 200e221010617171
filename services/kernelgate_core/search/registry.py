"""The optimizers, by the names that users give."""

from functools import partial

from kernelgate_core.errors import InputError
from kernelgate_core.search import fish, genetic, hybrid, niches, swarm, uniform
from kernelgate_core.search.optimizer import Algorithm

OPTIMIZERS: dict[str, Algorithm] = {
    "ga": genetic.real_genes,
    "ga-binary": genetic.binary_genes,
    "pso": swarm.particle_swarm,
    "ncspso": niches.niche_swarm,
    "ncspso-improved": niches.improved_niche_swarm,
    "ncspso-improved-fixed": partial(niches.improved_niche_swarm, factor=niches.fixed_factor),
    "ncspso-improved-random": partial(niches.improved_niche_swarm, factor=niches.random_factor),
    "afsa": fish.fish_swarm,
    "ncspso-afsa": hybrid.niches_and_fish,
    "random": uniform.random_search,
}
DEFAULT_OPTIMIZER = "ga"


def algorithm_named(name: str) -> Algorithm:
    """The default one for an empty name."""
    if name and name not in OPTIMIZERS:
        raise InputError(f"There is no optimizer '{name}'; choose from {', '.join(OPTIMIZERS)}.")
    return OPTIMIZERS[name or DEFAULT_OPTIMIZER]
