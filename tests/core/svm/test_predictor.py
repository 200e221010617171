"""The matrix-product predictor gives scikit-learn's answers."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, NuSVC, OneClassSVM

from kernelgate_core.svm.classifier import Classifier
from kernelgate_core.svm.kernels import KERNELS, Kernel
from kernelgate_core.svm.libsvm import pair_weights
from kernelgate_core.svm.machine import kernel_machine
from kernelgate_core.svm.scaling import Scaler

every_kernel = pytest.mark.parametrize("name", KERNELS)
close = {"rtol": 1e-4, "atol": 1e-4}


@st.composite
def problems(draw, classes):
    """Overlapping synthetic classes at some scale and distance from 0, new rows, and the settings of a kernel."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    features, scale = draw(st.sampled_from([1, 3, 20, 200])), draw(st.sampled_from([1e-3, 1.0, 1e3]))
    labels = np.arange(80) % draw(classes)
    rows = scale * (rng.normal(size=(80, features)) + rng.normal(size=(6, features))[labels] + draw(st.integers(0, 3)))
    options = {
        "gamma": draw(st.sampled_from([0.03, 0.3, 3.0])) / features / scale**2,
        "degree": draw(st.integers(1, 4)),
        "coef0": draw(st.sampled_from([-1.0, 0.0, 1.0])),
        "max_iter": 2000,
    }
    return rows[:60], labels[:60], rows[60:], options


def machine_of(svm, weights, intercepts):
    kernel = Kernel(svm.kernel, 1.0 if svm.kernel == "linear" else svm.gamma, svm.degree, svm.coef0)
    return kernel_machine(kernel, svm.support_vectors_, weights, intercepts)


def classifier_of(svm):
    machine = machine_of(svm, *pair_weights(svm.dual_coef_, svm.intercept_, svm.n_support_))
    unscaled = Scaler(np.zeros(machine.features), np.ones(machine.features))
    return Classifier(tuple(map(str, svm.classes_)), unscaled, machine, None)


def assert_alike_in_any_batch(machine, rows):
    together = machine.decide(rows)
    for size in (1, 2, 3, 7):
        apart = [machine.decide(rows[start : start + size]) for start in range(0, len(rows), size)]
        np.testing.assert_allclose(np.vstack(apart), together, **close)
    np.testing.assert_allclose(machine.decide(rows[::-1])[::-1], together, **close)


@every_kernel
@pytest.mark.filterwarnings("ignore:Solver terminated early")
@pytest.mark.parametrize("classes", [st.just(2), st.integers(3, 6)], ids=["two-class", "multi-class"])
@settings(max_examples=30)
@given(data=st.data(), cost=st.sampled_from([0.1, 1.0, 1000.0]))
def test_classifiers(name, classes, data, cost):
    rows, labels, new, options = data.draw(problems(classes))
    svm = SVC(kernel=name, C=cost, decision_function_shape="ovo", **options).fit(rows, labels)
    ours, theirs = classifier_of(svm), svm.decision_function(new)
    theirs = -theirs[:, None] if theirs.ndim == 1 else theirs
    np.testing.assert_allclose(ours.margins(new), theirs, **close)
    clear = (np.abs(theirs) > 1e-4).all(axis=1)
    assert np.array_equal(ours.score(new).winners[clear], svm.predict(new)[clear])
    assert_alike_in_any_batch(ours.machine, new)


@every_kernel
@pytest.mark.filterwarnings("ignore:Solver terminated early")
@settings(max_examples=30)
@given(problem=problems(st.just(1)), nu=st.sampled_from([0.05, 0.5]))
def test_one_class_models(name, problem, nu):
    rows, _, new, options = problem
    svm = OneClassSVM(kernel=name, nu=nu, **options).fit(rows)
    machine = machine_of(svm, svm.dual_coef_.T, svm.intercept_)
    np.testing.assert_allclose(machine.decide(new)[:, 0], svm.decision_function(new), **close)
    assert_alike_in_any_batch(machine, new)


@pytest.mark.parametrize("count", [0, 1, 5000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_number_of_rows_far_from_the_origin(count, dtype):
    rng = np.random.default_rng(0)
    rows, new = rng.normal(1e4, 1, (150, 4)), rng.normal(1e4, 1, (5000, 4)).astype(dtype)
    svm = NuSVC(gamma=0.5, decision_function_shape="ovo").fit(rows, np.digitize(rows[:, 0], [9999.5, 10000.5]))
    ours = classifier_of(svm)
    assert ours.machine.vectors.dtype == np.float32
    assert ours.score(new[:count]).values.shape == (count, 3)
    np.testing.assert_allclose(ours.margins(new[:count]), svm.decision_function(new)[:count], **close)


@every_kernel
def test_a_wild_row_gets_finite_scores_and_leaves_its_neighbours_alone(name):
    rows = np.random.default_rng(0).normal(size=(60, 3))
    classifier = classifier_of(SVC(kernel=name, gamma=0.3).fit(rows, rows[:, 0] > 0))
    scores = classifier.score(np.vstack([rows, [1e30, -1e30, 1e30]])).values
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(scores[:-1], classifier.score(rows).values, **close)


@every_kernel
def test_kernel_matrices(name):
    rows = np.random.default_rng(0).normal(1, 1, (30, 5))
    theirs = pairwise_kernels(rows, metric=name, filter_params=True, gamma=1.0, degree=2, coef0=0.5)
    np.testing.assert_allclose(Kernel(name, 1.0, 2, 0.5).gram(rows), theirs, atol=1e-9)


def test_applying_imports_nothing_heavy():
    heavy = "{'sklearn', 'scipy', 'numba', 'cv2', 'polars'}"
    code = f"import sys, kernelgate_core.svm.classifier, kernelgate_core.svm.libsvm; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
