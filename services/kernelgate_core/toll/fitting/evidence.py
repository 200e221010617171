"""Fitting the default recipe."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.errors import LimitError
from kernelgate_core.records.indicators import common_values
from kernelgate_core.run import Progress, Run
from kernelgate_core.svm.fitting.folds import sample_rows, splits
from kernelgate_core.svm.fitting.solver import solve
from kernelgate_core.svm.kernels import Kernel, squared_distances
from kernelgate_core.svm.machine import kernel_machine
from kernelgate_core.toll.evidence import Evidence, Measures, Resemblance, Tail
from kernelgate_core.toll.fitting.boundary import NU, fit_boundary, in_company
from kernelgate_core.toll.fitting.clusters import fit_clusters
from kernelgate_core.toll.fitting.history import Fit, History
from kernelgate_core.toll.fitting.relations import fit_relations

MAX_QUANTITIES = 2048
MIN_FRAUDS = 8
_SVM_ROWS = 2000
_MAX_INDICATORS = 128
_TAIL_SHARES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98])


def fit_evidence(history: History, run: Run) -> Fit:
    """Fit on every row, and on each four fifths to learn how the measures fall on records that were not fitted."""
    schema, values = history.schema, history.values
    if (count := len(schema.amounts) + len(schema.categories)) > MAX_QUANTITIES:
        raise LimitError(f"The table has {count:,} amounts and categories, and the limit is {MAX_QUANTITIES}.")
    parts = splits(history.folds)
    resemble = all(history.frauds[train].sum() >= MIN_FRAUDS * 0.7 for train, _ in parts)

    def fit(rows: Ints) -> Measures:
        return _fit_measures(history, rows, resemble, run.options.seed)

    held = np.zeros((2 * bool(schema.amounts) + 2 + resemble, len(history.frauds)))
    with ThreadPoolExecutor(run.workers) as pool:
        fits = pool.map(fit, [*(train for train, _ in parts), np.arange(len(history.frauds))])
        for done, (_, rows) in enumerate(parts):
            run.progress(Progress("fitting", done, len(parts) + 1))
            fold = next(fits)
            encoded = fold.rows(values.amounts[rows], values.codes[rows])
            held[:, rows] = [*fold.of(encoded), encoded[:, -1]]
        measures = next(fits)

    normal = ~history.frauds & (history.folds >= 0)
    evidence = Evidence(
        schema, measures, tuple(_tail(measure[normal]) for measure in held[:-1]), _bounds(values.amounts)
    )
    settings = {"nu": NU, "vectors": len(measures.views[0].vectors) if measures.views else 0}
    return Fit(evidence, evidence.combine(list(held[:-1]), held[-1]), dict(settings), _notes(evidence, history))


def _fit_measures(history: History, rows: Ints, resemble: bool, seed: int) -> Measures:
    amounts, codes, frauds = (
        history.values.amounts[rows].astype(np.float64),
        history.values.codes[rows],
        history.frauds[rows],
    )
    relations, kept = fit_relations(amounts[~frauds], codes[~frauds], tuple(history.schema.sizes.tolist()))
    deviations = relations.deviations(amounts, codes)[0]
    usual = deviations[~frauds][kept]
    usual = usual[np.random.default_rng(seed).permutation(len(usual))[:_SVM_ROWS]]
    views = None
    if usual.size:
        usual = usual[in_company(usual)]
        views = fit_boundary(usual), fit_clusters(usual, min(_SVM_ROWS, int((~history.frauds).sum())), seed)
    if not resemble:
        return Measures(relations, views)
    some = sample_rows(frauds.astype(np.int64), _SVM_ROWS, seed)
    return Measures(relations, views, _fit_resemblance(deviations[some], codes[some], frauds[some].astype(np.int64)))


def _fit_resemblance(deviations: Doubles, codes: Ints, frauds: Ints) -> Resemblance:
    """There are too few frauds to tune on, so the settings are fixed: a wide kernel and a soft margin."""
    indicators = common_values(codes, _MAX_INDICATORS)
    rows = np.hstack([deviations, indicators.of(codes)])
    kernel = Kernel("rbf", 0.5 / max(float(rows[frauds == 0].clip(-5, 5).var(axis=0).sum()), 1e-9))
    weights, intercepts = solve(kernel.apply(squared_distances(rows, rows)), 1 - frauds, 0.5)
    return Resemblance(indicators, kernel_machine(kernel, rows, weights, intercepts))


def _bounds(amounts: Reals) -> Doubles:
    """No expected range goes below 0 for an amount that was never negative, or beyond a constant."""
    low, high, any_size = np.fmin.reduce(amounts), np.fmax.reduce(amounts), np.finfo(np.float64).max
    return np.where(low == high, low, [np.where(low >= 0, 0, -any_size), np.full(len(low), any_size)])


def _tail(measures: Doubles) -> Tail:
    """The top 2% may be frauds, so from there the surprise grows with the log of the measure, whatever they are."""
    points, surprises = np.quantile(measures, _TAIL_SHARES), -np.log1p(-_TAIL_SHARES)
    unit = max(points[-1] - points[-3], 0.1)
    # A value that many rows share is as surprising as the least surprising of them.
    points, first = np.unique(points, return_index=True)
    doublings = np.arange(1, 200) / 2
    return Tail(
        np.concatenate([points, points[-1] + unit * (2**doublings - 1)]),
        np.concatenate([surprises[first], surprises[-1] + 2 * np.log(2) * doublings]),
    )


def _notes(evidence: Evidence, history: History) -> list[str]:
    givens = zip(history.schema.amounts, evidence.explainer.givens, strict=True)
    notes = [f"{amount.name} is judged{given}." for amount, given in givens if given][:8]
    if history.frauds.any():
        use = "a second SVM learns what they look like"
        notes.append(
            f"Known frauds: {history.frauds.sum():,}. They are kept out of what counts as normal, and "
            f"{use if evidence.measures.resemblance else f'with {MIN_FRAUDS} or more {use}'}."
        )
    return notes
