"""PGM-OCSVM's encoding: an integer for each character of a plate or an id, and for each part of a date and time."""

import string
from collections.abc import Sequence

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.records.cells import spelled
from kernelgate_core.records.column import FIRST_LEVEL, Column
from kernelgate_core.records.columns import Cells, as_list
from kernelgate_core.records.plates import ENDINGS, LONGEST_PLATE, PROVINCES, plate
from kernelgate_core.records.schema import LARGEST
from kernelgate_core.records.times import DAY, HOUR

_ID_LENGTH = 12  # the last characters of an id
_TIME_PARTS = ("year", "month", "day", "hour", "minute", "second")
_PROVINCE_NUMBERS = {character: number for number, character in enumerate(PROVINCES, 1)}
# The method gives a character a number up to 40, so the rarest endings share the last.
_CHARACTER_NUMBERS = {
    character: min(number, 40) for number, character in enumerate(string.digits + string.ascii_uppercase + ENDINGS, 1)
}


def part_names(column: Column) -> list[str]:
    """What each of the column's numbers is; "" where the number is the column itself."""
    if column.kind == "plate":
        return ["province", *(f"character {place}" for place in range(2, LONGEST_PLATE + 1))]
    if column.kind == "identifier":
        return [f"character {place} from the end" for place in range(_ID_LENGTH, 0, -1)]
    return list(_TIME_PARTS) if column.kind == "time" else [""]


def digits(columns: Sequence[Column], cells: Sequence[Cells]) -> Doubles:
    """(rows, parts), with NaN for an amount or a time that is missing or unreadable."""
    return np.column_stack([_parts(column, its) for column, its in zip(columns, cells, strict=True)])


def _parts(column: Column, cells: Cells) -> Doubles:
    if column.kind == "plate":
        plates = [plate(cell).ljust(LONGEST_PLATE) for cell in as_list(cells)]
        rows = [[_PROVINCE_NUMBERS.get(text[0], 0), *_characters(text[1:])] for text in plates]
        return np.array(rows, np.float64).reshape(-1, LONGEST_PLATE)
    if column.kind == "identifier":
        ids = [spelled(cell).upper().lstrip("0")[-_ID_LENGTH:].rjust(_ID_LENGTH, "0") for cell in as_list(cells)]
        return np.array(list(map(_characters, ids)), np.float64).reshape(-1, _ID_LENGTH)
    values = np.asarray(column.read(cells), np.float64)
    values = np.where(np.isinf(values), np.nan, values.clip(-LARGEST, LARGEST))
    if column.kind == "category":  # numbered from the commonest, with 0 for an empty or unknown one
        return np.maximum(values - FIRST_LEVEL + 1, 0)
    return _time_parts(values) if column.kind == "time" else values


def _characters(text: str) -> list[int]:
    return [_CHARACTER_NUMBERS.get(character, 0) for character in text]


def _time_parts(seconds: Doubles) -> Doubles:
    days = (np.nan_to_num(seconds) // DAY).astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    day, clock = (days - months).astype(np.int64), seconds % DAY
    parts = np.column_stack([year + 1970, month + 1, day + 1, clock // HOUR, clock % HOUR // 60, clock % 60])
    return np.where(np.isnan(seconds)[:, None], np.nan, parts)
