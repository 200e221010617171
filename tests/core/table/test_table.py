import numpy as np
import polars as pl
import pytest

from benchmarks.ledgers import ledger
from kernelgate_core.errors import InputError
from kernelgate_core.run import Run
from kernelgate_core.table import fitting
from kernelgate_core.table.model import numeric_table_model
from tests.core.files import reloaded
from tests.tables import dataset, records, train


def trucks(rows, seed):
    """The class depends on a category, an amount and whether a cell is empty."""
    table = ledger(rows, seed).select("plate", "phone", "cargo", "weight", "fee")
    table = table.with_columns(pl.when(pl.int_range(rows) % 5 > 0).then(pl.col("fee")))
    live = pl.when(pl.col("cargo") == "活鱼").then(pl.lit("live")).when(pl.col("fee").is_null()).then(pl.lit("None"))
    return table.with_columns(kind=live.when(pl.col("weight") > 20).then(pl.lit("heavy")).otherwise(pl.lit("light")))


def numbers(rows=90):
    values = np.random.default_rng(0).normal(size=(rows, 2))
    return pl.DataFrame({"label": (values[:, 0] > 0) * 1.0, "a": values[:, 0], "b": values[:, 1]})


@pytest.fixture(scope="module")
def trained():
    return train("table", trucks(250, 0))


def test_mixed_columns_are_learned(trained):
    report = fitting.evaluate(trained.model, dataset(trucks(300, 1).select(reversed(trucks(1, 0).columns))), Run())
    assert trained.model.classifier.classes == ("None", "heavy", "light", "live")
    assert report.figures["mean_recall"] > 0.93
    assert "phone" not in trained.model.columns
    assert not any("鲁" in mistake.detail for mistake in report.mistakes + trained.report.mistakes)


def test_a_saved_model_answers_alike(trained):
    assert np.array_equal(trained.probe(reloaded("table", trained)), trained.probe(trained.model))


def test_an_unreadable_cell_is_named_and_an_unseen_category_is_not_a_problem(trained):
    encoded = trained.model.encode(
        {"plate": ["", ""], "cargo": ["水泥", ""], "weight": ["", "heavy"], "fee": ["9", "9"]}
    )
    assert encoded.problems == {1: "weight is 'heavy', where a number such as 1234.5 is expected."}
    assert np.isfinite(encoded.rows).all()


def test_numeric_classes_groups_and_unlabelled_rows():
    table = numbers().with_columns(pl.when(pl.int_range(90) > 2).then(pl.col("label")), site=pl.int_range(90) // 6)
    trained = train("table", table, target="Label", group_by="site")
    model = trained.model
    assert (model.classifier.classes, model.columns) == (("0", "1"), ("a", "b"))
    assert "Left out for having no class: 3 rows." in trained.report.notes
    matrix = table.select("a", "b").to_numpy()
    assert np.array_equal(model.encode_matrix(matrix).rows, model.encode(records(table)).rows)
    as_text = table.with_columns(pl.col("label").cast(str))
    assert fitting.evaluate(model, dataset(as_text), Run()).figures["accuracy"] > 0.9
    with pytest.raises(InputError, match="not one that the model knows"):
        fitting.evaluate(model, dataset(table.with_columns(label=7)), Run())

    imported = numeric_table_model(["a", "b"], model.classifier)
    assert imported.encode_matrix(matrix).rows is matrix
    assert imported.encode({"a": ["1"], "b": [""]}).problems == {0: "b is empty, where a number is expected."}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (numbers(), "name the right column with --target"),
        (numbers().with_columns(last=pl.lit("same")), "only one class"),
        (numbers().select("label"), "No column holds"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(table, message):
    with pytest.raises(InputError, match=message):
        train("table", table)
