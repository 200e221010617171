"""Real labelled tables, cut to the few hundred training rows that users have."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.model_selection import train_test_split

from benchmarks.harness import DATA
from kernelgate_core.arrays import Floats, Ints
from kernelgate_core.svm.fitting.folds import sample_rows
from kernelgate_core.svm.scaling import standard

_UCI = ("glass", "pima", "vehicle")
_PACKAGED = {"wine": load_wine, "breast-cancer": load_breast_cancer, "digits": load_digits}
_ADBENCH = ("cardio", "fault", "ionosphere", "letter", "waveform", "wilt")
NAMES = (*_UCI, *_PACKAGED, *_ADBENCH)


@dataclass(frozen=True)
class Split:
    """Rows standardized by the training part."""

    rows: Floats
    labels: Ints
    test_rows: Floats
    test_labels: Ints


@cache
def table(name: str) -> tuple[Floats, Ints]:
    if name in _PACKAGED:
        rows, labels = _PACKAGED[name](return_X_y=True)
    elif name in _UCI:
        cells = pl.read_csv(DATA / "uci" / f"{name}.csv", infer_schema_length=None)
        rows, labels = cells.drop("class").to_numpy(), cells["class"].to_numpy()
    else:  # an anomaly set's labelled half, as two classes
        rows = np.loadtxt(DATA / "anomaly" / name / "test.csv", delimiter=",", skiprows=1)
        labels = np.loadtxt(DATA / "anomaly" / name / "truth.csv", skiprows=1)
    return rows.astype(np.float32), np.unique(labels, return_inverse=True)[1]


def split(name: str, seed: int, most_rows: int = 200) -> Split:
    """At most two thirds of the table train, and at most 600 of the other rows test."""
    rows, labels = table(name)
    size = min(most_rows, len(rows) * 2 // 3)
    train, test = train_test_split(np.arange(len(rows)), train_size=size, stratify=labels, random_state=seed)
    test = test[sample_rows(labels[test], 600, seed)]
    scaled = standard(rows[train]).apply(rows).astype(np.float32)
    return Split(scaled[train], labels[train], scaled[test], labels[test])
