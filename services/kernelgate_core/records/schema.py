"""From records to a matrix of amounts and a matrix of category codes, by what training found in each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelgate_core.arrays import Doubles, Ints, Reals
from kernelgate_core.errors import InputError
from kernelgate_core.records.cells import shown
from kernelgate_core.records.column import EMPTY, FIRST_LEVEL, Column, Kind
from kernelgate_core.records.columns import Cells, Records, find_columns, row_count
from kernelgate_core.records.times import DAY, HOUR

LARGEST = 1e30  # its square is a double, and it is a float32
_HOURS = tuple(f"{hour:02}:00–{hour:02}:59" for hour in range(24))


@dataclass(frozen=True)
class Span:
    """The time from one instant to another. An instant is a column, or a date column and a time-of-day column."""

    start: tuple[int, ...]
    end: tuple[int, ...]
    wraps: bool = False  # one of them has no date, so the span is taken to be under a day

    def seconds(self, values: Doubles) -> Doubles:
        """From the values of all columns, (columns, rows)."""
        seconds: Doubles = values[self.end[0]] - values[self.start[0]]
        for column in self.end[1:]:
            seconds += values[column]
        for column in self.start[1:]:
            seconds -= values[column]
        return seconds % DAY if self.wraps else seconds


@dataclass(frozen=True)
class Quantity:
    """An amount or a category as the user knows it: a column, or something worked out from the time columns."""

    name: str
    kind: Kind
    column: int  # whose cell a reason shows
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Problem:
    """The cell that keeps a row from being scored."""

    column: str
    seen: str
    expected: str

    @property
    def text(self) -> str:
        return f"{self.column} is {repr(self.seen) if self.seen else 'empty'}, where {self.expected} is expected."


@dataclass(frozen=True)
class Values:
    amounts: Reals  # (rows, amounts); NaN where missing or unreadable
    codes: Ints  # (rows, categories)
    problems: dict[int, Problem]
    cells: Sequence[Cells] = ()  # of each column, as they came


@dataclass(frozen=True)
class Schema:
    """The columns that a model reads. Others, such as identifiers, need not be there."""

    columns: tuple[Column, ...]
    spans: tuple[Span, ...] = ()
    clocks: tuple[int, ...] = ()  # the time columns whose hour of the day counts; a span's start has none

    def __post_init__(self) -> None:
        if not self.columns or len(set(self.names)) < len(self.names):
            raise ValueError("a schema needs columns with different names")
        instants = [instant for span in self.spans for instant in (span.start, span.end)]
        if not all(instants) or not set(self.clocks).union(*instants) <= set(self._places("time")):
            raise ValueError("spans and clocks must name time columns")
        if max(len(self.spans), len(self.clocks)) > len(self.columns):
            raise ValueError("a schema has no more spans or clocks than columns")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def amounts(self) -> tuple[Quantity, ...]:
        """The amount columns, then the spans, whose kind is "time"."""
        return tuple(Quantity(self.names[i], "amount", i) for i in self._places("amount")) + tuple(
            Quantity(f"{self.names[span.start[-1]]} → {self.names[span.end[-1]]}", "time", span.end[-1])
            for span in self.spans
        )

    @cached_property
    def categories(self) -> tuple[Quantity, ...]:
        """The category and plate columns, then the hours of the day, whose kind is "time"."""
        columns = [(i, self.columns[i]) for i in self._places("category", "plate")]
        return tuple(Quantity(column.name, column.kind, i, column.levels) for i, column in columns) + tuple(
            Quantity(self.names[i], "time", i, _HOURS) for i in self.clocks
        )

    @cached_property
    def sizes(self) -> Ints:
        """How many codes each category has."""
        return np.array([FIRST_LEVEL + len(category.levels) for category in self.categories], np.int64)

    @cached_property
    def numeric(self) -> bool:
        return len(self._places("amount")) == len(self.columns)

    def read(self, records: Records) -> Values:
        cells = [records[name] for name in find_columns(records, self.names)]
        rows, derived = row_count(records), len(self.spans) + len(self.clocks)
        read = [column.read(its) for column, its in zip(self.columns, cells, strict=True)]
        values = np.array(read + read[:1] * derived, np.float64).reshape(len(read) + derived, rows)
        problems = self._unreadable(values[: len(read)], cells) if _any_huge(values) else {}
        lines = values[:, 0] if rows == 1 else values  # arithmetic on scalars costs a fraction of that on arrays
        for place, span in enumerate(self.spans, len(read)):
            lines[place] = span.seconds(lines)
        for place, column in enumerate(self.clocks, len(read) + len(self.spans)):
            lines[place] = lines[column] // HOUR % 24 + FIRST_LEVEL
        amounts, codes = values.take(self._layout[0], 0), np.fmax(values.take(self._layout[1], 0), EMPTY)
        return Values(amounts.T, codes.T.astype(np.int64), problems, cells)

    def read_matrix(self, matrix: Reals) -> Values:
        """Read rows of numbers in the order of the columns. The matrix is not copied unless it has a huge value."""
        if not self.numeric:
            raise InputError("The model has columns that are not amounts, so it takes named columns, not a matrix.")
        if matrix.ndim != 2 or matrix.shape[1] != len(self.columns):
            raise InputError(f"The matrix has the shape {matrix.shape}; the model takes {len(self.columns)} columns.")
        cells: Sequence[Cells] = matrix.T  # type: ignore[assignment]
        problems = {}
        if _any_huge(matrix):
            matrix = matrix.copy()
            problems = self._unreadable(matrix.T, cells)
        return Values(matrix, np.empty((len(matrix), 0), np.int64), problems, cells)

    def _unreadable(self, values: Reals, cells: Sequence[Cells]) -> dict[int, Problem]:
        """Name each row's first unreadable cell, and make all of them missing in `values`. Cut off huge ones."""
        bad, problems = np.isinf(values), {}
        rows = np.flatnonzero(bad.any(axis=0))
        for row, place in zip(rows.tolist(), bad[:, rows].argmax(axis=0).tolist(), strict=True):
            column = self.columns[place]
            expected = "a time such as 2024-11-03 07:59" if column.kind == "time" else "a number such as 1234.5"
            problems[row] = Problem(column.name, shown(cells[place][row]), expected)
        values[bad] = np.nan
        values.clip(-LARGEST, LARGEST, out=values)
        return problems

    def _places(self, *kinds: Kind) -> list[int]:
        return [i for i, column in enumerate(self.columns) if column.kind in kinds]

    @cached_property
    def _layout(self) -> tuple[Ints, Ints]:
        """Where the amounts and the codes are among the columns, spans and hours."""
        spans, hours = len(self.columns), len(self.columns) + len(self.spans)
        return (
            np.array([*self._places("amount"), *range(spans, hours)], np.int64),
            np.array([*self._places("category", "plate"), *range(hours, hours + len(self.clocks))], np.int64),
        )


def _any_huge(values: Reals) -> bool:
    return bool(np.count_nonzero(np.abs(values) > LARGEST))


def numeric_schema(names: Sequence[str]) -> Schema:
    return Schema(tuple(Column(name, "amount") for name in names))


def require_complete(schema: Schema, values: Values) -> tuple[Reals, dict[int, Problem]]:
    """Finite amounts and the problems, for an imported model, which has no way to fill an empty cell."""
    empty = np.isnan(values.amounts)
    if not empty.any():
        return values.amounts, values.problems
    rows = np.flatnonzero(empty.any(axis=1)).tolist()
    problems = {row: Problem(schema.amounts[empty[row].argmax()].name, "", "a number") for row in rows}
    return np.where(empty, 0, values.amounts), problems | values.problems
