"""How categories move the amounts: random effects, fitted one key at a time on what the others leave."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse, stats

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.toll.lookup import Keys

MAX_PAIR_LINES = 40_000
_MAX_PAIR_CELLS = 1_000_000  # lines × amounts
_MAX_PAIRS = 4
_PAIRED_CATEGORIES = 12
_SWEEPS = 6
_SIGNIFICANCE = 1e-4
_PAIR_GAIN = 0.1  # the share of some amount's remaining variance that a pair must explain
_PRIOR_ROWS = 30  # a value's own spread counts for half when it has this many rows


@dataclass(frozen=True)
class Effects:
    centres: Doubles  # (amounts,)
    shifts: Doubles  # (lines, amounts)
    doubts: Doubles  # (lines, amounts): the variance of each shift, large for a value with few rows or none
    residuals: Doubles  # (rows, amounts); NaN where the amount is


def fit_effects(amounts: Doubles, codes: Ints, keys: Keys) -> Effects:
    known = ~np.isnan(amounts)
    centres = np.nansum(amounts, axis=0) / np.maximum(known.sum(axis=0), 1)
    residuals = np.where(known, amounts - centres, 0)
    shifts, doubts = np.zeros((2, keys.starts[-1], amounts.shape[1]))
    groups = _groups(codes, keys, known.astype(np.float64))
    for _ in range(_SWEEPS):
        for group in groups:
            residuals += shifts[group.lines][group.values] * known
            shifts[group.lines], doubts[group.lines], _ = group.shrunk_means(residuals)
            residuals -= shifts[group.lines][group.values] * known
    return Effects(centres, shifts, doubts, np.where(known, residuals, np.nan))


def fit_stretches(effects: Effects, codes: Ints, keys: Keys, variances: Doubles) -> Doubles:
    """The log of each value's spread relative to the whole, widened by the doubt about its shift."""
    known = ~np.isnan(effects.residuals)
    sizes = np.abs(np.nan_to_num(effects.residuals)) / np.sqrt(variances)
    stretches = np.zeros_like(effects.shifts)
    for group in _groups(codes, keys, known.astype(np.float64))[: len(keys.sizes)]:
        usual = np.maximum(sizes.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 1e-9)
        differs = group.shrunk_means((sizes - usual) * known)[2] > 0
        ratios = (group.members @ sizes / usual + _PRIOR_ROWS) / (group.counts + _PRIOR_ROWS)
        ratios = np.where(differs, ratios.clip(0.2, 5), 1)
        stretches[group.lines] = np.log(ratios)
        sizes /= ratios[group.values]
    return stretches + np.log1p(effects.doubts / variances) / 2


def telling_pairs(amounts: Doubles, codes: Ints, sizes: tuple[int, ...]) -> tuple[tuple[int, int], ...]:
    """The pairs of categories that say more about some amount than the two do apart, as a route does."""
    pairs: tuple[tuple[int, int], ...] = ()
    known = (~np.isnan(amounts)).astype(np.float64)
    candidates = candidate_pairs(sizes, min(MAX_PAIR_LINES, _MAX_PAIR_CELLS // max(amounts.shape[1], 1)))
    while candidates and amounts.size and len(pairs) < _MAX_PAIRS:
        residuals = np.nan_to_num(fit_effects(amounts, codes, Keys(sizes, pairs)).residuals)
        groups = (_Group.of(codes[:, a] * sizes[b] + codes[:, b], 0, sizes[a] * sizes[b], known) for a, b in candidates)
        gains = [group.shrunk_means(residuals)[2].max() for group in groups]
        if max(gains) < _PAIR_GAIN:
            break
        pairs += (candidates.pop(int(np.argmax(gains))),)
    return pairs


def candidate_pairs(sizes: tuple[int, ...], max_lines: int) -> list[tuple[int, int]]:
    """All pairs in a table of the usual width; in a wider one, those of columns near each other."""
    pairs = combinations(range(len(sizes)), 2)
    return [(a, b) for a, b in pairs if b - a < _PAIRED_CATEGORIES and sizes[a] * sizes[b] <= max_lines]


@dataclass(frozen=True)
class _Group:
    """The rows, grouped by the value of one key."""

    lines: slice
    values: Ints  # (rows,)
    members: sparse.csc_array  # (values, rows)
    counts: Doubles  # (values, amounts), of the rows where the amount is known

    @staticmethod
    def of(values: Ints, start: int, end: int, known: Doubles) -> "_Group":
        rows = len(values)
        members = sparse.csc_array((np.ones(rows), values, np.arange(rows + 1)), shape=(end - start, rows))
        return _Group(slice(start, end), values, members, members @ known)

    def shrunk_means(self, residuals: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """Each value's effect and its variance, and the share of variance explained. All 0 if it could be chance.

        This is a one-way analysis of variance with random effects.
        """
        sums, rows = self.members @ residuals, np.maximum(self.counts.sum(axis=0), 1)
        groups = (self.counts > 0).sum(axis=0)
        between_df, within_df = np.maximum(groups - 1, 1), np.maximum(rows - groups, 1)
        total, explained = (residuals**2).sum(axis=0), (sums**2 / np.maximum(self.counts, 1)).sum(axis=0)
        within = np.maximum(total - explained, 1e-12 * total + 1e-300) / within_df
        real = (stats.f.sf(explained / between_df / within, between_df, within_df) < _SIGNIFICANCE) & (rows > groups)
        variance = np.where(real & (groups > 1), np.maximum(explained - between_df * within, 0) / rows, 0)
        trust = variance / (variance * self.counts + within)
        return sums * trust, within * trust, variance / (variance + within)


def _groups(codes: Ints, keys: Keys, known: Doubles) -> list[_Group]:
    return [
        _Group.of(lines - start, start, end, known)
        for lines, start, end in zip(keys.lines(codes).T, keys.starts, keys.starts[1:], strict=False)
    ]
