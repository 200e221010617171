"""Dates that end with the year, whose order of day and month is settled once for a file."""

from collections.abc import Sequence

import polars as pl

from kernelgate.errors import InputError

_DATE = r"^\s*(?<first>\d{1,2})[-/.](?<second>\d{1,2})[-/.](?<year>\d{4}|\d{2})(?<rest>$|[ ,T].*)"
_CENTURY_TURN = 70


def with_iso_dates(batches: Sequence[pl.DataFrame], order: str) -> list[pl.DataFrame]:
    """Rewrite such dates with the year first, which cannot be misread."""
    if order not in ("", "dmy", "mdy"):
        raise InputError(f"The date order is '{order}'; give dmy or mdy.")
    dated = [[column for column in batch if _holds_dates(column)] for batch in batches]
    if not any(dated):
        return list(batches)
    order = order or _order([column for columns in dated for column in columns])
    return [
        batch.with_columns(_rewritten(column, order) for column in columns)
        for batch, columns in zip(batches, dated, strict=True)
    ]


def _holds_dates(column: pl.Series) -> bool:
    """Excel leaves the dates that it could not read as text among the others, so a minority is enough."""
    if column.dtype != pl.String:
        return False
    return 5 * int(column.str.contains(_DATE).sum()) > int((column != "").sum())


def _order(columns: Sequence[pl.Series]) -> str:
    examples: dict[str, str] = {}
    for column in columns:
        parts = column.str.extract_groups(_DATE).struct
        first, second = (
            parts.field("first").cast(pl.Int8, strict=False),
            parts.field("second").cast(pl.Int8, strict=False),
        )
        clues = {
            "dmy": (first > 12) & (first <= 31) & (second <= 12),
            "mdy": (second > 12) & (second <= 31) & (first <= 12),
            "": (first <= 12) & (second <= 12) & (first != second),
        }
        for order, rows in clues.items():
            if rows.any():
                examples.setdefault(order, f"'{column.filter(rows)[0]}' in column '{column.name}'")
    remedy = "say which comes first with --date-order dmy or --date-order mdy."
    if "dmy" in examples and "mdy" in examples:
        raise InputError(f"{examples['dmy']} starts with the day, and {examples['mdy']} with the month; {remedy}")
    if set(examples) == {""}:
        raise InputError(f"{examples['']} could start with the day or with the month; {remedy}")
    return "mdy" if "mdy" in examples else "dmy"


def _rewritten(column: pl.Series, order: str) -> pl.Series:
    parts = pl.lit(column).str.extract_groups(_DATE).struct
    day, month = (parts.field(name).str.zfill(2) for name in ("first", "second")[:: 1 if order == "dmy" else -1])
    year = parts.field("year").cast(pl.Int32, strict=False)
    year = pl.when(year < _CENTURY_TURN).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    return (
        pl.select(pl.format("{}-{}-{}{}", year, month, day, parts.field("rest")).fill_null(column))
        .to_series()
        .alias(column.name)
    )
