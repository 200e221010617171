"""Records that a program holds as dicts, turned into columns."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from kernelgate.errors import InputError
from kernelgate.wire import Columns

EXACT_WHOLE = 10**15  # a float64 holds every whole number below this; longer ones are ids, and travel as text


def columns_of(records: Sequence[Mapping[str, object]]) -> Columns:
    """A key that a record lacks, or None, is a missing cell."""
    try:
        names = dict.fromkeys(name for record in records for name in record.keys())  # noqa: SIM118
    except AttributeError as error:
        raise InputError("Each record must be a dict of cells by column name.") from error
    return {str(name): column_of([record.get(name) for record in records]) for name in names}


def texts_of(record: Mapping[str, object]) -> Columns:
    """A cell has one value as a number or as text, and for one record texts cost far less than arrays at both ends."""
    return {str(name): [cell if type(cell) is str else _text(cell)] for name, cell in record.items()}


def column_of(cells: Sequence[object]) -> NDArray[np.float64] | list[str]:
    for cell in cells:
        if type(cell) is not float and cell is not None and not _is_number(cell):
            return [cell if type(cell) is str else _text(cell) for cell in cells]
    return np.array(cells, np.float64)


def _is_number(cell: object) -> bool:
    if isinstance(cell, (str, bool)):
        return False
    if isinstance(cell, (int, np.integer)):
        return abs(int(cell)) < EXACT_WHOLE
    return isinstance(cell, (float, Real, Decimal))


def _text(cell: object) -> str:
    text = str(float(cell)).removesuffix(".0") if _is_number(cell) else str(cell)  # type: ignore[arg-type]
    if isinstance(cell, (bool, np.bool_)):
        return text.lower()
    return "" if text in ("None", "nan", "<NA>", "NaT") else text
