"""Telling whole numbers that name something, such as lanes and stations, from those that measure something."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.records.column import Column
from kernelgate_core.records.columns import Records
from kernelgate_core.records.fitting.infer import with_levels

_FEW = 12
_MANY = 300
_ROWS_A_VALUE = 10
_SAMPLE_ROWS = 5000
_JUMP = 0.5  # standard deviations of an amount's rank


def with_coded_categories(columns: Sequence[Column], records: Records, chosen: Collection[str]) -> list[Column]:
    """Make a category of each column of repeating whole numbers whose size seems to mean nothing.

    That is so for a few values in a ledger, meaning a table that also has names or times. In any table it is so
    if the values predict another amount far better one by one than by a smooth curve.
    """
    ledger = any(column.kind in ("time", "plate") or column.levels for column in columns)
    numbers = {c.name: np.asarray(c.read(records[c.name]), np.float64) for c in columns if c.kind == "amount"}
    if not numbers:
        return list(columns)
    step = -(-len(next(iter(numbers.values()))) // _SAMPLE_ROWS)
    ranks = np.column_stack([_ranks(values[::step]) for values in numbers.values()])

    def is_code(values: Doubles) -> bool:
        known = values[np.isfinite(values)]
        distinct = len(np.unique(known))
        if (known % 1).any() or not 0 < distinct <= min(_MANY, len(known) / _ROWS_A_VALUE):
            return False
        return (ledger and distinct <= _FEW) or _is_jagged(values[::step], ranks)

    codes = {name for name, values in numbers.items() if name not in chosen and is_code(values)}
    return [with_levels(replace(c, kind="category"), records) if c.name in codes else c for c in columns]


def _ranks(values: Doubles) -> Doubles:
    known = np.isfinite(values)
    ranks = np.searchsorted(np.sort(values[known]), values).astype(np.float64)
    return np.where(known, (ranks - ranks[known].mean()) / max(ranks[known].std(), 1), 0) if known.any() else 0 * ranks


def _is_jagged(values: Doubles, ranks: Doubles) -> bool:
    """Whether some amount's mean jumps about from each value to the next."""
    known = np.isfinite(values)
    _, groups, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if len(counts) < 5:
        return False
    means = np.column_stack([np.bincount(groups, column) for column in ranks[known].T]) / counts[:, None]
    noise = 1 / counts[1:-1] + 0.25 / counts[:-2] + 0.25 / counts[2:]
    jumps = (means[1:-1] - (means[:-2] + means[2:]) / 2) ** 2 - 3 * noise[:, None]
    # The median, because a curve may well have one kink.
    return bool(np.median(jumps, axis=0).max() > _JUMP**2)
