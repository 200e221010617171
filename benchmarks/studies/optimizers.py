"""Every optimizer, a grid and Optuna's TPE, at equal numbers of fits on the same folds of small real sets."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from math import isqrt

import numpy as np
import optuna
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.studies.small_sets import NAMES, Split, split
from kernelgate_core.arrays import Doubles
from kernelgate_core.measures import confusion_matrix, mean_recall
from kernelgate_core.run import Options, Run
from kernelgate_core.search.loop import MAX_FITS, PATIENCE, Fitness, search
from kernelgate_core.search.registry import OPTIMIZERS
from kernelgate_core.svm.fitting.train import Examples, fit_classifier, validation_folds
from kernelgate_core.svm.fitting.tuning import Candidate, Objective
from kernelgate_core.svm.scaling import Scaler

SEEDS = range(10)
_BASELINE = "pso"
_RECALL_ALONE = "the same, on recall alone"

Tried = list[tuple[Doubles, Fitness]]


def _ours(name: str, objective: Objective, seed: int, max_fits: int = MAX_FITS, patience: int = MAX_FITS) -> Tried:
    return search(objective, 2, Run(Options(optimizer=name, seed=seed)), max_fits, patience)


def _grid(objective: Objective, seed: int) -> Tried:
    steps = np.linspace(0, 1, isqrt(MAX_FITS))
    return [(point, objective(point)) for point in np.array(list(product(steps, steps)))]


def _tpe(objective: Objective, seed: int) -> Tried:
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial({"C": 0.5, "gamma": 0.5})  # where our searches start
    tried = []
    for _ in range(MAX_FITS):
        trial = study.ask()
        point = np.array([trial.suggest_float(name, 0, 1) for name in ("C", "gamma")])
        tried.append((point, objective(point)))
        study.tell(trial, tried[-1][1].merit)
    return tried


SEARCHES: dict[str, Callable[[Objective, int], Tried]] = {
    **{name: partial(_ours, name) for name in OPTIMIZERS},
    "grid": _grid,
    "Optuna TPE": _tpe,
    "default, stopping on a plateau": partial(_ours, "", patience=PATIENCE),
    _RECALL_ALONE: partial(_ours, "", patience=PATIENCE),
    "no search": partial(_ours, "", max_fits=1),
}


def _test_score(data: Split, examples: Examples, candidate: Candidate, seed: int) -> tuple[float, int]:
    unscaled = Scaler(np.zeros(data.rows.shape[1]), np.ones(data.rows.shape[1]))
    classifier = fit_classifier(examples, unscaled, Run(Options(seed=seed)), candidate=candidate).classifier
    counts = confusion_matrix(data.test_labels, classifier.score(data.test_rows).winners, len(examples.classes))
    return mean_recall(counts), len(classifier.machine.vectors)


def runs(name: str, seed: int) -> Iterator[dict[str, object]]:
    """A record for each search on one split of a set. As in training, the first fold is kept from them."""
    data = split(name, seed)
    examples = Examples(data.rows, data.labels, tuple(map(str, np.unique(data.labels))), np.arange(len(data.rows)))
    folds = validation_folds(examples, seed)
    seen = folds != 0
    for label, method in SEARCHES.items():
        scoring = {"ranking_share": 0.0} if label == _RECALL_ALONE else {}
        objective = Objective("rbf", data.rows[seen], data.labels[seen], folds[seen], "pairs", **scoring)
        objective(np.zeros(2))  # loads the compiled solver before the clock starts
        started = time.process_time()
        tried = method(objective, seed)
        seconds = time.process_time() - started
        point, best = max(tried, key=lambda pair: pair[1].merit)
        test, vectors = _test_score(data, examples, objective.candidate(point), seed)
        yield {
            "search": label,
            "test": 100 * test,
            "validation": 100 * best.score,
            "fits": len(tried),
            "fits to its best": 1 + [fitness.score for _, fitness in tried].index(best.score),
            "vectors": vectors,
            "CPU ms": 1000 * seconds,
        }


def summary(records: pl.DataFrame) -> pl.DataFrame:
    """Means, and the standard error of each search's difference from PSO on the same splits."""
    baseline = records.filter(search=_BASELINE)
    errors = [
        ((pl.col(score) - pl.lit(baseline[score])).std() / len(baseline) ** 0.5).alias(f"{score} ±")
        for score in ("test", "validation")
    ]
    rows = [
        part.select(pl.col("search").first(), pl.exclude("search").mean(), *errors)
        for part in records.partition_by("search")
    ]
    return pl.concat(rows).sort("test", descending=True)


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with threadpool_limits(1):
        records = pl.DataFrame([record for name in NAMES for seed in SEEDS for record in runs(name, seed)])
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=2, tbl_hide_column_data_types=True):
        print(summary(records))


if __name__ == "__main__":
    main()
