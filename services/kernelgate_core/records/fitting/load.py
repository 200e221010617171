"""The training table, from the Parquet file that the client made of it."""

import numpy as np
import polars as pl

from kernelgate_core.arrays import Ints
from kernelgate_core.dataset import Dataset
from kernelgate_core.errors import InputError, LimitError
from kernelgate_core.records.cells import level_key, shown
from kernelgate_core.records.columns import Cell, Cells, Records, as_list, find_columns
from kernelgate_core.records.plates import is_personal

TABLE_FILE = "table.parquet"
MAX_COLUMNS = 4096
MAX_CELLS = 50_000_000


def load_table(data: Dataset) -> dict[str, Cells]:
    if TABLE_FILE not in data:
        raise InputError("This task learns from one table, such as a CSV or Excel file, not from a folder.")
    try:
        table = pl.scan_parquet(data[TABLE_FILE])
        rows, columns = table.select(pl.len()).collect().item(), len(table.collect_schema())
        if not rows or not columns:
            raise InputError("The table has no rows.")
        if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
            raise LimitError(
                f"The table has {rows:,} rows of {columns:,} columns, and the limits are {MAX_COLUMNS:,} columns "
                f"and {MAX_CELLS:,} cells; train on a part of it."
            )
        return {series.name: _cells(series) for series in table.collect()}
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{TABLE_FILE} is not a Parquet file of numbers and texts.") from error


def take_column(records: dict[str, Cells], name: str) -> tuple[str, Cells]:
    """Remove a column that is not an input, such as the target."""
    [found] = find_columns(records, [name])
    return found, records.pop(found)


def take_groups(records: dict[str, Cells], name: str) -> Ints:
    """Number the groups that the column `name` forms. A row with an empty cell is its own group."""
    numbers: dict[Cell | tuple[int], int] = {}
    keys = map(level_key, as_list(take_column(records, name)[1]))
    return np.array([numbers.setdefault((i,) if key == "" else key, len(numbers)) for i, key in enumerate(keys)])


def some_rows(records: Records, rows: Ints) -> dict[str, Cells]:
    places = rows.tolist()
    return {
        name: cells[rows] if isinstance(cells, np.ndarray) else [cells[i] for i in places]
        for name, cells in records.items()
    }


def row_summary(records: Records, row: int, columns: int = 12) -> str:
    """The first cells of a row for a report, with nothing personal."""
    cells = [(name, records[name][row]) for name in list(records)[:columns]]
    return ", ".join(f"{name}={shown(cell)}" for name, cell in cells if not is_personal(cell))


def _cells(series: pl.Series) -> Cells:
    if series.dtype.is_numeric():
        return series.cast(pl.Float64).to_numpy()
    texts = series.cast(pl.String).fill_null("")
    # Equal cells share one string, which makes a column of categories a tenth of the size.
    distinct = texts.unique().sort()
    shared: list[str] = np.array(distinct.to_list(), object)[texts.rank("dense").to_numpy() - 1].tolist()
    return shared
