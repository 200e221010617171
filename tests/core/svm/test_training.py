"""`fit_classifier` on synthetic data."""

from dataclasses import replace

import numpy as np
import pytest

from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.measures import confusion_matrix, mean_recall
from kernelgate_core.run import Options, Run
from kernelgate_core.search.registry import OPTIMIZERS
from kernelgate_core.svm import scaling
from kernelgate_core.svm.fitting import landmarks, train
from kernelgate_core.svm.fitting.kernel_pca import clustered_kernel_pca
from kernelgate_core.svm.fitting.train import Examples, fit_classifier
from kernelgate_core.svm.fitting.tuning import Candidate, Objective
from kernelgate_core.svm.kernels import KERNELS, Kernel


def blobs(counts, apart=3.0, seed=0):
    labels = np.repeat(np.arange(len(counts)), counts)
    return np.random.default_rng(seed).normal(size=(len(labels), len(counts))) + apart * np.eye(len(counts))[
        labels
    ], labels


def rings(count, classes, seed=0):
    rng = np.random.default_rng(seed)
    labels, angles = np.arange(count) % classes, rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * rng.normal(labels + 1, 0.25)[:, None], labels


def fit(rows, labels, groups=None, workers=1, options=None, **parts):
    classes = tuple(f"class {k}" for k in range(np.max(labels) + 1))
    examples = Examples(rows, np.array(labels), classes, np.arange(len(rows)) if groups is None else groups)
    return fit_classifier(examples, scaling.standard(rows), Run(Options(**options or {}), workers), **parts)


def recall(fitted, rows, labels):
    return mean_recall(confusion_matrix(labels, fitted.classifier.score(rows).winners, labels.max() + 1))


def reported(fitted):
    return fitted.report(lambda i: (str(i), b"", "")).figures["mean_recall"]


@pytest.fixture
def on_landmarks(monkeypatch):
    """Call it to bring the switch to landmarks down to the size of a test."""

    def switch(count=60):
        monkeypatch.setattr(train, "EXACT_ROWS", 0)
        monkeypatch.setattr(landmarks, "_MOST_LANDMARKS", count)

    return switch


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_any_optimizer_gives_the_same_good_model_with_any_number_of_workers(optimizer):
    new = rings(600, 3, seed=1)
    alone, together = (fit(*rings(120, 3), workers=n, options={"optimizer": optimizer}) for n in (1, 3))
    assert alone.trials == together.trials
    assert np.array_equal(alone.classifier.score(new[0]).values, together.classifier.score(new[0]).values)
    assert recall(alone, *new) > 0.88


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("layout", ["pairs", "tree"])
def test_every_kernel_and_layout_learns(kernel, layout):
    fitted = fit(*blobs([30] * 3), options={"kernel": kernel}, layout=layout)
    assert fitted.settings["kernel"] == kernel
    assert recall(fitted, *blobs([200] * 3, seed=1)) > 0.88


def test_comparing_kernels_takes_the_best_and_the_smallest_of_equals():
    fitted = fit(*rings(100, 2), options={"kernel": "compare"})
    assert {trial.kernel for trial in fitted.trials} == set(KERNELS)
    best = max(fitted.trials, key=lambda trial: (trial.score, -trial.support_vectors))
    assert (best.kernel, best.parameters["C"]) == (fitted.candidate.kernel.name, fitted.candidate.cost)
    assert best.kernel in ("rbf", "poly")


def test_narrow_kernels_are_searched_only_where_rows_have_near_neighbours():
    def narrowest(features):
        rows = np.random.default_rng(0).random((1000, features))
        return 10 ** Objective("rbf", rows, np.arange(1000) % 2, np.arange(1000) % 5).ranges[1, 1]

    assert narrowest(2) > 100 > 10 > narrowest(300)


def test_two_percent_of_positives_are_found():
    fitted = fit(*blobs([735, 15], apart=2.5))
    rows, labels = blobs([500, 500], apart=2.5, seed=1)
    said = fitted.classifier.score(rows).winners
    assert min(said[labels == 1].mean(), 1 - said[labels == 0].mean()) > 0.8


@pytest.mark.parametrize(("classes", "layout"), [(2, "pairs"), (8, "pairs"), (4, "tree")])
def test_scores_are_about_as_sure_as_they_are_right(classes, layout):
    rows, labels = blobs([400] * classes, apart=2.5, seed=1)
    scores = fit(*blobs([40] * classes, apart=2.5), layout=layout).classifier.score(rows)
    np.testing.assert_allclose(scores.values.sum(axis=1), 1)
    assert scores.values.max(axis=1).mean() == pytest.approx((scores.winners == labels).mean(), abs=0.06)


def test_the_search_does_not_see_the_reported_fold():
    rows, labels = blobs([40, 40], apart=1.5)
    examples, scaler = Examples(rows, labels, ("a", "b"), np.arange(80)), scaling.standard(rows)
    first = fit_classifier(examples, scaler, Run())
    second = fit_classifier(replace(examples, rows=np.where(first.unseen[:, None], -rows, rows)), scaler, Run())
    assert first.trials == second.trials
    right = [(f.unseen_probabilities.argmax(axis=1) == labels[f.unseen]).mean() for f in (first, second)]
    assert right[0] > 0.7 > 0.4 > right[1]


def test_a_small_set_is_reported_on_every_example_and_not_flattered_by_the_search():
    reported_scores, best_scores = [], []
    for seed in range(6):
        fitted = fit(*blobs([25, 25], apart=0, seed=seed))
        report = fitted.report(lambda i: (str(i), b"", ""))
        assert report.method.startswith("Measured on 50 of 50 examples")
        assert all(mistake.truth == f"class {int(mistake.source) // 25}" for mistake in report.mistakes)
        reported_scores.append(report.figures["mean_recall"])
        best_scores.append(max(trial.score for trial in report.trials))
    assert np.mean(reported_scores) < 0.56 < np.mean(best_scores)


def test_copies_in_one_group_do_not_flatter_the_report():
    rows = np.repeat(np.random.default_rng(0).normal(size=(400, 10)), 3, axis=0)
    groups, memorizing = np.arange(1200) // 3, Candidate(Kernel("rbf", 0.5), 10.0)
    assert reported(fit(rows, groups % 2, candidate=memorizing)) > 0.9
    assert reported(fit(rows, groups % 2, groups, candidate=memorizing)) < 0.65


def test_a_spent_budget_still_gives_a_usual_model():
    fitted = fit(*blobs([30, 30]), workers=2, options={"budget_seconds": 0})
    assert len(fitted.trials) == 1
    assert fitted.report(lambda _: ("", b"", "")).method.startswith("Measured on 12 of 60")
    assert recall(fitted, *blobs([200, 200], seed=1)) > 0.9


def test_a_reduction_is_part_of_the_classifier():
    rows, labels = rings(150, 2)
    reduction = clustered_kernel_pca(scaling.standard(rows).apply(rows), 0, representatives=40)
    assert recall(fit(rows, labels, reduction=reduction), *rings(400, 2, seed=1)) > 0.9


@pytest.mark.parametrize("counts", [[2, 1], [1, 2], [2, 2], [3, 3], [1, 1, 4], [30, 1], [2] * 7])
def test_tiny_sets_train(counts):
    rows, labels = blobs(counts, apart=50)
    fitted = fit(rows, labels)
    assert recall(fitted, rows, labels) == 1
    assert 0 <= reported(fitted) <= 1


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("rows", [np.ones((24, 3)), np.repeat(np.eye(2), 12, axis=0), np.eye(24, 1) * 1e30])
def test_rows_that_say_nothing_give_finite_scores(kernel, exact, rows, on_landmarks):
    if not exact:
        on_landmarks()
    fitted = fit(rows, np.arange(24) % 2, options={"kernel": kernel})
    assert np.isfinite(fitted.classifier.score(rows + 1).values).all()
    assert reported(fitted) < 0.9


@pytest.mark.parametrize(
    ("labels", "options", "error", "message"),
    [
        ([0, 0, 0], {}, InputError, "only one class, 'class 0'"),
        ([0, 0, 2, 2], {}, InputError, "'class 1' has no usable example"),
        ([0, 1], {}, InputError, "nothing can be validated"),
        (np.arange(195) // 3, {}, LimitError, "65 classes, and the limit is 64"),
        (np.arange(72_000) % 64, {}, LimitError, "72,000 examples, and the limit for 64 classes"),
        (np.arange(20) % 2, {"kernel": "cubic"}, InputError, "no kernel 'cubic'"),
        (np.arange(20) % 2, {"optimizer": "bees"}, InputError, "no optimizer 'bees'"),
    ],
)
def test_refusals_name_their_cause(labels, options, error, message):
    with pytest.raises(error, match=message):
        fit(np.arange(len(labels), dtype=float)[:, None], labels, options=options)


@pytest.mark.parametrize(
    ("kernel", "count", "classes", "layout"),
    [
        (Kernel("rbf", 1.0), 2000, 2, "pairs"),
        (Kernel("rbf", 1.0), 2000, 3, "tree"),
        (Kernel("rbf", 1.0), 320, 4, "pairs"),  # few rows for each machine
        (Kernel("poly", 0.5, coef0=1.0), 2000, 3, "pairs"),
    ],
)
def test_landmarks_come_near_the_exact_solver(kernel, count, classes, layout, on_landmarks):
    data, new, parts = (
        rings(count, classes),
        rings(3000, classes, 1),
        {"candidate": Candidate(kernel, 10.0), "layout": layout},
    )
    exact = fit(*data, **parts)
    on_landmarks()
    near, again = fit(*data, **parts), fit(*data, workers=3, **parts)
    assert len(near.classifier.machine.vectors) <= 60
    assert recall(near, *new) > recall(exact, *new) - 0.015 > 0.85
    assert reported(near) == pytest.approx(reported(exact), abs=0.04)
    assert np.array_equal(near.margins, again.margins)


@pytest.mark.parametrize("name", KERNELS)
def test_landmarks_find_two_percent_of_positives_with_every_kernel(name, on_landmarks):
    on_landmarks()
    fitted = fit(*blobs([2940, 60], apart=2.5), candidate=Candidate(Kernel(name, 0.2), 3.0))
    assert recall(fitted, *blobs([500, 500], apart=2.5, seed=1)) > 0.93
