"""Each solver against scikit-learn's own answer to the same problem."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC, LinearSVC, OneClassSVM

from kernelgate_core.svm.decision import vote
from kernelgate_core.svm.fitting.folds import assign_folds, splits
from kernelgate_core.svm.fitting.primal import PrimalSolver
from kernelgate_core.svm.fitting.smo import solve_fits
from kernelgate_core.svm.fitting.solver import solve, solve_one_class
from kernelgate_core.svm.fitting.validation import CrossValidation
from kernelgate_core.svm.kernels import Kernel


def uneven_classes(classes, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(classes), 10 + 15 * np.arange(classes)))
    return rng.normal(size=(len(labels), 4)) + 1.5 * np.eye(4)[labels], labels


@settings(max_examples=25)
@given(
    st.sampled_from([Kernel("rbf", 0.1), Kernel("rbf", 2.0), Kernel("poly", 0.2, coef0=1.0), Kernel("linear", 0.3)]),
    st.sampled_from([1.0, 10.0]),
    st.sampled_from(["pairs", "tree"]),
    st.integers(2, 4),
    st.integers(0, 99),
)
def test_held_out_margins_are_libsvms(kernel, cost, layout, classes, seed):
    rows, labels = uneven_classes(classes, seed)
    gram, folds = kernel.gram(rows.astype(np.float32)), assign_folds(labels, np.arange(len(labels)), seed)
    margins, vectors = CrossValidation(labels, folds, layout).margins(gram, cost)
    counts = []
    for train, held in splits(folds):
        weights, intercepts = solve(gram[np.ix_(train, train)], labels[train], cost, layout)
        np.testing.assert_allclose(margins[held], gram[np.ix_(held, train)] @ weights + intercepts, 0.02, 0.03)
        counts.append(weights.any(axis=1).sum())
    assert vectors == pytest.approx(np.mean(counts), abs=1)


def test_the_ranking_score_is_the_roc_auc_of_the_held_out_rows():
    rows, labels = uneven_classes(2)
    folds, margins = np.arange(len(labels)) % 5 - 1, rows[:, :1].round()
    theirs = roc_auc_score(labels[folds >= 0] == 0, margins[folds >= 0])
    assert CrossValidation(labels, folds).ranking(margins) == pytest.approx(theirs)


def test_pairs_are_scikit_learns_balanced_classifier():
    rows, labels = uneven_classes(4)
    gram = Kernel("rbf", 0.2).gram(rows)
    weights, intercepts = solve(gram, labels, 3.0)
    theirs = SVC(C=3, gamma=0.2, class_weight="balanced", decision_function_shape="ovo").fit(rows, labels)
    np.testing.assert_allclose(gram @ weights + intercepts, theirs.decision_function(rows), atol=5e-3)


def test_a_tree_splits_one_class_off_at_a_time():
    rows, labels = uneven_classes(3)
    gram = Kernel("rbf", 2.0).gram(rows)
    weights, intercepts = solve(gram, labels, 100.0, "tree")
    assert not weights[labels == 0, 1].any()
    assert np.array_equal(vote(gram @ weights + intercepts, "tree", 3), labels)


def test_one_class():
    rows, _ = uneven_classes(3)
    gram = Kernel("rbf", 0.2).gram(rows)
    weights, intercept = solve_one_class(gram, 0.3)
    theirs = OneClassSVM(nu=0.3, gamma=0.2).fit(rows).decision_function(rows)
    np.testing.assert_allclose(gram @ weights[:, 0] + intercept, theirs, atol=5e-3)


def test_the_iteration_cap_ends_a_fit_with_feasible_weights():
    rows, labels = uneven_classes(2)
    gram, bounds = Kernel("rbf", 0.1).gram(rows.astype(np.float32)), np.where(labels, 1e6, -1e6)[None]
    weights, _ = solve_fits(gram, np.arange(len(rows)), bounds, 3)
    assert 2 <= np.count_nonzero(weights) <= 6
    assert (weights * bounds >= 0).all()
    assert weights.sum() == pytest.approx(0, abs=1e-9)


def test_the_primal_solver_is_liblinears_whatever_it_fitted_before():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(5000, 12)).astype(np.float32)
    signs = np.sign(features[:, :3].sum(axis=1) + rng.normal(0, 0.5, 5000))
    solver = PrimalSolver(features, np.arange(5000))
    for costs in (rng.random(5000), 5.0 * (np.arange(5000) % 5 > 0), np.full(5000, 0.01)):
        theirs = LinearSVC(C=0.5, dual=False, fit_intercept=False, tol=1e-8).fit(features, signs, costs)
        np.testing.assert_allclose(solver.fit(signs * costs), theirs.coef_[0], atol=2e-3)
