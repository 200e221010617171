"""The cells of a file, whose content decides its format, or of a data frame."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kernelgate.errors import InputError
from kernelgate.tables import delimited, workbook
from kernelgate.tables.layout import Grid, frame_grid
from kernelgate.tables.records import column_of

_MARKUP = re.compile(rb"(?i)\s*<(\?xml|!doctype|html|head|meta|style|table)\b")  # many systems export it as .xls


def file_grid(path: Path) -> Grid:
    data = path.read_bytes()
    if data.startswith(b"PAR1"):
        return frame_grid(pl.read_parquet(data))
    if data.startswith(workbook.SIGNATURES):
        return workbook.read_workbook(data)
    data = delimited.as_utf8(data)
    if _MARKUP.match(data):
        raise InputError("It is a web page or XML, whatever its name; open it in a spreadsheet and save it as .xlsx.")
    return delimited.read_json(data) if delimited.is_json(data) else delimited.read_delimited(data)


def data_frame_grid(frame: Any) -> Grid:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame_grid(frame.lazy().collect())
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(f"A table is a path, or a pandas or polars frame, not a {type(frame).__name__}.")
    # polars' own conversion needs pyarrow.
    columns = [
        pl.Series(str(name), cells.to_numpy(), nan_to_null=True)
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub"
        else pl.Series(str(name), column_of(cells.tolist()), nan_to_null=True)
        for name, cells in frame.items()
    ]
    return frame_grid(pl.DataFrame(columns))
