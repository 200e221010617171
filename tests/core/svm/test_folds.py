from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kernelgate_core.svm.fitting.folds import FOLDS, NEVER_VALIDATED, assign_folds, sample_rows, splits


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=60), st.integers(0, 9))
def test_groups_stay_whole_and_every_class_survives_the_loss_of_two_folds(examples, seed):
    labels, groups = np.array(examples).T
    labels = np.unique(labels, return_inverse=True)[1]
    folds = assign_folds(labels, groups, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    for left_out in combinations(range(FOLDS), 2):
        assert set(labels[~np.isin(folds, left_out)]) == set(labels)


def test_each_fold_has_its_share_of_a_rare_class():
    labels = np.repeat([0, 1, 2], [490, 10, 103])
    folds = assign_folds(labels, np.arange(len(labels)), 0)
    for label in range(3):
        assert np.ptp(np.bincount(folds[labels == label], minlength=FOLDS)) <= 1


def test_the_seed_fixes_the_folds():
    labels, groups = np.arange(60) % 2, np.arange(60)
    assert np.array_equal(assign_folds(labels, groups, 0), assign_folds(labels, groups, 0))
    assert not np.array_equal(assign_folds(labels, groups, 0), assign_folds(labels, groups, 1))


def test_a_row_that_is_never_validated_always_trains():
    found = [(train.tolist(), held.tolist()) for train, held in splits(np.array([0, NEVER_VALIDATED, 3]))]
    assert found == [([1, 2], [0]), ([0, 1], [2])]


def test_a_sample_keeps_rare_strata_whole():
    strata = np.repeat([0, 1, 2], [1000, 7, 500])
    sample = sample_rows(strata, 107, 0)
    assert np.bincount(strata[sample]).tolist() == [50, 7, 50]
    assert (np.diff(sample) > 0).all()
