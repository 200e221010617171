"""Stratified folds that keep groups together."""

import numpy as np

from kernelgate_core.arrays import Flags, Ints

FOLDS = 5
NEVER_VALIDATED = -1


def assign_folds(labels: Ints, groups: Ints, seed: int) -> Ints:
    """Each row's fold, such that every class is still there when any two folds are left out.

    To that end a class with fewer than three groups has one of them `NEVER_VALIDATED`.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    members = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(members, (groups, labels), 1)
    shares = members / np.maximum(members.sum(axis=0), 1)

    # The weightiest groups go first, each to the fold that has least of its classes. Unlike
    # scikit-learn's StratifiedGroupKFold, this takes a second for 200,000 groups.
    order = np.random.default_rng(seed).permutation(len(shares))
    order = order[np.argsort(-shares[order].max(axis=1), kind="stable")]
    filled, fold_of = np.zeros((FOLDS, shares.shape[1])), np.empty(len(shares), np.int64)
    for group in order:
        fold_of[group] = (filled @ (shares[group] + 1e-9)).argmin()
        filled[fold_of[group]] += shares[group]

    for of_class in members.T:
        folds = set(fold_of[of_class > 0].tolist())
        if len(folds) < 3 and NEVER_VALIDATED not in folds:
            fold_of[of_class.argmax()] = NEVER_VALIDATED
    return fold_of[groups]


def reported_fold(folds: Ints) -> int:
    """The fold that no choice may see, so that the figures on it are honest."""
    return int(folds[folds >= 0].min())


def training_rows(folds: Ints) -> Flags:
    """(folds, rows): the rows that train when each fold is left out."""
    training: Flags = folds != np.unique(folds[folds >= 0])[:, None]
    return training


def splits(folds: Ints) -> list[tuple[Ints, Ints]]:
    """The training rows and the validation rows of each fold."""
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds[folds >= 0])]


def sample_rows(strata: Ints, limit: int, seed: int) -> Ints:
    """At most about `limit` rows, in order, cutting the largest strata first so that rare ones stay whole."""
    order = np.random.default_rng(seed).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    rank = np.arange(len(order)) - np.searchsorted(strata[order], strata[order])
    return np.sort(order[np.argsort(rank, kind="stable")[:limit]])


def sample_folds(labels: Ints, folds: Ints, limit: int, seed: int) -> Ints:
    """At most so many rows, spread evenly over classes and folds."""
    return sample_rows(labels * (FOLDS + 1) + folds + 1, limit, seed)
