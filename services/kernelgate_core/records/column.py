"""One column of a schema, which turns its cells into numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.records.cells import is_missing, level_key, number
from kernelgate_core.records.columns import Cell, Cells, as_list
from kernelgate_core.records.plates import plate
from kernelgate_core.records.times import EPOCH, moment

Kind = Literal["amount", "category", "time", "plate", "identifier", "text"]

# The codes of a category. A plate is a category whose one level is "a valid plate".
EMPTY, UNKNOWN, FIRST_LEVEL = 0, 1, 2
_ISO_LENGTH = len("2024-11-03 07:59:00")


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # of a category, the commonest first
    unit: str = ""  # that the cells of an amount may end with

    def read(self, cells: Cells) -> Doubles | Sequence[float]:
        """Amounts, seconds or codes; NaN for a missing amount or time, and infinity for an unreadable one."""
        if self.kind == "amount":
            return cells if isinstance(cells, np.ndarray) else self._amounts(cells)
        if self.kind == "time":
            return _each_distinct(_moment, as_list(cells))
        if self.kind == "plate":
            return [FIRST_LEVEL if plate(cell) else EMPTY if is_missing(cell) else UNKNOWN for cell in as_list(cells)]
        cells_, codes = as_list(cells), self._codes
        try:
            return list(map(codes.__getitem__, cells_))
        except KeyError:
            return _each_distinct(lambda cell: codes.get(level_key(cell), UNKNOWN), cells_)

    def _amounts(self, cells: Sequence[str]) -> Sequence[float]:
        try:
            return [float(cell) if cell else math.nan for cell in cells]
        except ValueError:
            return _each_distinct(lambda cell: number(cell, self.unit), cells)

    @cached_property
    def _codes(self) -> dict[Cell, int]:
        """By each level's key and, to spare most cells the folding, by its usual spelling."""
        codes: dict[Cell, int] = {}
        for code, level in enumerate(self.levels, FIRST_LEVEL):
            codes[level] = codes[level_key(level)] = code
        return codes | {"": EMPTY}


def _moment(cell: Cell) -> float:
    """`moment`, with a short cut for the ISO form that is twenty times faster."""
    if isinstance(cell, str) and len(cell) == _ISO_LENGTH and cell[4] == "-" and cell[:2] in ("19", "20"):
        try:
            return (datetime.fromisoformat(cell) - EPOCH).total_seconds()
        except (ValueError, TypeError):
            pass
    return moment(cell)


def _each_distinct(read: Callable[[Cell], float], cells: Sequence[Cell]) -> list[float]:
    if len(cells) == 1:
        return [read(cells[0])]
    values = {cell: read(cell) for cell in set(cells)}
    return [values[cell] for cell in cells]
