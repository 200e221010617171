"""Dates and times as seconds from 1970 on the clock as written. A time of day alone is seconds from midnight."""

import math
import re
from datetime import datetime

from kernelgate_core.records.cells import LONGEST_VALUE, MISSING, UNREADABLE, folded, is_missing, number
from kernelgate_core.records.columns import Cell

HOUR = 3600
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1)
EXCEL_DAYS = (20_000, 80_000)  # 1954 to 2119
_EXCEL_EPOCH = 25_569  # Excel's number for 1970-01-01
_CENTURY_TURN = 70  # a two-digit year below this is in the 2000s
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_CLOCK = re.compile(
    r"(?:^|(?<=[ t日号]))(?P<before>上午|下午)? ?(?P<hour>\d{1,2})[:时点](?:(?P<minute>\d{1,2})[:分]?)?"
    r"(?P<second>\d{1,2}(?:[.,]\d+)?)?秒? ?(?P<after>[ap]m)? ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?$"
)
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DATES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d{1,2}) ?(?:[-/.月] ?(?P<day>\d{1,2}) ?[日号]?|月)?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)?",
        rf"(?:[a-z]+,? )?(?P<day>\d{{1,2}})[-. ]+{_NAME}[-, ]+(?P<year>\d\d|\d{{4}})",
        rf"(?:[a-z]+,? )?{_NAME} (?P<day>\d{{1,2}})(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
        r"(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4})",
    )
]


def moment(cell: Cell) -> float:
    """Seconds, MISSING or UNREADABLE. `03/11/2024` is unreadable, since either number could be the month."""
    if is_missing(cell):
        return MISSING
    try:
        if not isinstance(cell, str):
            return _from_number(cell)
        if len(cell) > LONGEST_VALUE:
            return UNREADABLE
        return _from_number(value) if math.isfinite(value := number(cell)) else _from_text(folded(cell))
    except (ValueError, OverflowError):
        return UNREADABLE


def _from_number(value: float) -> float:
    """Excel's days, packed digits such as 20241103075900, or Unix seconds or milliseconds."""
    if 0 <= value < 1:
        return float(round(value * DAY))
    if EXCEL_DAYS[0] < value < EXCEL_DAYS[1]:
        return float(round((value - _EXCEL_EPOCH) * DAY))
    if 1e9 < value < 4e9:
        return value
    if 1e12 < value < 4e12:
        return value / 1000
    if (digits := re.fullmatch(r"(\d{6}|\d{8})(?:(\d\d)(\d\d)(\d\d)?)?\.0", str(float(value)))) is None:
        return UNREADABLE
    return _from_text(f"{digits[1]} {digits[2] or 0}:{digits[3] or 0}:{digits[4] or 0}")


def _from_text(text: str) -> float:
    if (clock := _CLOCK.search(text)) is None:
        return _midnight(text)
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    second = float((clock["second"] or "0").replace(",", "."))
    if half := clock["before"] or clock["after"]:
        hour = hour % 12 + 12 * (half in ("pm", "下午")) if hour <= 12 else hour
    seconds = hour * HOUR + minute * 60 + second
    if minute > 59 or second > 60 or seconds > DAY:
        return UNREADABLE
    date = text[: clock.start()].rstrip(" ,t")
    return seconds + (_midnight(date) if date else 0)


def _midnight(text: str) -> float:
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)
    if match is None:
        return UNREADABLE
    parts, year = match.groupdict(), int(match["year"])
    if "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        if month < day <= 12:
            return UNREADABLE
    else:
        month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else int(parts["month"])
        day = int(parts["day"] or 1)
    if year < 100:
        year += 2000 if year < _CENTURY_TURN else 1900
    # Excel puts a time of day on its day zero.
    return 0 if year == 1899 else (datetime(year, month, day) - EPOCH).total_seconds()
