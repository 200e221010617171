"""Telling whole numbers that name something, such as lanes and stations, from those that measure something."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from kernelgate_core.arrays import Doubles
from kernelgate_core.records.column import Column
from kernelgate_core.records.columns import Records
from kernelgate_core.records.fitting.infer import with_levels

_FEW = 12
_MANY = 300
_ROWS_A_VALUE = 10
_SAMPLE_ROWS = 5000
_JAGGED = 0.02


def with_coded_categories(columns: Sequence[Column], records: Records, chosen: Collection[str]) -> list[Column]:
    """Make a category of each column of repeating whole numbers whose size seems to mean nothing.

    That is so if it has few values, or if they predict another amount in no order of size. A table of numbers alone,
    with no names or times, is taken for measurements.
    """
    ledger = any(column.kind in ("time", "plate") or column.levels for column in columns)
    numbers = {c.name: np.asarray(c.read(records[c.name]), np.float64) for c in columns if c.kind == "amount"}
    if not ledger or not numbers:
        return list(columns)
    step = -(-len(next(iter(numbers.values()))) // _SAMPLE_ROWS)
    ranks = np.column_stack([_ranks(values[::step]) for values in numbers.values()])

    def is_code(values: Doubles) -> bool:
        known = values[np.isfinite(values)]
        distinct = len(np.unique(known))
        if (known % 1).any() or not 0 < distinct <= min(_MANY, len(known) / _ROWS_A_VALUE):
            return False
        return distinct <= _FEW or _jaggedness(values[::step], ranks) > _JAGGED

    codes = {name for name, values in numbers.items() if name not in chosen and is_code(values)}
    return [with_levels(replace(c, kind="category"), records) if c.name in codes else c for c in columns]


def _ranks(values: Doubles) -> Doubles:
    known = np.isfinite(values)
    ranks = rankdata(np.where(known, values, np.inf))
    return np.where(known, (ranks - ranks[known].mean()) / max(ranks[known].std(), 1), 0) if known.any() else 0 * ranks


def _jaggedness(values: Doubles, ranks: Doubles) -> float:
    """The largest share of an amount's variance that the values explain with means that are in no order."""
    known = np.isfinite(values)
    _, groups, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    common = counts >= _ROWS_A_VALUE
    if common.sum() < 6:
        return 0
    means = np.column_stack([np.bincount(groups, column)[common] for column in ranks[known].T]) / counts[common, None]
    noise = 2 * np.mean(1 / counts[common])
    spread, steps = means.var(axis=0, ddof=1) - noise, np.mean(np.diff(means, axis=0) ** 2, axis=0) - 2 * noise
    # Von Neumann's ratio of the two is 2 for means in a random order, and near 0 along a curve.
    return float(spread[steps > spread].max(initial=0))
