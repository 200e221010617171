"""Choosing the kernel, C and gamma by cross-validation, on distances that are computed once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.report import Trial
from kernelgate_core.run import Run
from kernelgate_core.search.loop import Fitness, search
from kernelgate_core.svm.decision import Layout
from kernelgate_core.svm.fitting.folds import sample_folds
from kernelgate_core.svm.fitting.validation import CrossValidation, held_out_recall
from kernelgate_core.svm.kernels import Kernel, KernelName, kernel_names, own_pairwise

SEARCH_ROWS = 3000
# A score is mostly ROC AUC, and the rest mean recall: calibration moves each boundary afterwards, and on
# few rows the order of the margins is steadier than their signs.
_RANKING_SHARE = 0.8

# Powers of ten. Gamma is relative to 1 over the mean squared distance (RBF) or the mean squared norm.
_COST_RANGE = (-0.5, 3.0)
_GAMMA_RANGES: dict[KernelName, tuple[float, float]] = {"poly": (-1.5, 1.0), "sigmoid": (-2.0, 0.5)}
_WIDEST_RBF = -1.5
_NEIGHBOUR = 10


@dataclass(frozen=True)
class Candidate:
    kernel: Kernel
    cost: float


class Objective:
    """The cross-validated score of one kernel's candidates on one set of rows."""

    def __init__(
        self,
        name: KernelName,
        rows: Reals,
        labels: Ints,
        folds: Ints,
        layout: Layout = "pairs",
        ranking_share: float = _RANKING_SHARE,
    ) -> None:
        self._name, self._labels, self._layout, self._folds = name, labels, layout, folds
        self._ranking_share = ranking_share
        self._base, self._validation = own_pairwise(name, rows), CrossValidation(labels, folds, layout)
        self._unit = 1 / (float(self._base.mean() if name == "rbf" else self._base.diagonal().mean()) or 1)
        gammas = (_WIDEST_RBF, _narrowest_rbf(self._base, self._unit)) if name == "rbf" else _GAMMA_RANGES.get(name)
        self.ranges = np.array([_COST_RANGE, gammas] if gammas else [_COST_RANGE])
        self.dimensions = len(self.ranges)

    def candidate(self, point: Doubles) -> Candidate:
        """What a point of the unit cube stands for."""
        cost, *gamma = (10 ** (self.ranges[:, 0] + point * np.ptp(self.ranges, axis=1))).tolist()
        coef0 = 1.0 if self._name == "poly" else 0.0
        return Candidate(Kernel(self._name, self._unit * (gamma[0] if gamma else 1), coef0=coef0), cost)

    def __call__(self, point: Doubles) -> Fitness:
        candidate = self.candidate(point)
        margins, vectors = self._validation.margins(candidate.kernel.apply(self._base), candidate.cost)
        recall = held_out_recall(margins, self._labels, self._folds, self._layout)
        return Fitness(recall + self._ranking_share * (self._validation.ranking(margins) - recall), vectors)


def _narrowest_rbf(distances: Reals, unit: float) -> float:
    """The top of gamma's range, where a usual row hardly reaches its tenth neighbour: high for finely grained data."""
    rank = min(_NEIGHBOUR, len(distances) - 1)
    reach = np.median(np.partition(distances[:: len(distances) // 256 + 1], rank)[:, rank])
    return float(np.log10(2 / np.clip(unit * reach, 2e-3, 0.5)))


def tune(
    rows: Reals, labels: Ints, folds: Ints, run: Run, layout: Layout = "pairs"
) -> tuple[Candidate, tuple[Trial, ...]]:
    """The best candidate for scaled rows, and all that were tried. With no fold to validate on, a usual one."""
    sample = sample_folds(labels, folds, SEARCH_ROWS, run.options.seed)
    rows, labels, folds = rows[sample], labels[sample], folds[sample]
    tried: list[tuple[Candidate, Fitness]] = []
    for name in kernel_names(run.options.kernel):
        objective = Objective(name, rows, labels, folds, layout)
        if len(np.unique(labels[folds >= 0])) < 2:
            return objective.candidate(np.full(objective.dimensions, 0.5)), ()
        tried += [(objective.candidate(p), fit) for p, fit in search(objective, objective.dimensions, run)]
    return best_of(tried)


def best_of(tried: Sequence[tuple[Candidate, Fitness]]) -> tuple[Candidate, tuple[Trial, ...]]:
    """The winner of a search, and each of its trials for the report."""
    trials = tuple(
        Trial(c.kernel.name, {"C": c.cost, "gamma": c.kernel.gamma}, fit.score, fit.support_vectors) for c, fit in tried
    )
    return max(tried, key=lambda pair: pair[1].merit)[0], trials
