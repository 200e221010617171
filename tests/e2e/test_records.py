import asyncio

import numpy as np
import pandas as pd
import polars as pl
import pytest

from kernelgate import AsyncClient, InputError
from kernelgate_server.demo.datasets import USUAL_TEST_RECORDS


@pytest.fixture
def records(trained, unseen):
    trained("toll")
    return unseen / "toll" / "records.csv"


@pytest.fixture
def wines(trained, unseen):
    trained("table")
    return pl.read_csv(unseen / "table" / "wines.csv")


def test_unusual_records_are_inspected_with_reasons(kernelgate, records):
    lines = kernelgate.lines("predict", "toll", records)
    assert [line["row"] for line in lines] == list(range(110))
    flagged = np.array([line["verdict"] == "inspect" for line in lines])
    assert flagged[:USUAL_TEST_RECORDS].mean() < 0.15 < 0.5 < flagged[USUAL_TEST_RECORDS:].mean()
    assert [bool(line["reasons"]) for line in lines] == flagged.tolist()
    wider = kernelgate.lines("predict", "toll", records, "--inspect-rate", 0.4)
    assert sum(line["verdict"] == "inspect" for line in wider) > 2 * flagged.sum()


def test_a_report_calls_no_record_a_mistake_unless_frauds_are_marked(kernelgate, records, tmp_path):
    marked = pl.read_csv(records).with_columns(fraud=pl.int_range(110) < 5)
    marked.write_csv(tmp_path / "audited.csv")
    kernelgate.lines("evaluate", "toll", records, "--report", "plain.html")
    kernelgate.lines("evaluate", "toll", "audited.csv", "--target", "fraud", "--report", "audited.html")
    assert "The most unusual records" in (tmp_path / "plain.html").read_text()
    assert "The worst mistakes" in (tmp_path / "audited.html").read_text()


def test_every_form_of_records_gives_the_same_scores(client, records):
    frame, expected = pl.read_csv(records), client.toll.screen("toll", records)
    for form in (frame, pd.read_csv(records), frame.to_dicts(), frame.to_numpy(), frame.select(frame.columns[::-1])):
        assert client.toll.screen("toll", form).scores == pytest.approx(expected.scores, abs=1e-4)
    [one] = client.toll.screen("toll", frame.row(107, named=True))
    assert (one.verdict, one.reasons) == (expected[107].verdict, expected[107].reasons)
    assert one.score == pytest.approx(expected[107].score, abs=1e-4)


def test_an_unreadable_cell_spoils_its_own_row_and_reaches_no_log(deployment, kernelgate, records, tmp_path):
    frame = pl.read_csv(records, infer_schema=False).head(3)
    frame[1, "mean area"] = "辽Z6A415"
    frame.write_csv(tmp_path / "today.csv")
    lines = kernelgate.lines("predict", "toll", "today.csv", "--out", "out")
    assert [line["score"] is None for line in lines] == [False, True, False]
    assert (lines[1]["verdict"], lines[1]["reasons"][0]["seen"]) == ("cannot_score", "辽Z6A415")
    [written] = (tmp_path / "out").iterdir()
    assert "cannot_score" in (pl.read_excel if written.suffix == ".xlsx" else pl.read_csv)(written)["verdict"]
    assert "Z6A415" not in deployment.logs()


def test_a_missing_column_is_named(client, records):
    with pytest.raises(InputError, match="mean area"):
        client.toll.screen("toll", pl.read_csv(records).drop("mean area"))


def test_rows_get_their_class_and_a_bad_one_an_error(kernelgate, wines, tmp_path):
    spoilt = wines.cast(pl.String)
    spoilt[2, "ash"] = "lots"
    spoilt.write_csv(tmp_path / "wines.csv")
    lines = kernelgate.lines("predict", "table", "wines.csv", status=1)
    assert [line["row"] for line in lines if "error" in line] == [2]
    assert np.mean([line.get("label") == truth for line, truth in zip(lines, wines["cultivar"], strict=True)]) > 0.85
    assert "lots" in kernelgate("predict", "table", "wines.csv", status=1)


def test_many_rows_travel_in_parts_and_keep_their_order(client, wines):
    matrix = wines.drop("cultivar").to_numpy()
    assert (
        client.table.classify("table", np.tile(matrix, (2000, 1))).labels
        == client.table.classify("table", matrix).labels * 2000
    )


def test_batched_answers_equal_solo_ones_whatever_their_neighbours_do(deployment, client, wines):
    matrix = wines.drop("cultivar").to_numpy()
    solo = [client.table.classify("table", row)[0] for row in matrix]

    async def together():
        async with AsyncClient(deployment.address) as many:
            doomed = [asyncio.create_task(many.table.classify("table", row)) for row in matrix]
            calls = [many.table.classify("table", row[:cut]) for row in np.tile(matrix, (5, 1)) for cut in (None, 3)]
            asyncio.get_running_loop().call_later(0.01, lambda: [task.cancel() for task in doomed])
            return await asyncio.gather(*calls, return_exceptions=True)

    def batches_and_rows():
        return np.array(
            [deployment.metric(f"kernelgate_batch_rows_{part}", queue="classifier") for part in ("count", "sum")]
        )

    before = batches_and_rows()
    answers = asyncio.run(together())
    batches, rows = batches_and_rows() - before
    assert batches < rows
    assert all(isinstance(answer, InputError) for answer in answers[1::2])
    assert [answer.labels[0] for answer in answers[::2]] == [row.label for row in solo] * 5
    assert [answer.scores[0] for answer in answers[::2]] == pytest.approx([row.score for row in solo] * 5, abs=1e-4)


def test_a_stream_answers_as_calls_do_and_outlives_an_error(client, wines):
    rows = wines.to_dicts()[:3]
    with client.table.stream("table") as stream:
        assert stream.classify(rows[0]) == client.table.classify("table", rows[0])
        with pytest.raises(InputError):
            stream.classify({"nothing": 1})
        assert stream.classify(rows) == client.table.classify("table", rows)
