"""The layout in which libsvm, and so scikit-learn, holds a fitted classifier."""

from itertools import combinations

import numpy as np

from kernelgate_core.arrays import Doubles, Ints


def pair_weights(dual_coef: Doubles, intercepts: Doubles, class_vectors: Ints) -> tuple[Doubles, Doubles]:
    """Weights (vectors, pairs) and intercepts of machines that are positive for their earlier class.

    The arguments are scikit-learn's `dual_coef_`, `intercept_` and `n_support_`.
    """
    if len(class_vectors) == 2:  # scikit-learn flips the signs of a two-class model
        return -dual_coef.T, -intercepts
    ends = np.cumsum(class_vectors)
    of_class = [slice(end - count, end) for count, end in zip(class_vectors, ends, strict=True)]
    weights = np.zeros((ends[-1], len(intercepts)))
    for machine, (i, j) in enumerate(combinations(range(len(class_vectors)), 2)):
        weights[of_class[i], machine] = dual_coef[j - 1, of_class[i]]
        weights[of_class[j], machine] = dual_coef[i, of_class[j]]
    return weights, intercepts
