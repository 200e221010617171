"""The search against scikit-learn's `GridSearchCV`, and against Optuna with scikit-learn, on one thread each."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from statistics import geometric_mean
from typing import Any

import numpy as np
import optuna
from sklearn.datasets import make_classification
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.harness import Comparison, show
from benchmarks.studies.small_sets import NAMES, split
from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.run import Progress, Run
from kernelgate_core.search.loop import MAX_FITS, search
from kernelgate_core.svm.fitting.folds import assign_folds, splits
from kernelgate_core.svm.fitting.tuning import Objective

# Both sides score a candidate by its mean recall here, which costs scikit-learn least.
_recall_objective = partial(Objective, "rbf", ranking_share=0)
_mean_recall = partial(recall_score, average="macro")


def compare() -> Iterator[Comparison]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with threadpool_limits(1):
        cases = [_same_candidates(100, 136, steps=6, goal=3), _same_candidates(1050, 3780, steps=2, goal=50)]
        sets = [_same_score(name) for name in NAMES]
    yield from cases
    ours, theirs = geometric_mean(c.ours for c in sets), geometric_mean(c.theirs for c in sets)
    yield Comparison(f"search to the same score, geometric mean of {len(sets)} sets", sets[0].peer, ours, theirs, 5)


def _same_candidates(count: int, features: int, steps: int, goal: float) -> Comparison:
    """A grid on synthetic rows. Our time includes the distances, so more candidates would only favour us."""
    rows, labels = make_classification(count, features, n_informative=20, n_redundant=features // 2, random_state=0)
    folds = assign_folds(labels, np.arange(count), 0)
    points = np.array(list(product(np.linspace(0.2, 0.8, steps), repeat=2)))
    objective = _recall_objective(rows.astype(np.float32), labels, folds)
    objective(points[0])  # loads the compiled solver

    def our_scores() -> list[float]:
        fresh = _recall_objective(rows.astype(np.float32), labels, folds)
        return [fresh(point).score for point in points]

    grid = [{name: [value] for name, value in _parameters(objective, point).items()} for point in points]
    peer = GridSearchCV(SVC(), grid, scoring=make_scorer(_mean_recall), cv=splits(folds), refit=False)
    (ours, scores), (theirs, _) = _timed(our_scores), _timed(lambda: peer.fit(rows, labels))
    np.testing.assert_allclose(scores, peer.cv_results_["mean_test_score"], atol=0.015)
    return Comparison(f"search, {len(points)} candidates, {count:,} x {features:,}", "GridSearchCV", ours, theirs, goal)


def _same_score(name: str) -> Comparison:
    """Each side searches the same ranges; the clock stops at the best score that both of them reach."""
    data = split(name, 0, most_rows=300)
    folds = assign_folds(data.labels, np.arange(len(data.labels)), 0)
    ours = _our_history(data.rows, data.labels, folds)
    theirs = _optuna_history(data.rows, data.labels, folds, enough=ours[-1][1])
    target = min(ours[-1][1], theirs[-1][1]) - 1e-9
    our_seconds, their_seconds = (next(at for at, best in history if best >= target) for history in (ours, theirs))
    return Comparison(name, "Optuna with scikit-learn", our_seconds, their_seconds)


def _our_history(rows: Reals, labels: Ints, folds: Ints) -> list[tuple[float, float]]:
    """The CPU seconds at each fit, and the best score so far."""
    history, started = [], time.process_time()

    def record(progress: Progress) -> None:
        history.append((time.process_time() - started, progress.best_score or 0.0))

    search(_recall_objective(rows, labels, folds), 2, Run(progress=record))
    return history


def _optuna_history(rows: Reals, labels: Ints, folds: Ints, enough: float) -> list[tuple[float, float]]:
    objective, history = _recall_objective(rows, labels, folds), []
    started = time.process_time()
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.enqueue_trial({"C": 0.5, "gamma": 0.5})  # where ours starts
    for _ in range(MAX_FITS):
        trial = study.ask()
        svm = SVC(**_parameters(objective, np.array([trial.suggest_float(name, 0, 1) for name in ("C", "gamma")])))
        study.tell(trial, _mean_recall(labels, cross_val_predict(svm, rows, labels, cv=splits(folds))))
        history.append((time.process_time() - started, study.best_value))
        if study.best_value >= enough - 1e-9:
            break
    return history


def _parameters(objective: Objective, point: Doubles) -> dict[str, Any]:
    candidate = objective.candidate(point)
    return {"C": candidate.cost, "gamma": candidate.kernel.gamma, "class_weight": "balanced"}


def _timed(job: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = job()
    return time.process_time() - started, result


if __name__ == "__main__":
    show(compare())
