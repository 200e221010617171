"""Excel and OpenDocument workbooks."""

import logging

import fastexcel
import polars as pl

from kernelgate.errors import InputError
from kernelgate.tables.layout import HEAD_ROWS, Grid, column_names, data_rows, first_record, frame_grid, header_row

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # or it prints a warning for each empty column


def read_workbook(data: bytes) -> Grid:
    """The visible sheet with the most rows, since the others tend to be covers and notes."""
    try:
        book = fastexcel.read_excel(data)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
            for name in book.sheet_names
        ]
        sheet = max(sheets, key=lambda sheet: (sheet.visible == "visible", sheet.total_height))
        head = _texts(sheet)
        place = header_row(head)
        for other in sheets:
            if other is not sheet and other.visible == "visible" and head[place] in _texts(other)[:-1]:
                raise InputError(f"Its sheets '{sheet.name}' and '{other.name}' both hold records; put them on one.")
        names, unnamed = column_names(head[place])
        body = book.load_sheet(
            sheet.name, header_row=None, skip_rows=first_record(head, place), schema_sample_rows=None
        )
        cells = pl.DataFrame(body) if body.height else pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    except fastexcel.FastExcelError as error:
        raise InputError("It cannot be opened as a workbook; it may be damaged or have a password.") from error
    cells.columns = names
    return frame_grid(data_rows(cells), unnamed)


def _texts(sheet: fastexcel.ExcelSheet) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in pl.DataFrame(sheet).rows()] if sheet.height else []
