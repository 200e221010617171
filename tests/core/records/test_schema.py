import numpy as np
import polars as pl
import pytest

from benchmarks.ledgers import ledger
from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.records.fitting import load
from kernelgate_core.records.fitting.infer import build_schema, infer_columns
from kernelgate_core.records.schema import numeric_schema
from tests.tables import dataset, records

LEDGER = ledger(400).drop("fraud")


def kinds(table, **overrides):
    return {column.name: column.kind for column in infer_columns(records(table), overrides)}


def schema_of(table):
    return build_schema(infer_columns(records(table), {}), records(table))


def test_kinds_come_from_the_cells():
    rng, day = np.random.default_rng(0), pl.col("left").str.slice(0, 10)
    expected = {
        "identifier": {
            "serial": pl.int_range(400) + 7000,
            "ticket": pl.Series(rng.integers(10**11, 10**12, 400)),
            "mobile": pl.col("phone").cast(int).first(),
            "photo": pl.format("img/{}.jpg", pl.int_range(400)),
            "batch": "B" + day,
            "month": day.str.slice(5, 2).cast(int),
            "month name": pl.lit("November"),
            "odometer": pl.col("weight").cum_sum(),
        },
        "time": {
            "packed": day.str.replace_all("-", "").cast(int),
            "excel": pl.col("left").str.to_datetime().dt.epoch("s") / 86400 + 25569,
        },
        "amount": {"with unit": pl.format("{}吨", "weight"), "slip": pl.col("fee").cast(str).shift(1, fill_value="x")},
        "category": {
            "grade": pl.Series(rng.choice(["1", "2", "3", "4", "5", "5+"], 400)),
            "code": "0" + pl.col("lane").cast(str),
        },
        "text": {"note": pl.format("seen by {} at the gate", pl.int_range(400))},
    }
    found = kinds(LEDGER.with_columns(**{name: e for some in expected.values() for name, e in some.items()}))
    wanted = {name: kind for kind, some in expected.items() for name in some}
    wanted |= {"plate": "plate", "phone": "identifier", "entry": "category", "left": "time", "fee": "amount"}
    assert {name: found[name] for name in wanted} == wanted


def test_the_user_overrides_and_drops():
    found = kinds(LEDGER, LANE="category", cargo="drop")
    assert found["lane"] == "category"
    assert "cargo" not in found
    for overrides, message in [
        ({"lane": "colour"}, "not a kind"),
        ({"lanes": "drop"}, "no column 'lanes'"),
        ({"plate": "category"}, "no model may store"),
    ]:
        with pytest.raises(InputError, match=message):
            kinds(LEDGER, **overrides)


def test_the_time_between_instants_is_the_same_however_they_are_split():
    whole = LEDGER.select("left", "entered")
    date, clock = pl.col("entered").str.slice(0, 10), pl.col("entered").str.slice(11)
    split = whole.select("left", date=date, clock=clock)
    undated = whole.select(pl.col("left").str.slice(11), clock)
    seconds = [schema_of(table).read(records(table)).amounts for table in (whole, split, undated)]
    assert seconds[0].min() > 0
    assert np.array_equal(seconds[0], seconds[1])
    assert np.array_equal(seconds[0], seconds[2])


def test_an_unrelated_date_is_not_needed():
    born = np.datetime64("1960-01-01") + np.random.default_rng(0).integers(12_000, size=400)
    assert "born" not in schema_of(LEDGER.with_columns(born=born.astype(str))).names


def test_columns_match_by_name():
    schema = numeric_schema(["Gross weight", "费(元)"])
    values = schema.read({"费（元）": ["2"], "other": ["x"], " GROSS_WEIGHT": np.ones(1)})
    assert values.amounts.tolist() == [[1, 2]]
    with pytest.raises(InputError, match="no column 'Gross weight'"):
        schema.read({"费(元)": ["2"]})
    with pytest.raises(InputError, match="could each be"):
        schema.read({"费(元)": ["2"], "gross weight": ["1"], "GROSS WEIGHT": ["1"]})
    with pytest.raises(InputError, match="differ in length"):
        schema.read({"费(元)": ["2"], "Gross weight": ["1", "1"]})


def test_a_matrix_is_checked_and_left_as_it_was():
    matrix = np.array([[1, 2], [3, np.inf]], np.float32)
    assert numeric_schema("ab").read_matrix(matrix).problems[1].column == "b"
    assert np.isinf(matrix[1, 1])
    with pytest.raises(InputError, match="takes 3 columns"):
        numeric_schema("abc").read_matrix(matrix)
    with pytest.raises(InputError, match="named columns"):
        schema_of(LEDGER).read_matrix(matrix)


def test_unusable_training_files_are_refused(monkeypatch):
    for data in ({"a/1.png": b""}, {"table.parquet": b"PAR1"}, dataset(LEDGER[:0])):
        with pytest.raises(InputError):
            load.load_table(data)
    monkeypatch.setattr(load, "MAX_CELLS", 1000)
    with pytest.raises(LimitError, match="400 rows of 11 columns"):
        load.load_table(dataset(LEDGER))
