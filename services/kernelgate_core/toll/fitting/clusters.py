"""Fitting the clusters that the default recipe sets beside its SVM."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from kernelgate_core.arrays import Doubles
from kernelgate_core.toll.clusters import Clusters

_MAX_CLUSTERS = 8
_FUZZ = 0.003  # added to each cluster's variances

# A mixture that has not converged is still a density, and held-out records judge it like any other.
warnings.filterwarnings("ignore", "Best performing initialization did not converge", ConvergenceWarning)


def fit_clusters(rows: Doubles, count: int, seed: int) -> Clusters:
    """The settings suit `count` rows. It is the same for every fold's fit, so that their distances are comparable."""
    features = rows.shape[1]
    clusters = int(np.clip(count // (5 * features + 20), 1, _MAX_CLUSTERS))
    fuzz = _FUZZ + min(1, (features / count) ** 2)
    mixture = GaussianMixture(clusters, reg_covar=fuzz, max_iter=25, init_params="k-means++", random_state=seed % 2**32)
    whitenings = mixture.fit(rows).precisions_cholesky_
    log_determinants = np.log(whitenings.diagonal(axis1=1, axis2=2)).sum(axis=1)
    return Clusters(mixture.means_, whitenings, np.log(mixture.weights_) + log_determinants)
