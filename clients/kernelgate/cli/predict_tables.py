"""`kernelgate predict` for toll and table models. Answers stay in columns, since a file may have millions of rows."""

import sys
from pathlib import Path

import polars as pl

from kernelgate.cli.predictor import Setup, Show
from kernelgate.cli.terminal import counted, say, say_table
from kernelgate.images import file_errors
from kernelgate.names import legible
from kernelgate.table import RowLabels
from kernelgate.tables.sheet import read
from kernelgate.toll import Screening

_ROWS_SHOWN = 20
_ROWS_A_WRITE = 100_000
_REASON = pl.Struct(dict.fromkeys(("column", "seen", "expected", "text"), pl.String))


class TablePredictor:
    at_once = 1

    def __init__(self, setup: Setup, inspect_rate: float | None, decimal: str, date_order: str) -> None:
        self._setup, self._inspect_rate, self._decimal, self._date_order = setup, inspect_rate, decimal, date_order

    def answer(self, path: str, stem: str) -> Show:
        client, model, out = self._setup.client, self._setup.model, self._setup.out
        sheet = read(path, decimal=self._decimal, date_order=self._date_order)
        if model.task == "toll":
            answers = _verdicts(client.toll.screen(model.reference, sheet, inspect_rate=self._inspect_rate))
        else:
            answers = _labels(client.table.classify(model.reference, sheet))
        written = None
        if out:
            written = out.create(f"{stem}.xlsx" if len(sheet) < 100_000 else f"{stem}.csv")
            with file_errors(written, "write"):
                sheet.write(written, _in_words(answers).drop("row").to_dict(as_series=False))

        def show() -> bool:
            if self._setup.as_json:
                _say_lines(
                    answers.select(
                        pl.lit(legible(path)).alias("input"),
                        "row",
                        pl.lit(model.name).alias("model"),
                        pl.lit(model.version).alias("version"),
                        pl.exclude("row"),
                    )
                )
            else:
                _say_summary(path, _in_words(answers), written)
            return "error" not in answers or answers["error"].is_null().all()

        return show


def _verdicts(screening: Screening) -> pl.DataFrame:
    reasons = [(row, r.column, r.seen, r.expected, r.text) for row, of_row in screening.reasons.items() for r in of_row]
    by_row = (
        pl.DataFrame(reasons, schema={"row": pl.UInt32, **_REASON.to_schema()}, orient="row")
        .group_by("row")
        .agg(reasons=pl.struct(pl.exclude("row")))
    )
    return (
        pl.DataFrame({"verdict": screening.verdicts, "score": screening.scores, "percentile": screening.percentiles})
        .fill_nan(None)
        .with_row_index("row")
        .join(by_row, on="row", how="left", maintain_order="left")
        .with_columns(pl.col("reasons").fill_null([]))
    )


def _labels(labels: RowLabels) -> pl.DataFrame:
    errors = pl.DataFrame(list(labels.errors.items()), schema={"row": pl.UInt32, "error": pl.String}, orient="row")
    return (
        pl.DataFrame({"label": labels.labels, "score": labels.scores})
        .fill_nan(None)
        .with_columns(calibrated=labels.calibrated)
        .with_row_index("row")
        .join(errors, on="row", how="left", maintain_order="left")
    )


def _in_words(answers: pl.DataFrame) -> pl.DataFrame:
    if "reasons" in answers:
        return answers.with_columns(pl.col("reasons").list.eval(pl.element().struct.field("text")).list.join(" "))
    worded = answers.drop("calibrated").rename({} if answers["calibrated"][0] else {"score": "margin"})
    return worded.drop("error") if worded["error"].is_null().all() else worded


def _say_lines(answers: pl.DataFrame) -> None:
    """Only a row that has an error has the key `error`."""
    line = pl.struct(pl.exclude("error")).struct.json_encode()
    if "error" in answers:
        failure = pl.struct("input", "row", "model", "version", "error").struct.json_encode()
        line = pl.when(pl.col("error").is_null()).then(line).otherwise(failure)
    for part in answers.iter_slices(_ROWS_A_WRITE):
        sys.stdout.buffer.write(part.select(line.str.join("\n")).item().encode() + b"\n")
    sys.stdout.buffer.flush()


def _say_summary(path: str, answers: pl.DataFrame, written: Path | None) -> None:
    outcome = answers.to_series(1)
    counts = ", ".join(f"{count:,} {name or 'with an error'}" for name, count in outcome.value_counts(sort=True).rows())
    say(f"{path}: {counted(len(answers), 'row')}: {counts}" + (f" -> {written}" if written else ""))
    if "verdict" in answers:
        answers = answers.filter(outcome != "pass").sort("score", descending=True)
    elif "error" in answers:
        answers = answers.sort(pl.col("error").is_null(), maintain_order=True)
    if len(answers):
        shown = answers.head(_ROWS_SHOWN).with_columns(pl.col(pl.Float64).round(3))
        say_table(shown.columns, (["" if cell is None else cell for cell in row] for row in shown.rows()))
    if len(answers) > _ROWS_SHOWN:
        say(f"... and {len(answers) - _ROWS_SHOWN:,} more; --out or --json has every row.")
