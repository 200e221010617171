"""The published comparison of PGM-OCSVM with Parzen windows and SVDD on four UCI tables, and the default recipe.

Each run trains on 90% of the target class and tests on every other row. No method sees an abnormal row in training.
"""

import io
from collections.abc import Callable

import numpy as np
import polars as pl
import rich
from rich.table import Table
from scipy.spatial.distance import cdist, pdist
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM

from benchmarks.harness import DATA
from kernelgate_core.arrays import Doubles, Flags
from kernelgate_core.run import Options, Run
from kernelgate_core.svm import scaling
from kernelgate_core.toll import fitting
from kernelgate_core.toll.fitting.classic import tune

RUNS = 10
_REJECTED = 0.05  # of the training rows, by Parzen and SVDD; the publication does not give its setting
# The target class, and the published Acc / Sp of Parzen, SVDD and PGM-OCSVM.
_SETS = {
    "iris": ("Iris-setosa", ("94.7 / 94.9", "95.8 / 97.8", "93.2 / 98.8")),
    "pima": ("0", ("71.0 / 68.7", "68.7 / 63.5", "69.8 / 67.5")),
    "glass": ("1", ("74.4 / 69.4", "78.1 / 75.7", "73.5 / 76.8")),
    "vehicle": ("van", ("83.3 / 78.9", "81.1 / 76.1", "76.4 / 80.1")),
}

Method = Callable[[Doubles, Doubles, int], tuple[Doubles, Flags]]
"""From training rows, test rows and a seed to the test rows' scores and which of them are rejected."""


def parzen(train: Doubles, test: Doubles, seed: int) -> tuple[Doubles, Flags]:
    """The width with the best leave-one-out likelihood."""
    train, test = _standardised(train, test)
    among = cdist(train, train, "sqeuclidean") + np.diag(np.full(len(train), np.inf))
    gamma = max(
        np.geomspace(0.01, 30, 40), key=lambda g: logsumexp(-g * among, axis=1).mean() + train.shape[1] / 2 * np.log(g)
    )
    scores = -logsumexp(-gamma * cdist(test, train, "sqeuclidean"), axis=1)
    return scores, scores > np.quantile(-logsumexp(-gamma * among, axis=1), 1 - _REJECTED)


def svdd(train: Doubles, test: Doubles, seed: int) -> tuple[Doubles, Flags]:
    """With a Gaussian kernel, SVDD's sphere is the one-class SVM's boundary. Its width is the median distance."""
    train, test = _standardised(train, test)
    svm = OneClassSVM(nu=_REJECTED, gamma=1 / np.median(pdist(train, "sqeuclidean"))).fit(train)
    return -svm.decision_function(test), svm.predict(test) < 0


def pgm_ocsvm(train: Doubles, test: Doubles, seed: int) -> tuple[Doubles, Flags]:
    """As published for these tables: no PCA, and the SVM's own boundary."""
    train, test = _standardised(train, test)
    boundary, edge = tune(train, train[:0], Run(Options(seed=seed))).fit(train)
    scores = boundary.distance(test)
    return scores, scores > edge


def default_recipe(train: Doubles, test: Doubles, seed: int) -> tuple[Doubles, Flags]:
    file = io.BytesIO()
    pl.DataFrame(train).write_parquet(file)
    model = fitting.train({"table.parquet": file.getvalue()}, Run(Options(seed=seed))).model
    scores = model.score(model.encode({column.name: column.to_numpy() for column in pl.DataFrame(test)}).rows)
    return scores, model.rank(scores)[1]


_METHODS: dict[str, Method] = {"Parzen": parzen, "SVDD": svdd, "PGM-OCSVM": pgm_ocsvm, "default": default_recipe}


def _standardised(train: Doubles, test: Doubles) -> tuple[Doubles, Doubles]:
    scaler = scaling.standard(train)
    return (train - scaler.offset) * scaler.factor, (test - scaler.offset) * scaler.factor


def _figures(method: Method, rows: Doubles, normal: Flags, seed: int) -> list[float]:
    train = np.random.default_rng(seed).permutation(np.flatnonzero(normal))[: round(0.9 * normal.sum())]
    abnormal = ~np.delete(normal, train)
    scores, rejected = method(rows[train], np.delete(rows, train, axis=0), seed)
    accuracy, accepted = np.mean(rejected == abnormal), 1 - rejected[~abnormal].mean()
    return [accuracy, rejected[abnormal].mean(), accepted, roc_auc_score(abnormal, scores)]


def main() -> None:
    table = Table("set", "method", "published Acc / Sp", "Acc", "Sp", "normal accepted", "AUC")
    for name, (target, published) in _SETS.items():
        frame = pl.read_csv(DATA / "uci" / f"{name}.csv", infer_schema=False)
        rows, normal = frame.drop("class").cast(pl.Float64).to_numpy(), (frame["class"] == target).to_numpy()
        for (label, method), paper in zip(_METHODS.items(), (*published, ""), strict=True):
            *shares, auc = np.mean([_figures(method, rows, normal, seed) for seed in range(RUNS)], axis=0)
            table.add_row(name, label, paper, *(f"{100 * share:.1f}" for share in shares), f"{auc:.3f}")
    rich.print(table)


if __name__ == "__main__":
    main()
