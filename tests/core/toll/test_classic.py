import numpy as np
import pytest
from sklearn.svm import OneClassSVM

from benchmarks.ledgers import ledger
from kernelgate_core import modelfile
from kernelgate_core.errors import InputError
from kernelgate_core.records.column import Column
from kernelgate_core.run import Options, Run
from kernelgate_core.svm.kernels import Kernel
from kernelgate_core.svm.machine import kernel_machine
from kernelgate_core.svm.scaling import standard
from kernelgate_core.toll.digits import digits
from kernelgate_core.toll.fitting.boundary import distances_among, one_class, whitening
from kernelgate_core.toll.fitting.classic import fit_classic
from kernelgate_core.toll.fitting.history import read_history
from kernelgate_core.toll.model import margin_toll_model
from tests.tables import records, saved, screen, train

ROWS = np.random.default_rng(0).normal(size=(400, 3)) @ [[1, 0.9, 0], [0, 0.2, 0], [0, 0, 5]]


def test_plates_times_and_ids_become_integers():
    columns = [Column("p", "plate"), Column("t", "time"), Column("i", "identifier")]
    [row] = digits(columns, [["津b·0129挂"], ["2024年11月3日 7:59"], np.array([407.0])]).tolist()
    assert row == [2, 12, 1, 2, 3, 10, 37, 0, 2024, 11, 3, 7, 59, 0, *[1] * 9, 5, 1, 8]


def test_the_boundary_is_that_of_scikit_learn_on_whitened_rows():
    train_rows, new = ROWS[:200], ROWS[200:]
    metric = whitening(train_rows, 0)
    boundary, edge = one_class(train_rows, metric, distances_among(train_rows, metric), 0.3, 0.08)
    svm = OneClassSVM(gamma=0.3, nu=0.08).fit(train_rows @ metric)
    assert np.cov(train_rows @ metric, rowvar=False) == pytest.approx(np.eye(3), abs=0.05)
    assert edge - boundary.distance(new) == pytest.approx(
        np.log(svm.score_samples(new @ metric) / svm.offset_), abs=5e-3
    )


def test_the_recipe_ranks_features_searches_and_survives_saving():
    past = ledger(500).drop("fraud")
    past[7, "weight"] = 5000.0
    trained = train("toll", past, recipe="classic")
    assert 0 < trained.settings["sigma"] < 1
    assert 0 < trained.settings["nu"] < 0.1
    assert len(trained.report.trials) > 10
    assert "Left out for a wild value: 1 rows." in trained.report.notes
    assert "plate (character" in trained.report.notes[-1]
    model = modelfile.load(saved("toll", trained))[1]
    assert np.array_equal(trained.probe(model), trained.probe(trained.model))
    new = ledger(500, seed=1)
    assert screen(model, new).inspect.mean() < 0.1
    assert screen(model, new[:1].with_columns(axles=60)).reasons[0][0].text == "axles is 60, where 2 to 6 is expected."


def test_the_kernel_finds_a_broken_correlation():
    model = train("toll", ROWS, recipe="classic").model
    assert screen(model, np.array([[1, 0.9, 0], [1, -0.9, 0]])).inspect.tolist() == [False, True]


def test_an_imported_svm_answers_as_scikit_learn_does():
    scaler = standard(ROWS)
    svm = OneClassSVM(gamma=0.5, nu=0.1).fit(scaler.apply(ROWS[:200]))
    machine = kernel_machine(Kernel("rbf", 0.5), svm.support_vectors_, svm.dual_coef_.T, svm.intercept_)
    model = margin_toll_model(["column_0", "column_1", "column_2"], scaler, machine)
    result = screen(model, ROWS[200:])
    assert result.scores == pytest.approx(-svm.decision_function(scaler.apply(ROWS[200:])), abs=1e-4)
    assert np.array_equal(result.inspect, svm.predict(scaler.apply(ROWS[200:])) == -1)
    assert np.isnan(result.percentiles).all()
    odd = screen(model, np.array([[0, 0, 99], [0, np.nan, 0]]))
    assert [reasons[0].column for _, reasons in sorted(odd.reasons.items())] == ["column_2", "column_1"]
    assert odd.unscorable.tolist() == [False, True]
    with pytest.raises(InputError, match="imported"):
        screen(model, ROWS, 0.05)


def test_the_reported_rows_shape_neither_the_search_nor_each_others_scores():
    def fitted(rows):
        history = read_history(records(rows), Options(recipe="classic"))
        return history.folds, fit_classic(history, Run(Options(optimizer="random")))

    folds, fit = fitted(ROWS[:150])
    changed, (moved, others) = ROWS[:150].copy(), np.split(np.flatnonzero(folds == 0), 2)
    changed[moved] *= [3, 0.1, 2]
    again = fitted(changed)[1]
    assert again.trials == fit.trials
    assert np.array_equal(again.held_out[others], fit.held_out[others])
    assert not np.allclose(again.screen.scaler.factor, fit.screen.scaler.factor)
