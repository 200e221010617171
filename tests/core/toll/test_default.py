import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks.ledgers import ledger
from kernelgate.tables.sheet import read
from kernelgate_core import modelfile
from kernelgate_core.errors import InputError
from kernelgate_core.run import Options, Run
from kernelgate_core.toll import fitting
from tests.shared_data import shared
from tests.tables import dataset, records, saved, screen, train

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

PAST = ledger(1200, fraud_share=0.02).drop("fraud")
NEXT_MONTH = ledger(1500, seed=1, fraud_share=0.05, start="2025-01-05")
NORMAL = NEXT_MONTH.filter(fraud="")


@pytest.fixture(scope="module")
def trained():
    return train("toll", PAST)


@pytest.fixture(scope="module")
def usual(trained):
    return NORMAL[int(screen(trained.model, NORMAL).scores.argmin())]


def gaussian(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, 4))


def test_frauds_are_caught_in_a_new_month_with_new_plates(trained):
    result, frauds = screen(trained.model, NEXT_MONTH), (NEXT_MONTH["fraud"] != "").to_numpy()
    assert roc_auc_score(frauds, result.scores) > 0.99
    assert result.inspect[frauds].mean() > 0.95
    assert result.inspect[~frauds].mean() < 0.07
    assert set(result.reasons) == set(np.flatnonzero(result.inspect))
    assert all(1 <= len(reasons) <= 3 for reasons in result.reasons.values())


def test_the_first_reason_names_what_was_planted(trained):
    columns = {"heavy": "weight", "light": "weight", "slow": "entered → left", "fee": "fee"}
    frauds = NEXT_MONTH.filter(pl.col("fraud") != "")
    reasons = screen(trained.model, frauds).reasons
    assert np.mean([reasons[row][0].column == columns[frauds["fraud"][row]] for row in reasons]) > 0.95


def test_a_reason_gives_the_value_and_a_range_that_holds_the_true_one(trained, usual):
    [reason] = screen(trained.model, usual.with_columns(weight=333.25)).reasons[0]
    low, high = map(float, reason.expected.split(" to "))
    assert 0.75 * high < low < usual["weight"][0] < high
    assert reason.text == f"weight is 333.25, where {reason.expected} is expected given axles, cargo."


def test_numbered_stations_and_a_fee_by_weight_are_learned():
    def changed(table):
        stations = pl.col("entry", "exit").str.slice(1).cast(int) + 101
        return table.with_columns(stations, fee=pl.col("fee") * pl.col("weight") / pl.col("axles"))

    model = train("toll", changed(ledger(2500, stations=14)).drop("fraud")).model
    new = changed(ledger(600, seed=1, fraud_share=0.1, stations=14))
    assert roc_auc_score(new["fraud"] != "", screen(model, new).scores) > 0.99


def test_the_inspect_rate_holds_on_unseen_rows_and_changes_without_training():
    model, new = train("toll", gaussian(1000), inspect_rate=0.1).model, gaussian(4000, seed=1)
    assert screen(model, new).inspect.mean() == pytest.approx(0.1, abs=0.03)
    assert screen(model, new, 0.01).inspect.mean() == pytest.approx(0.01, abs=0.01)
    assert np.median(screen(model, new).percentiles) == pytest.approx(50, abs=6)
    with pytest.raises(InputError, match="between 0 and 1"):
        screen(model, new, 5)


def test_far_rows_stay_in_order_and_finite():
    model = train("toll", gaussian(200)).model
    scores = screen(model, np.array([5, 20, 1e3, 1e4, 1e7, 1e308])[:, None] * [1, 0, 0, 0]).scores
    assert (np.diff(scores) > 0).all()
    assert np.isfinite(scores).all()


def test_an_answer_does_not_depend_on_the_batch(trained):
    table = NEXT_MONTH[:40].with_columns(pl.when(pl.int_range(40) % 3 > 0).then(pl.col("weight")))
    together = screen(trained.model, table)
    for row, record in enumerate(table.to_dicts()):
        typed = {name.upper(): ["" if cell is None else str(cell)] for name, cell in reversed(record.items())}
        encoded = trained.model.encode(typed)
        alone = trained.model.conclude(encoded, trained.model.score(encoded.rows))
        assert alone.scores[0] == pytest.approx(together.scores[row], abs=1e-4)
        assert alone.reasons.get(0) == together.reasons.get(row)


def test_missing_is_not_zero():
    model = train("toll", PAST.with_columns(pl.when(pl.int_range(1200) % 4 > 0).then(pl.col("weight", "fee")))).model
    assert screen(model, NORMAL.with_columns(weight=None, fee=None)).inspect.mean() < 0.15
    assert screen(model, NORMAL.with_columns(weight=0.0)).inspect.all()


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("cargo", "水泥", "cargo is '水泥', unlike any of the past records"),
        ("lane", 9, "lane is '9', unlike any"),
        ("plate", "鲁A12", "not a valid plate"),
        ("fee", None, "fee is empty"),
    ],
)
def test_an_unseen_value_is_a_reason(trained, usual, column, cell, words):
    assert words in screen(trained.model, usual.with_columns(pl.lit(cell).alias(column))).reasons[0][0].text


def test_every_form_of_plate_scores_alike(trained, usual):
    plates = ["鲁A12345", "粤b·d12345", "冀Ａ 1234挂"]
    assert np.ptp(screen(trained.model, pl.concat([usual] * 3).with_columns(plate=pl.Series(plates))).scores) < 1e-4


def test_an_unreadable_cell_stops_its_row_alone(trained):
    table = NORMAL[:3].with_columns(fee=pl.Series([str(NORMAL["fee"][0]), "about 90", str(NORMAL["fee"][2])]))
    result = screen(trained.model, table)
    assert result.unscorable.tolist() == [False, True, False]
    assert (result.reasons[1][0].column, result.reasons[1][0].seen) == ("fee", "about 90")
    assert result.scores[::2] == pytest.approx(screen(trained.model, NORMAL[:3]).scores[::2], abs=1e-4)


def test_constant_collinear_and_empty_columns_train_and_a_change_is_flagged():
    table = pl.DataFrame(gaussian(300)).with_columns(twice=2 * pl.col("column_0"), constant=0.1, empty=None)
    model = train("toll", table).model
    assert screen(model, table).inspect.mean() < 0.1
    changed = screen(model, table[:50].with_columns(constant=0.11))
    assert changed.inspect.all()
    assert (changed.reasons[0][0].column, changed.reasons[0][0].expected) == ("constant", "0.1")
    assert screen(model, table[:50].with_columns(pl.col("twice") + 3)).inspect.all()


def test_values_that_never_go_together_are_a_reason():
    gate = np.random.default_rng(0).choice(["north", "south"], 600)
    model = train("toll", {"gate": gate, "clerk": np.where(gate == "north", "Li", "Wu")}).model
    result = screen(model, {"gate": ["north", "north"], "clerk": ["Li", "Wu"]})
    assert result.inspect.tolist() == [False, True]
    assert "where gate is 'north'; usual: Li." in result.reasons[1][0].text


def test_a_value_off_the_allowed_list_is_inspected_at_any_rate(usual):
    trained = train("toll", PAST, allowed={"Cargo": ["白菜", "苹果", "活鱼", "鸡蛋", "菠菜", "荔枝"]})
    table = pl.concat([usual] * 3).with_columns(cargo=pl.Series(["西瓜", "水泥", "荔枝"]))
    result = screen(trained.model, table, 0.001)
    assert result.inspect.tolist() == [True, True, False]
    assert all("not on the list" in reasons[0].text for reasons in result.reasons.values())
    assert "'西瓜'" in trained.report.notes[-1]
    assert trained.report.figures["inspected"] > (PAST["cargo"] == "西瓜").mean() > 0.1


def test_known_frauds_teach_a_pattern_that_is_not_rare():
    def table(seed):
        rng = np.random.default_rng(seed)
        rows, frauds = gaussian(600, seed), rng.random(600) < 0.06
        rows[frauds, :2] = rng.normal(1.2, 0.2, (frauds.sum(), 2))
        return pl.DataFrame(rows).with_columns(caught=np.where(frauds, "yes", ""))

    taught, blind = train("toll", table(0), target="caught"), train("toll", table(0).drop("caught"))
    run = Run(Options(target="caught"))
    reports = [fitting.evaluate(trained.model, dataset(table(1)), run) for trained in (taught, blind)]
    assert reports[0].figures["auc"] > 0.85 > 0.65 > reports[1].figures["auc"]
    assert taught.report.figures["auc"] == pytest.approx(reports[0].figures["auc"], abs=0.07)
    assert reports[1].mistakes[0].truth == "inspect"
    assert np.array_equal(taught.probe(modelfile.load(saved("toll", taught))[1]), taught.probe(taught.model))


def test_without_marked_frauds_the_report_shows_the_oddest_rows_by_their_numbers_in_the_table():
    past = PAST[:300].cast({"fee": pl.String})
    past[3, "fee"], past[200, "weight"] = "about 90", 333.25
    trained = train("toll", past)
    for report in (trained.report, fitting.evaluate(trained.model, dataset(past), Run())):
        assert (report.mistakes[0].source, report.mistakes[0].said) == ("row 200", "inspect")
        assert "weight=333.25" in report.mistakes[0].detail
        assert not any("plate" in mistake.detail or "phone" in mistake.detail for mistake in report.mistakes)


def test_the_file_answers_alike_and_holds_no_plate_or_telephone():
    regulars = PAST.with_columns(
        plate=pl.col("plate").gather(pl.int_range(1200) % 5),
        phone=pl.col("phone").gather(pl.int_range(1200) % 5),
        note=pl.Series(["call 13912345678", "rechecked", "", "fine"] * 300),
    )
    trained = train("toll", regulars)
    file = saved("toll", trained)
    assert np.array_equal(trained.probe(modelfile.load(file)[1]), trained.probe(trained.model))
    assert b"rechecked" in file
    assert not any(text.encode() in file for text in ("13912345678", regulars["phone"][0], regulars["plate"][0][1:]))


def test_training_repeats_for_a_seed_on_any_number_of_threads(trained):
    again = fitting.train(dataset(PAST), Run(workers=2))
    assert np.array_equal(again.model.held_out, trained.model.held_out)


def test_a_matrix_scores_as_its_columns_do():
    model, rows = train("toll", gaussian(100)).model, gaussian(9, seed=1)
    by_name = model.score(model.encode(records(rows)).rows)
    assert model.score(model.encode_matrix(rows.astype(np.float32)).rows) == pytest.approx(by_name, abs=1e-4)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (PAST[:10], {}, "training needs 20"),
        (PAST.select("phone"), {}, "No column holds"),
        (PAST, {"target": "cargo"}, "is no mark"),
        (PAST, {"group_by": "lane"}, "fewer than 5 groups"),
        (PAST, {"column_kinds": {"cargo": "amount"}}, "unreadable cell"),
        (PAST, {"allowed": {"plate": ["鲁A12345"]}}, "no model may store"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(table, options, message):
    with pytest.raises(InputError, match=message):
        train("toll", table, **options)


def test_real_passages_train_and_score_as_they_are():
    sheet = read(shared("toll", "tollgate-passages.csv"))
    model = fitting.train({"table.parquet": sheet.parquet()}, Run()).model
    encoded = model.encode(next(sheet.chunks()))
    result = model.conclude(encoded, model.score(encoded.rows))
    assert 0.02 < result.inspect.mean() < 0.06
    assert all(reasons[0].column for reasons in result.reasons.values())
