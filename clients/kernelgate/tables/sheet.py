"""A table from a file or a data frame, as columns to send and as a file to write back with the answers."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kernelgate.errors import InputError
from kernelgate.tables import allowed, output, sources
from kernelgate.tables.dates import with_iso_dates
from kernelgate.tables.layout import Grid, is_empty
from kernelgate.tables.numbers import Numbers, settle_numbers
from kernelgate.tables.records import EXACT_WHOLE
from kernelgate.wire import Columns

CHUNK_BYTES = 3_500_000
CHUNK_ROWS = 50_000
_SAMPLE_CELLS = 100_000
_TEXT_OVERHEAD = 3  # bytes of framing for each text on the wire


@dataclass(frozen=True)
class Sheet:
    """Make one with `read`."""

    grid: Grid
    batches: list[pl.DataFrame]  # of Float64 and String columns; a column's type may differ between batches
    decimal_comma: bool = False
    path: Path | None = None

    def __len__(self) -> int:
        return sum(map(len, self.batches))

    @property
    def columns(self) -> list[str]:
        return self.batches[0].columns

    def chunks(self) -> Iterator[Columns]:
        """The rows in order, a message's worth at a time."""
        for batch in self.batches:
            sizes = np.zeros(len(batch), np.int64)
            for column in batch:
                sizes += column.str.len_bytes().fill_null(0).to_numpy() + _TEXT_OVERHEAD if _is_text(column) else 8
            ends, start = np.concatenate([[0], np.maximum(sizes, CHUNK_BYTES // CHUNK_ROWS).cumsum()]), 0
            while start < len(batch):
                end = max(start + 1, int(np.searchsorted(ends, ends[start] + CHUNK_BYTES, "right")) - 1)
                yield {c.name: c.fill_null("").to_list() if _is_text(c) else c.to_numpy() for c in batch[start:end]}
                start = end

    def parquet(self) -> bytes:
        file = io.BytesIO()
        pl.concat(self.batches, how="vertical_relaxed").write_parquet(file)
        return file.getvalue()

    def write(self, path: Path, added: Mapping[str, Sequence[Any]]) -> None:
        """Write the input's cells and the `added` columns, as .xlsx, .parquet, .jsonl, .tsv or else CSV."""
        suffix = path.suffix.lower()
        if self.path and path.exists() and path.samefile(self.path):
            raise InputError(f"Writing {path} would overwrite the input; choose another place.")
        if suffix == ".xlsx" and len(self) > output.EXCEL_ROWS:
            raise InputError(f"Excel holds {output.EXCEL_ROWS:,} rows, and the table has {len(self):,}; write CSV.")
        batches = self._with_added(added, typed=suffix == ".xlsx")
        if suffix == ".xlsx":
            output.write_workbook(path, batches)
        elif suffix == ".parquet":
            pl.concat(batches, how="vertical_relaxed").write_parquet(path)
        elif suffix in (".jsonl", ".ndjson", ".json"):
            pl.concat(batches, how="vertical_relaxed").write_ndjson(path)
        else:
            separator = "\t" if suffix == ".tsv" else self.grid.separator or ","
            output.write_delimited(path, batches, separator, self.decimal_comma)

    def _with_added(self, added: Mapping[str, Sequence[Any]], typed: bool) -> Iterator[pl.DataFrame]:
        """With `typed`, numbers that the file had as text are numbers, and whole numbers too long for one are text."""
        names = {name: _unused(name, self.columns) for name in added}
        start = 0
        for raw, read in zip(filter(len, self.grid.parts()), self.batches, strict=True):
            own = [
                read[name] if _is_nested(raw[name]) or (typed and _is_retyped(raw[name])) else raw[name]
                for name in self.columns
            ]
            more = [_added(names[name], cells[start : start + len(raw)]) for name, cells in added.items()]
            yield pl.DataFrame(own + more)
            start += len(raw)


def read(source: Any, *, decimal: str = "", date_order: str = "") -> Sheet:
    """Read a file, whose content decides its format, or a pandas or polars frame.

    `decimal` ("." or ",") and `date_order` ("dmy" or "mdy") settle what the cells leave open.
    """
    path = Path(source) if isinstance(source, str | PathLike) else None
    with _naming(path):
        grid = sources.file_grid(path) if path else sources.data_frame_grid(source)
        numbers: Numbers | None = None
        batches = []
        for raw in filter(len, grid.parts()):
            sample = raw.gather_every(max(1, raw.width * len(raw) // _SAMPLE_CELLS))
            numbers = numbers or settle_numbers(sample, decimal, grid.separator)
            batches.append(pl.DataFrame([_wire(numbers.convert(c) if _is_text(c) else c) for c in raw]))
        if not batches or not numbers:
            raise InputError("It has no rows below its header.")
        empty = [name for name in grid.unnamed if all(is_empty(batch[name]) for batch in batches)]
        _refuse_overflow(grid, batches, empty)
        batches = [pl.DataFrame([c for c in batch if c.name not in empty]) for batch in batches]
        return Sheet(grid, with_iso_dates(batches, date_order), "," in numbers.marks.values(), path)


def read_values(path: Path | str) -> list[str]:
    """The values in an `--allowed` file. A file of one column needs no header."""
    path = Path(path)
    with _naming(path):
        if not (values := allowed.listed_values(path)):
            raise InputError("It is empty.")
        return values


@contextmanager
def _naming(path: Path | None) -> Iterator[None]:
    name = path or "the table"
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    except UnicodeEncodeError as error:
        raise InputError(f"Cannot read {name}: {error.object!r:.60} is not valid Unicode.") from error
    except pl.exceptions.PolarsError as error:
        cause = "it is damaged, or a quotation mark is not closed" if path else str(error).splitlines()[0]
        raise InputError(f"Cannot read {name}: {cause}.") from error


def _wire(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric() and not (
        cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= EXACT_WHOLE).any()
    ):
        return cells.cast(pl.Float64)
    if isinstance(cells.dtype, pl.Datetime):
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if isinstance(cells.dtype, pl.Duration):
        return cells.dt.total_microseconds() / 1e6
    if _is_nested(cells):
        return pl.Series(cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def _refuse_overflow(grid: Grid, batches: Sequence[pl.DataFrame], empty: Sequence[str]) -> None:
    """A separator inside a cell shifts the cells after it, which would be misread."""
    if grid.separator and (last := grid.unnamed[-1]) not in empty:
        row = pl.concat(
            batch[last].cast(pl.String).fill_null("").str.strip_chars() != "" for batch in batches
        ).arg_max()
        raise InputError(
            f"Row {row} has more cells than the header; put quotation marks around cells that hold '{grid.separator}'."
        )


def _added(name: str, cells: Sequence[Any]) -> pl.Series:
    column = pl.Series(name, cells, strict=False)
    return (
        column.fill_nan(None) if column.dtype.is_float() else column.cast(pl.String) if _is_nested(column) else column
    )


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(f"kernelgate {name}", taken) if name in taken else name


def _is_text(cells: pl.Series) -> bool:
    return cells.dtype == pl.String


def _is_retyped(cells: pl.Series) -> bool:
    return _is_text(cells) or cells.dtype.is_integer()


def _is_nested(cells: pl.Series) -> bool:
    return cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object)
