"""How rare each value of a category is, alone and beside a value of another."""

import numpy as np
from scipy import stats

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.records.column import UNKNOWN
from kernelgate_core.toll.fitting.effects import candidate_pairs
from kernelgate_core.toll.lookup import Keys

_ALIKE = 3.0  # values whose shares are within this factor are equally rare, so that noise ranks nothing
_MAX_PAIRS = 12
_MAX_PAIR_LINES = 10_000


def fit_rarity(codes: Ints, keys: Keys) -> tuple[Doubles, Doubles]:
    """The share of the rows on each line, and the chance of a value that is about as rare or rarer."""
    counts = np.bincount(keys.lines(codes).ravel(), minlength=keys.starts[-1]).astype(np.float64)
    chances = np.ones(len(counts))
    for key, start, end in zip(keys.all, keys.starts, keys.starts[1:], strict=False):
        table = counts[start:end].reshape([keys.sizes[category] for category in key])
        chances[start:end] = _alone(table) if len(key) == 1 else _together(table).ravel()
    return counts / len(codes), chances


def dependent_pairs(codes: Ints, sizes: tuple[int, ...]) -> tuple[tuple[int, int], ...]:
    """The pairs of categories that tell most about each other, by a G-test."""
    found = []
    for a, b in candidate_pairs(sizes, _MAX_PAIR_LINES):
        table = np.bincount(codes[:, a] * sizes[b] + codes[:, b], minlength=sizes[a] * sizes[b]).reshape(sizes[a], -1)
        across, down = table.sum(axis=1), table.sum(axis=0)
        freedom = (np.count_nonzero(across) - 1) * (np.count_nonzero(down) - 1)
        seen = table > 0
        g = 2 * (table[seen] * np.log(table[seen] * len(codes) / np.outer(across, down)[seen])).sum()
        if freedom and stats.chi2.sf(g, freedom) < 1e-6 and g > 2 * freedom and _together(table).min() < 0.02:
            found.append((freedom - g, (a, b)))
    return tuple(pair for _, pair in sorted(found)[:_MAX_PAIRS])


def _alone(counts: Doubles) -> Doubles:
    # Good and Turing: a new value is about as likely as those that were seen once.
    mass = np.where(counts > 0, counts, 0.5 / len(counts))
    mass[UNKNOWN] += 0.5 + (counts == 1).sum()
    chances = _tail(mass / mass.sum())
    chances[counts == 0] = min(1, chances[UNKNOWN], (0.5 + counts[UNKNOWN] + (counts == 1).sum()) / counts.sum())
    return chances


def _together(table: Doubles | Ints) -> Doubles:
    """A pair is rare only if each value is rare given the other; a value that is rare anyway is counted alone."""
    return np.maximum(_given_row(table), _given_row(table.T).T)


def _given_row(table: Doubles | Ints) -> Doubles:
    overall = (table.sum(axis=0) + 1e-3) / table.sum()
    novelty = 1 + (table == 1).sum(axis=1, keepdims=True)
    mass = table + novelty * overall
    return np.array([_tail(row / row.sum()) for row in mass])


def _tail(shares: Doubles) -> Doubles:
    ascending = np.sort(shares)
    return np.minimum(np.cumsum(ascending)[np.searchsorted(ascending, _ALIKE * shares, "right") - 1], 1)
