"""Fitting PGM-OCSVM: clean the rows, rank the features by PCA contribution, and search σ and ν."""

from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.report import Trial
from kernelgate_core.run import Progress, Run
from kernelgate_core.search.loop import Fitness, search
from kernelgate_core.svm import scaling
from kernelgate_core.svm.fitting.folds import splits
from kernelgate_core.svm.kernels import squared_distances
from kernelgate_core.toll.boundary import Boundary
from kernelgate_core.toll.classic import Classic, schema_parts
from kernelgate_core.toll.digits import digits
from kernelgate_core.toll.fitting.boundary import distances_among, one_class, whitening
from kernelgate_core.toll.fitting.history import Fit, History

MAX_PARTS = 1024
_NEAR_CONSTANT = 0.99  # the share of rows with one value
_WILD = 6.0  # standard deviations
_MAX_WILD = 0.05
_KEPT_CONTRIBUTION = 0.95
_SHRINKAGE = 1e-3
_MAX_NU = 0.1
_ALPHA, _BETA = 0.6, 0.4
_MIN_FRAUDS = 5
_SEARCH_ROWS = 1000
_SVM_ROWS = 2000


@dataclass(frozen=True)
class Tuned:
    sigma: float  # in units of the root mean squared Mahalanobis distance between two rows
    nu: float
    trials: tuple[Trial, ...]

    def fit(self, rows: Doubles) -> tuple[Boundary, float]:
        """The SVM on standardised rows, and the `distance` of its own boundary."""
        metric = whitening(rows, _SHRINKAGE)
        return one_class(rows, metric, distances_among(rows, metric), _gamma(self.sigma, rows.shape[1]), self.nu)


@dataclass(frozen=True)
class _Selection:
    """What some normal rows say about the parts: which to keep, how to scale them, and which rows are not wild."""

    varied: int  # how many parts are not nearly constant
    kept: Ints
    shares: Doubles  # (kept,), of the PCA contribution
    scaler: scaling.Scaler
    tame: Ints

    def rows(self, parts: Doubles) -> Doubles:
        return np.asarray(np.nan_to_num(self.scaler.apply(parts[:, self.kept])))


def fit_classic(history: History, run: Run) -> Fit:
    names = [part.name for part in schema_parts(history.schema)]
    if len(names) > MAX_PARTS:
        raise LimitError(f"The columns become {len(names):,} numbers, and the classic recipe takes {MAX_PARTS:,}.")
    parts = digits(history.schema.columns, history.values.cells)
    order = np.random.default_rng(run.options.seed).permutation(len(parts))
    normal, frauds = order[~history.frauds[order]], order[history.frauds[order]]

    def outside(fold: int, rows: Ints) -> Ints:
        others: Ints = rows[history.folds[rows] != fold]
        return others

    # The first fold is left for the report, so neither the search nor the selection before it sees that fold.
    chosen = _select(parts, outside(0, normal))
    usual, odd = (chosen.rows(parts[rows[:_SEARCH_ROWS]]) for rows in (chosen.tame, outside(0, frauds)))
    tuned = tune(usual, odd, run)

    def fit(rows: Ints) -> tuple[_Selection, Boundary, float]:
        chosen = _select(parts, rows)
        return chosen, *tuned.fit(chosen.rows(parts[chosen.tame[:_SVM_ROWS]]))

    held_out, folds = np.zeros(len(parts)), splits(history.folds)
    for done, (_, held) in enumerate(folds):
        run.progress(Progress("fitting", done, len(folds) + 1))
        chosen, boundary, edge = fit(outside(history.folds[held[0]], normal))
        held_out[held] = boundary.distance(chosen.rows(parts[held])) - edge
    chosen, boundary, edge = fit(normal)
    kept, shares = chosen.kept, chosen.shares
    usual = np.quantile(_filled(parts[chosen.tame][:, kept]), [0.005, 0.995], axis=0, method="nearest")
    ranked = ", ".join(f"{names[i]} {share:.1%}" for i, share in zip(kept, shares, strict=True))
    notes = [
        f"The columns become {len(names)} numbers, of which {len(names) - chosen.varied} are nearly constant.",
        f"Left out for a wild value: {len(normal) - len(chosen.tame):,} rows.",
        f"Kept by PCA contribution ({len(kept)} numbers, {shares.sum():.1%}): {ranked}.",
    ]
    screen = Classic(history.schema, kept, chosen.scaler, usual, boundary, edge)
    settings = {"sigma": tuned.sigma, "nu": tuned.nu, "features": len(kept), "vectors": len(boundary.vectors)}
    return Fit(screen, held_out, dict(settings), notes, tuned.trials)


def _select(parts: Doubles, rows: Ints) -> _Selection:
    parts = parts[rows]
    varied = np.flatnonzero([_varies(column) for column in parts.T])
    if not len(varied):
        raise InputError("Every column is nearly constant, so the classic recipe has nothing to learn from.")
    parts = _filled(parts[:, varied])
    farthest = np.abs(scaling.standard(parts).apply(parts)).max(axis=1)
    tame = farthest <= max(_WILD, np.quantile(farthest, 1 - _MAX_WILD))
    kept, shares = _by_contribution(parts[tame])
    return _Selection(len(varied), varied[kept], shares, scaling.standard(parts[tame][:, kept]), rows[tame])


def tune(normal: Doubles, frauds: Doubles, run: Run) -> Tuned:
    """Search for the best α·Sp + β·Acc, on a third of the normal rows and as much weight of abnormal ones."""
    generator = np.random.default_rng(run.options.seed)
    held, train = np.split(generator.permutation(normal), [len(normal) // 3])
    metric = whitening(train, _SHRINKAGE)
    abnormal = frauds if len(frauds) >= _MIN_FRAUDS else _generated(train, held, metric, generator)
    distances = distances_among(train, metric)

    def fitness(point: Doubles) -> Fitness:
        sigma, nu = _parameters(point)
        boundary, edge = one_class(train, metric, distances, _gamma(sigma, train.shape[1]), nu)
        accepted, specificity = np.mean(boundary.distance(held) <= edge), np.mean(boundary.distance(abnormal) > edge)
        return Fitness(float(_ALPHA * specificity + _BETA * (accepted + specificity) / 2), len(boundary.vectors))

    tried = search(fitness, 2, run.preferring("ga-binary"))
    trials = tuple(
        Trial("rbf", dict(zip(("sigma", "nu"), _parameters(point), strict=True)), fit.score, fit.support_vectors)
        for point, fit in tried
    )
    return Tuned(*_parameters(max(tried, key=lambda trial: trial[1].merit)[0]), trials)


def _parameters(point: Doubles) -> tuple[float, float]:
    """The 256 values of each gene, inside the open intervals (0, 1) and (0, 0.1)."""
    sigma, nu = ((255 * point + 1) / 257).tolist()
    return sigma, _MAX_NU * nu


def _gamma(sigma: float, features: int) -> float:
    return 1 / (sigma**2 * 2 * features)


def _generated(train: Doubles, held: Doubles, metric: Doubles, generator: np.random.Generator) -> Doubles:
    """Abnormal rows for want of known ones: cells swapped between rows, and uniform draws from a wider box.

    Those that land among the normal rows are left out, or else the best fitness would come from rejecting everything.
    """
    low, high = train.min(axis=0), train.max(axis=0)
    margin = (high - low) / 4
    rows = np.vstack([generator.permuted(train, axis=0), generator.uniform(low - margin, high + margin, train.shape)])
    made, real = (squared_distances(some @ metric, train @ metric).min(axis=1) for some in (rows, held))
    return np.asarray(rows[made >= min(np.quantile(real, 0.95), made.max())])


def _varies(column: Doubles) -> bool:
    counts = np.unique(column[~np.isnan(column)], return_counts=True)[1]
    return len(counts) > 1 and counts.max() < _NEAR_CONSTANT * counts.sum()


def _filled(parts: Doubles) -> Doubles:
    empty = np.isnan(parts)
    return np.where(empty, np.nansum(parts, axis=0) / np.maximum((~empty).sum(axis=0), 1), parts)


def _by_contribution(parts: Doubles) -> tuple[Ints, Doubles]:
    """The features that hold 95% of the contribution, best first, and the share of each.

    A feature's contribution is the size of its loading on each component, weighted by that component's variance.
    """
    scaled = scaling.unit_range(parts).apply(parts)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(scaled, rowvar=False)))
    contributions = np.abs(axes) @ np.maximum(variances, 0)
    order = np.argsort(-contributions, kind="stable")
    shares = contributions[order] / max(contributions.sum(), 1e-300)
    count = int(np.searchsorted(np.cumsum(shares), _KEPT_CONTRIBUTION)) + 1
    return order[:count], shares[:count]
