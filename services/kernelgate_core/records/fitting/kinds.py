"""The kind of a column, judged from its cells alone: no header means anything."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.records.cells import folded, is_missing, level_key, number, spelled
from kernelgate_core.records.column import Column, Kind
from kernelgate_core.records.columns import Cell, Cells, as_list
from kernelgate_core.records.plates import is_personal, plate
from kernelgate_core.records.times import DAY, moment

MAX_LEVELS = 1000
_CELLS_JUDGED = 2000
_MOST = 0.8  # of the cells make a kind; the rest are slips
_FEW_VALUES = 32
_CODE_DIGITS = 8  # whole numbers that all have the same number of digits, this many or more, are not amounts
_FIRST_SIGHTS = 0.3  # with a greater share of cells that occur once, the next cell is too often new for a category
_YEARS = (25 * 365 * DAY, 80 * 365 * DAY)  # 1995 to 2050: where a bare number may be a time
_PERIOD = re.compile(  # a month, quarter or year by name, whose next value is only the calendar moving on
    r"(\d{4}[-年 ]?)?(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|nov(ember)?|dec(ember)?|[\d一二三四五六七八九十]{1,2}月份?|第?[1-4一二三四]季度)([- ]\d{2,4})?"
    r"|\d{4}[- ]?(q[1-4]|w\d\d|年度?)"
)
_UNIT = re.compile(r"[\d.,]+ ?([^\d\s.,]{1,6})")


def judge(name: str, cells: Cells) -> Column:
    """The column without its levels."""
    if isinstance(cells, np.ndarray):
        numbers = cells[np.isfinite(cells)]
        return Column(name, _number_kind(numbers) if len(numbers) else "category")
    counts = Counter(cells)
    blanks = {cell for cell in counts if len(cell) < 8 and is_missing(cell)}
    present = [cell for cell in cells if cell not in blanks]
    if not present:
        return Column(name, "category")
    sample = Counter(present[:: math.ceil(len(present) / _CELLS_JUDGED)])

    def share(holds: Callable[[str], object]) -> float:
        return sum(count for cell, count in sample.items() if holds(cell)) / sample.total()

    if share(plate) > 0.5:
        return Column(name, "plate")
    if share(is_personal) > 0.5 or share(lambda cell: _PERIOD.fullmatch(folded(cell))) == 1:
        return Column(name, "identifier")
    unit = _unit(sample) if len(sample) > _FEW_VALUES else ""
    numeric = share(lambda cell: math.isfinite(number(cell, unit)))
    # Grades such as 1, 2, 3 and "3+" are categories, not amounts with slips.
    if numeric == 1 or (numeric >= _MOST and (len(sample) > _FEW_VALUES or _slips_are_rare(sample))):
        numbers = np.asarray(Column(name, "amount", unit=unit).read(present))
        kind = _number_kind(numbers[np.isfinite(numbers)])
        if kind == "amount" and share(lambda cell: re.fullmatch(r"0\d+", cell.strip())) > 0.05:
            kind = _text_kind(counts, present)
        return Column(name, kind, unit=unit)
    if share(lambda cell: math.isfinite(moment(cell))) >= _MOST:
        return Column(name, "time")
    return Column(name, _text_kind(counts, present))


def levels_of(cells: Cells, also: Sequence[str] = ()) -> tuple[str, ...]:
    """The commonest spelling of the commonest values, then those of `also` that are new. None is personal."""
    if isinstance(cells, np.ndarray):
        cells = cells[np.isfinite(cells)]
    totals: Counter[Cell] = Counter()
    spellings: dict[Cell, str] = {}
    for cell, count in Counter(as_list(cells)).most_common(10 * MAX_LEVELS):
        if (key := level_key(cell)) != "" and not is_personal(cell):
            totals[key] += count
            spellings.setdefault(key, spelled(key if isinstance(key, float) else cell))
    levels = {key: spellings[key] for key, _ in totals.most_common(MAX_LEVELS)}
    for value in also:
        if (key := level_key(value)) != "":
            levels.setdefault(key, value.strip())
    return tuple(levels.values())


def _number_kind(numbers: Doubles) -> Kind:
    low, high = float(numbers.min()), float(numbers.max())
    if low < 0 or (numbers % 1).any():
        return "amount"
    distinct = np.unique(numbers)
    sample = distinct[:: math.ceil(len(distinct) / 100)].tolist()
    if sum(map(is_personal, sample)) > len(sample) / 2:
        return "identifier"
    digits = len(spelled(low))
    if digits == len(spelled(high)) >= 6:
        if all(_YEARS[0] < moment(value) < _YEARS[1] for value in sample):
            return "time"
        if digits >= _CODE_DIGITS:
            return "category" if len(distinct) <= min(_FEW_VALUES, len(numbers) / 4) else "identifier"
    # A serial number: no two rows share one, and they are in order or leave few gaps.
    if len(numbers) >= 20 and len(distinct) >= 0.98 * len(numbers):
        steps = np.diff(numbers)
        if high - low < 3 * len(numbers) or max((steps > 0).mean(), (steps < 0).mean()) > 0.95:
            return "identifier"
    return "amount"


def _text_kind(counts: Counter[str], present: Sequence[str]) -> Kind:
    if sum(count == 1 for count in counts.values()) <= max(2, _FIRST_SIGHTS * len(present)):
        return "category"
    sample = present[:_CELLS_JUDGED]
    return "identifier" if sum(cell.isascii() and " " not in cell for cell in sample) > len(sample) / 2 else "text"


def _unit(sample: Counter[str]) -> str:
    """The ending that most cells have after a number, such as `kg`."""
    endings = Counter(match[1] for cell in sample if (match := _UNIT.fullmatch(folded(cell))))
    common = [unit for unit, count in endings.items() if count > len(sample) / 2 and unit != "%"]
    return common[0] if common else ""


def _slips_are_rare(sample: Counter[str]) -> bool:
    return all(count <= max(1, sample.total() / 200) for cell, count in sample.items() if math.isinf(number(cell)))
