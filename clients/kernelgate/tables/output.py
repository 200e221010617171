"""Writing a table that a spreadsheet opens safely: no cell becomes a formula, and Chinese stays intact."""

import codecs
from collections.abc import Iterable
from pathlib import Path

import polars as pl
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from kernelgate.tables import FORMULA

EXCEL_ROWS = 1_048_575
_SIGNED_NUMBER = r"^\s*[+-][\d.,]*([eE][+-]?\d+)?%?\s*$"


def write_delimited(path: Path, batches: Iterable[pl.DataFrame], separator: str, decimal_comma: bool) -> None:
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # without it Excel assumes the computer's own code page
        for place, batch in enumerate(batches):
            if not place:
                names = _inert(pl.Series(batch.columns))
                pl.DataFrame([names.to_list()], orient="row").write_csv(file, include_header=False, separator=separator)
            safe = pl.DataFrame([_inert(column) for column in batch])
            safe.write_csv(
                file,
                include_header=False,
                separator=separator,
                decimal_comma=decimal_comma,
                datetime_format="%Y-%m-%d %H:%M:%S%.f",
            )


def write_workbook(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        sheet, row = book.add_worksheet(), 0
        sheet.add_write_handler(str, _write_text)
        sheet.freeze_panes(1, 0)
        for batch in batches:
            if not row:
                sheet.set_column(0, batch.width - 1, 19)
                sheet.write_row(0, 0, batch.columns, book.add_format({"bold": True}))
            for cells in batch.iter_rows():
                row += 1
                sheet.write_row(row, 0, cells)
        sheet.autofilter(0, 0, row, batch.width - 1)


def _write_text(sheet: Worksheet, row: int, column: int, text: str, *style: object) -> int:
    """`write` would make an array formula of "{=...}", and drop the rest of a row after a text too long for Excel."""
    if text:
        sheet.write_string(row, column, text, *style)
    return 0


def _inert(cells: pl.Series) -> pl.Series:
    """An apostrophe before each text that a spreadsheet would run."""
    if cells.dtype != pl.String:
        return cells
    live = (cells.str.contains(FORMULA.pattern) & ~cells.str.contains(_SIGNED_NUMBER)).fill_null(False)
    return ("'" + cells).zip_with(live, cells).alias(cells.name) if live.any() else cells
