"""Fitting what each amount should be, in a way that a few frauds among the rows do not bend."""

import numpy as np

from kernelgate_core.arrays import Doubles, Flags, Ints
from kernelgate_core.toll.fitting.effects import fit_effects, fit_stretches, telling_pairs
from kernelgate_core.toll.fitting.rarity import dependent_pairs, fit_rarity
from kernelgate_core.toll.lookup import Keys, Lookup
from kernelgate_core.toll.relations import FARTHEST, Relations, Scale, fill

_KNEE = 0.05  # of the mean size
_SHRINKAGE = 0.002  # of the correlations, so that collinear and constant columns have an inverse
_WILD_MISFIT = 4.0
_FENCE = 3.0  # a table with heavy tails has a farther fence
_MAX_TRIMMED = 0.05
_STRUCTURE_ROWS = 10_000


def fit_relations(amounts: Doubles, codes: Ints, sizes: tuple[int, ...]) -> tuple[Relations, Flags]:
    """The relations, and the rows that they were fitted on: all but the few that fit them worst."""
    sample = slice(None, None, -(-len(amounts) // _STRUCTURE_ROWS))
    tame = _without_extremes(amounts)
    scale = _choose_scale(tame[sample], codes[sample], Keys(sizes))
    pairs = telling_pairs(scale.apply(tame[sample]), codes[sample], sizes)
    if pairs:
        scale = _choose_scale(tame[sample], codes[sample], Keys(sizes, pairs))
    keys = Keys(sizes, tuple(dict.fromkeys(pairs + dependent_pairs(codes, sizes))))
    rarity, empty_shares = fit_rarity(codes, keys), (np.isnan(amounts).sum(axis=0) + 0.5) / (len(amounts) + 0.5)

    rough = _fit(tame, codes, scale, keys, rarity, empty_shares)
    worst = np.abs(rough.misfits(rough.deviations(amounts, codes)[0])).max(axis=1, initial=0)
    median, high, highest = np.quantile(worst, [0.5, 0.9, 1 - _MAX_TRIMMED], method="higher")
    kept = worst <= max(_WILD_MISFIT, high + _FENCE * (high - median), highest)
    # An amount that is nearly always the same must not become a constant by the trimming.
    varied = kept[:, None] | ((_range(tame[kept]) == 0) & (_range(tame) > 0))
    rows = kept | varied.any(axis=1)
    return _fit(np.where(varied, tame, np.nan)[rows], codes[rows], scale, keys, rarity, empty_shares), kept


def _fit(
    amounts: Doubles, codes: Ints, scale: Scale, keys: Keys, rarity: tuple[Doubles, Doubles], empty_shares: Doubles
) -> Relations:
    scaled = scale.apply(amounts)
    effects = fit_effects(scaled, codes, keys)
    # The floor is for an amount that is constant, or that the categories fix exactly.
    floor = np.where(_range(scaled) > 0, 1e-4 * _rms(scaled - effects.centres), 1e-6 * np.abs(effects.centres))
    floor = np.where(floor > 1e-100, floor, 1e-6)
    stretches = fit_stretches(effects, codes, keys, np.maximum(_rms(effects.residuals), floor) ** 2)
    lookup = Lookup(keys, effects.shifts, stretches, *rarity)
    residuals = effects.residuals / np.exp(lookup.totals(keys.lines(codes))[1])
    spreads = np.maximum(_rms(residuals), floor)

    deviations, empty = np.nan_to_num(residuals / spreads), np.isnan(residuals)
    precision = _precision(deviations)
    for _ in range(3 if empty.any() else 0):
        fill(deviations, empty, precision)
        precision = _precision(deviations, empty.mean(axis=0) / precision.diagonal())
    errors = np.where(empty, np.nan, deviations @ precision / precision.diagonal())
    leeway = np.maximum(_rms(errors), precision.diagonal() ** -0.5)
    # A constant has no spread to measure a change by. Any change counts as one row's would have in training.
    limits = np.where(_range(scaled) > 0, FARTHEST, np.sqrt(len(scaled)))
    return Relations(scale, effects.centres, spreads, lookup, precision, leeway, limits, empty_shares)


def _precision(deviations: Doubles, unseen_variance: Doubles | float = 0) -> Doubles:
    rows, count = deviations.shape
    covariance = deviations.T @ deviations / rows + np.eye(count) * unseen_variance
    covariance[np.diag_indices(count)] = np.maximum(covariance.diagonal(), 1)
    shrinkage = min(1, _SHRINKAGE + (count / rows) ** 2)
    inverse = np.linalg.inv((1 - shrinkage) * covariance + shrinkage * np.eye(count))
    return np.asarray((inverse + inverse.T) / 2)


def _choose_scale(amounts: Doubles, codes: Ints, keys: Keys) -> Scale:
    """A log scale for each positive amount whose residuals are more likely on it."""
    known = np.maximum((~np.isnan(amounts)).sum(axis=0), 1)
    positive = ((amounts <= 0).sum(axis=0) <= 0.002 * known) & (_range(amounts) > 0)
    knees = np.where(positive, _KNEE * np.nansum(np.abs(amounts), axis=0) / known, 1)
    linear = _rms(fit_effects(amounts, codes, keys).residuals)
    logged = _rms(fit_effects(Scale(knees).apply(amounts), codes, keys).residuals)
    slope = np.exp(np.nansum(np.log(np.hypot(amounts, knees)), axis=0) / known)
    return Scale(np.where(positive & (logged * slope < linear), knees, 0))


def _without_extremes(amounts: Doubles) -> Doubles:
    """Make missing what is so far out, like 99999999 for "unknown", that it would set an amount's whole spread."""
    if not amounts.size:
        return amounts
    low, high = np.nanquantile(np.where(np.isnan(amounts).all(axis=0), 0, amounts), [0.02, 0.98], axis=0)
    reach = np.where(high > low, 20 * (high - low), 1e100)
    return np.where((amounts < low - reach) | (amounts > high + reach), np.nan, amounts)


def _range(values: Doubles) -> Doubles:
    return np.asarray(np.nan_to_num(np.fmax.reduce(values, axis=0) - np.fmin.reduce(values, axis=0)))


def _rms(values: Doubles) -> Doubles:
    return np.asarray(np.sqrt(np.nansum(values**2, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)))
