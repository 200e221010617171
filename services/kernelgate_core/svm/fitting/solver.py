"""libsvm, through scikit-learn, on kernel matrices that are already computed."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, OneClassSVM

from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.svm.decision import Layout, machine_count
from kernelgate_core.svm.fitting.contests import contests

_CACHE_MB = 64  # libsvm's cache only repeats the matrix that it is given

# A fit that reaches its cap is still a classifier, and validation judges it like any other.
warnings.filterwarnings("ignore", "Solver terminated early", ConvergenceWarning)


def iteration_cap(rows: int) -> int:
    return 10_000 + 50 * rows


def solve(gram: Reals, labels: Ints, cost: float, layout: Layout = "pairs") -> tuple[Doubles, Doubles]:
    """Weights (rows, machines) and intercepts, with every class counting equally. No class may be absent."""
    machines = machine_count(layout, int(labels.max()) + 1)
    weights, intercepts = np.zeros((len(labels), machines)), np.zeros(machines)
    for machine, (rows, (stakes,)) in enumerate(contests(labels, np.ones((1, len(labels)), bool), layout)):
        svm = SVC(C=cost, kernel="precomputed", max_iter=iteration_cap(len(rows)), cache_size=_CACHE_MB, random_state=0)
        svm.fit(_among(gram, rows), stakes > 0, sample_weight=np.abs(stakes))
        weights[rows[svm.support_], machine], intercepts[machine] = svm.dual_coef_[0], svm.intercept_[0]
    return weights, intercepts


def solve_one_class(gram: Reals, nu: float) -> tuple[Doubles, Doubles]:
    """Weights (rows, 1) and the intercept of a machine whose margin is positive for usual rows."""
    svm = OneClassSVM(nu=nu, kernel="precomputed", max_iter=iteration_cap(len(gram))).fit(gram)
    weights = np.zeros((len(gram), 1))
    weights[svm.support_] = svm.dual_coef_.T
    return weights, svm.intercept_


def _among(gram: Reals, rows: Ints) -> Doubles:
    """Part of a kernel matrix, in the precision that libsvm takes, with no second copy on the way."""
    part = np.empty((len(rows), len(rows)))
    for line, row in zip(part, rows, strict=True):
        line[:] = gram[row][rows]
    return part
