"""libsvm, through scikit-learn, on kernel matrices that are already computed."""

import warnings

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, OneClassSVM

from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.svm.decision import Layout
from kernelgate_core.svm.libsvm import pair_weights

# A fit that reaches its cap is still a classifier, and validation judges it like any other.
warnings.filterwarnings("ignore", "Solver terminated early", ConvergenceWarning)
warnings.filterwarnings("ignore", "The number of unique classes is greater", UserWarning)


def iteration_cap(rows: int) -> int:
    return 10_000 + 50 * rows


def solve(gram: Reals, labels: Ints, cost: float, layout: Layout = "pairs") -> tuple[Doubles, Doubles]:
    """Weights (rows, machines) and intercepts, with every class counting equally. No class may be absent."""
    counts = np.bincount(labels)
    if layout == "tree":
        weights, intercepts = np.zeros((len(labels), len(counts) - 1)), np.zeros(len(counts) - 1)
        for k in range(len(counts) - 1):
            left = np.flatnonzero(labels >= k)
            split = solve(gram[np.ix_(left, left)], (labels[left] > k).astype(np.int64), cost)
            weights[left, k : k + 1], intercepts[k : k + 1] = split
        return weights, intercepts
    balance = len(labels) / (len(counts) * counts)
    svm = SVC(C=cost, kernel="precomputed", max_iter=iteration_cap(len(labels)), random_state=0)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        svm.fit(gram, labels, sample_weight=balance[labels])
    support_weights, intercepts = pair_weights(svm.dual_coef_, svm.intercept_, svm.n_support_)
    weights = np.zeros((len(labels), len(intercepts)))
    weights[svm.support_] = support_weights
    return weights, intercepts


def solve_one_class(gram: Reals, nu: float) -> tuple[Doubles, Doubles]:
    """Weights (rows, 1) and the intercept of a machine whose margin is positive for usual rows."""
    svm = OneClassSVM(nu=nu, kernel="precomputed", max_iter=iteration_cap(len(gram))).fit(gram)
    weights = np.zeros((len(gram), 1))
    weights[svm.support_] = svm.dual_coef_.T
    return weights, svm.intercept_
