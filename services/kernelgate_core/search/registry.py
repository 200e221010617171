"""The optimizers, by the names that users give."""

from kernelgate_core.errors import InputError
from kernelgate_core.search import genetic
from kernelgate_core.search.optimizer import Algorithm

OPTIMIZERS: dict[str, Algorithm] = {
    "ga": genetic.real_genes,
}
DEFAULT_OPTIMIZER = "ga"


def algorithm_named(name: str) -> Algorithm:
    """The default one for an empty name."""
    if name and name not in OPTIMIZERS:
        raise InputError(f"There is no optimizer '{name}'; choose from {', '.join(OPTIMIZERS)}.")
    return OPTIMIZERS[name or DEFAULT_OPTIMIZER]
