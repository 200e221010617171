"""Fitting PGM-OCSVM: clean the rows, rank the features by PCA contribution, and search σ and ν."""

from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Doubles, Flags, Ints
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


def fit_classic(history: History, run: Run) -> Fit:
    names = [part.name for part in schema_parts(history.schema)]
    if len(names) > MAX_PARTS:
        raise LimitError(f"The columns become {len(names):,} numbers, and the classic recipe takes {MAX_PARTS:,}.")
    parts, frauds = digits(history.schema.columns, history.values.cells), history.frauds
    varied = np.flatnonzero([_varies(column) for column in parts[~frauds].T])
    if not len(varied):
        raise InputError("Every column is nearly constant, so the classic recipe has nothing to learn from.")
    parts = np.where(np.isnan(parts[:, varied]), np.nanmean(parts[~frauds][:, varied], axis=0), parts[:, varied])
    tame = ~frauds & ~_wild(parts, ~frauds)
    kept, shares = _by_contribution(parts[tame])
    parts = parts[:, kept]
    scaler = scaling.standard(parts[tame])
    rows = np.asarray(scaler.apply(parts), np.float64)

    order = np.random.default_rng(run.options.seed).permutation(len(rows))

    def sample(among: Flags, limit: int) -> Doubles:
        return rows[order[among[order]][:limit]]

    searched = history.folds > 0  # the first fold is left for the report
    tuned = tune(sample(tame & searched, _SEARCH_ROWS), sample(frauds & searched, _SEARCH_ROWS), run)
    run.progress(Progress("fitting"))
    held_out = np.zeros(len(rows))
    for _, held in splits(history.folds):
        boundary, edge = tuned.fit(sample(tame & (history.folds != history.folds[held[0]]), _SVM_ROWS))
        held_out[held] = boundary.distance(rows[held]) - edge
    boundary, edge = tuned.fit(sample(tame, _SVM_ROWS))
    usual = np.quantile(parts[tame], [0.005, 0.995], axis=0, method="nearest")
    ranked = ", ".join(f"{names[varied[i]]} {share:.1%}" for i, share in zip(kept, shares, strict=True))
    notes = [
        f"The columns become {len(names)} numbers, of which {len(names) - len(varied)} are nearly constant.",
        f"Left out for a wild value: {(~frauds & ~tame).sum():,} rows.",
        f"Kept by PCA contribution ({len(kept)} numbers, {shares.sum():.1%}): {ranked}.",
    ]
    screen = Classic(history.schema, varied[kept], scaler, usual, boundary, edge)
    settings = {"sigma": tuned.sigma, "nu": tuned.nu, "features": len(kept), "vectors": len(boundary.vectors)}
    return Fit(screen, held_out, dict(settings), notes, tuned.trials)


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


def _wild(parts: Doubles, normal: Flags) -> Flags:
    farthest = np.abs(scaling.standard(parts[normal]).apply(parts)).max(axis=1)
    wild: Flags = farthest > max(_WILD, np.quantile(farthest[normal], 1 - _MAX_WILD))
    return wild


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
