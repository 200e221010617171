import threading

import numpy as np
import pytest

from kernelgate_core.run import Options, Run
from kernelgate_core.search import loop
from kernelgate_core.search.loop import PATIENCE, Fitness, search
from kernelgate_core.search.registry import OPTIMIZERS


def hill(point):
    return Fitness(1 - float(np.square(point - 0.3).mean()), 10)


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize("dimensions", [1, 2])
def test_no_point_is_fitted_twice_or_past_the_limit(name, dimensions):
    fitted = []
    run = Run(Options(optimizer=name), workers=2)
    tried = search(lambda p: fitted.append(tuple(p)) or hill(p), dimensions, run, max_fits=50, patience=50)
    assert len(fitted) == len(set(fitted)) == len(tried) <= 50


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_plateau_ends_the_search(name):
    assert len(search(lambda _: Fitness(0.5, 1), 2, Run(Options(optimizer=name)), max_fits=1000)) <= PATIENCE + 21


def test_an_optimizer_that_runs_out_of_points_ends():
    assert len(search(hill, 1, Run(), max_fits=1000, patience=1000)) <= 256


def test_no_fit_starts_after_the_deadline(monkeypatch):
    fitted = []
    monkeypatch.setattr(loop, "time", type("Clock", (), {"monotonic": lambda: len(fitted)}))  # a second a fit
    tried = search(lambda p: fitted.append(p) or hill(p), 2, Run(Options(budget_seconds=12), started=0))
    assert len(tried) == len(fitted) == 12


def test_the_workers_fit_side_by_side():
    meeting = threading.Barrier(3, timeout=30)
    assert len(search(lambda _: Fitness(0.5, meeting.wait()), 2, Run(workers=3), max_fits=6)) == 6


def test_progress_counts_fits_and_keeps_the_best_score():
    heard = []
    tried = search(hill, 2, Run(progress=heard.append))
    assert [p.done for p in heard] == list(range(1, len(tried) + 1))
    assert [p.best_score for p in heard] == np.maximum.accumulate([fit.score for _, fit in tried]).tolist()


def test_fewer_support_vectors_win_only_a_tie():
    assert Fitness(0.9001, 3000).merit > Fitness(0.9, 10).merit > Fitness(0.9, 11).merit
