"""What the time columns say: which of them belong together, and which other columns only follow the calendar."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from scipy.stats import spearmanr

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.records.column import FIRST_LEVEL
from kernelgate_core.records.schema import Span
from kernelgate_core.records.times import DAY, EXCEL_DAYS

_MAX_INSTANTS = 12
_ENOUGH_ROWS = 10
_TOGETHER = 0.8  # the correlation of two instants from which the time between them is an amount


def find_clocks(times: Mapping[int, Doubles]) -> tuple[int, ...]:
    """The columns with a time of day, unless they cover so little time that the next hours are merely later."""
    known = {place: values[~np.isnan(values)] for place, values in times.items()}
    return tuple(
        place for place, values in known.items() if (values % DAY).any() and (_undated(values) or np.ptp(values) > DAY)
    )


def find_spans(times: Mapping[int, Doubles]) -> tuple[Span, ...]:
    """The fewest spans that join the instants which move together, the closest pairs first."""
    instants = dict(list(_instants(times).items())[:_MAX_INSTANTS])
    candidates = []
    for (first, a), (second, b) in combinations(instants.items(), 2):
        both = ~np.isnan(a + b)
        if both.sum() < _ENOUGH_ROWS:
            continue
        a, b, wraps = a[both], b[both], _undated(a[both]) or _undated(b[both])
        gap = (b - a + DAY / 2) % DAY - DAY / 2 if wraps else b - a
        # A date alone has no time of day to compare, and the hours of an export of one day barely correlate.
        comparable = not wraps or ((a % DAY).any() and (b % DAY).any())
        if comparable and (wraps or _rank_correlation(a, b) > _TOGETHER or np.quantile(np.abs(gap), 0.9) < DAY):
            start, end = (first, second) if np.sign(gap).sum() >= 0 else (second, first)
            candidates.append((wraps, float(np.ptp(np.quantile(gap, [0.1, 0.9]))), start, end))
    family, spans = {instant: instant for instant in instants}, []
    for wraps, _, start, end in sorted(candidates):
        if (old := family[end]) != (new := family[start]):
            family = {instant: new if root == old else root for instant, root in family.items()}
            spans.append(Span(start, end, wraps))
    return tuple(spans)


def timeline(times: Mapping[int, Doubles]) -> Doubles | None:
    """When each row happened: the dated column that spans the least time, which a date of birth does not."""
    full = [values for values in times.values() if np.isnan(values).mean() < 0.1]
    dated = [values for values in full if not _undated(values[~np.isnan(values)])]
    return min(dated, key=lambda values: float(np.ptp(np.nanquantile(values, [0.05, 0.95]))), default=None)


def is_excel_time(numbers: Doubles) -> bool:
    """Excel's day numbers look like any amount, except that they lie close together and rise down the table."""
    known = numbers[np.isfinite(numbers)]
    close = len(known) >= _ENOUGH_ROWS and EXCEL_DAYS[0] < known.min() < known.max() < EXCEL_DAYS[1]
    return bool(close and np.ptp(known) < 1500 and abs(_rank_correlation(known, np.arange(len(known)))) > 0.9)


def amount_follows(numbers: Doubles, when: Doubles) -> bool:
    """Whether an amount is a part of the date, or a counter that only ever moves one way."""
    known = np.isfinite(numbers + when)
    numbers, days = numbers[known], when[known].astype("datetime64[s]").astype("datetime64[D]")
    if len(numbers) < _ENOUGH_ROWS:
        return False
    months = days.astype("datetime64[M]").astype(np.int64)
    parts = months // 12 + 1970, months % 12 + 1, (days - days.astype("datetime64[M]")).astype(np.int64) + 1
    if any((numbers == part).mean() > 0.9 for part in parts):
        return True
    return abs(_rank_correlation(numbers, when[known])) > 0.98


def category_follows(codes: Doubles, when: Doubles) -> bool:
    """Whether values come and go with time, as batch numbers do: most of each fifth of the rows are new ones."""
    known = (codes >= FIRST_LEVEL) & np.isfinite(when)
    in_order = codes[known][np.argsort(when[known], kind="stable")]
    if len(in_order) < 10 * _ENOUGH_ROWS:
        return False
    fifths = np.array_split(in_order, 5)
    return bool(np.mean([np.isin(fifths[k], np.concatenate(fifths[:k])).mean() for k in range(1, 5)]) < 0.6)


def _instants(times: Mapping[int, Doubles]) -> dict[tuple[int, ...], Doubles]:
    """A column of dates joins the column of times of day that follows it."""
    instants: dict[tuple[int, ...], Doubles] = {}
    for place, values in times.items():
        dates = instants.get((place - 1,))
        if dates is not None and not np.nansum(dates % DAY) and _undated(values[~np.isnan(values)]):
            instants[place - 1, place] = instants.pop((place - 1,)) + values
        else:
            instants[place,] = values
    return instants


def _undated(values: Doubles) -> bool:
    return bool(((values >= 0) & (values <= DAY)).all())


def _rank_correlation(a: Doubles, b: Doubles | Ints) -> float:
    if not np.ptp(a) or not np.ptp(b):
        return 0
    return float(spearmanr(a, b).statistic)
