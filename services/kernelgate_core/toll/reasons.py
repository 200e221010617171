"""Reasons as sentences, in the user's own columns and units."""

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np

from kernelgate_core.arrays import Doubles, Reals
from kernelgate_core.records.cells import shown
from kernelgate_core.records.column import EMPTY, FIRST_LEVEL
from kernelgate_core.records.schema import Problem, Quantity, Values
from kernelgate_core.records.times import DAY, HOUR

MAX_REASONS = 3


@dataclass(frozen=True)
class Reason:
    column: str
    seen: str
    expected: str
    text: str  # a whole sentence


TOGETHER = Reason("", "", "", "The record's values are unusual together, though none is by itself.")


def unreadable(problem: Problem) -> Reason:
    return Reason(problem.column, problem.seen, problem.expected, problem.text)


def out_of_range(amount: Quantity, value: float, low: float, high: float, why: str) -> Reason:
    """`why` ends the sentence, as in "given the route"."""
    if amount.kind == "time":
        seen, ends = _duration(value), (_duration(low), _duration(high))
    else:
        # Enough decimals to show the width of the range, and that the value is outside it.
        detail = min(high - low, 10 * max(low - value, value - high)) if not low <= value <= high else high - low
        decimals = min(12, max(0, 1 - math.floor(math.log10(detail)))) if 0 < detail < math.inf else 12
        seen, ends = f"{value:.12g}", (f"{round(low, decimals) + 0:.12g}", f"{round(high, decimals) + 0:.12g}")
    expected = ends[0] if ends[0] == ends[1] else f"{ends[0]} to {ends[1]}"
    return Reason(amount.name, seen, expected, f"{amount.name} is {seen}, where {expected} is expected{why}.")


def empty_amount(amount: Quantity, share: float) -> Reason:
    return Reason(amount.name, "", "a value", f"{amount.name} is empty, which it seldom is ({_percent(share)}).")


def rare_value(category: Quantity, seen: str, share: float, usual: str, context: str = "") -> Reason:
    """`context` names the value of another category that this one seldom goes with."""
    if category.kind == "plate" and seen:
        text = f"{category.name} is '{seen}', which is not a valid plate."
        return Reason(category.name, seen, category.levels[0], text)
    records = f"past records where {context}" if context else "past records"
    often = f"as in only {_percent(share)} of" if share else "unlike any of the"
    return Reason(category.name, seen, usual, f"{statement(category, seen)}, {often} {records}; usual: {usual}.")


def unlisted(category: Quantity, seen: str) -> Reason:
    text = f"{statement(category, seen)}, which is not on the list of allowed values."
    return Reason(category.name, seen, "a listed value", text)


def statement(category: Quantity, seen: str) -> str:
    if not seen:
        return f"{category.name} is empty"
    return f"{category.name} is in {seen}" if category.kind == "time" else f"{category.name} is '{seen}'"


def category_cell(category: Quantity, code: int, values: Values, row: int) -> str:
    """What the row has in a category."""
    if code == EMPTY:
        return ""
    return category.levels[code - FIRST_LEVEL] if category.kind == "time" else shown(values.cells[category.column][row])


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%"


def _duration(seconds: float) -> str:
    sign, seconds = "-" * (seconds < 0), abs(seconds)
    if seconds < 2 * 60:
        return f"{sign}{seconds:.3g} s"
    if seconds < HOUR:
        return f"{sign}{seconds / 60:.1f} min"
    if seconds < 3 * DAY:
        hours, minutes = divmod(round(seconds / 60), 60)
        return f"{sign}{hours} h {minutes:02} min"
    return f"{sign}{seconds / DAY:.1f} days"


def farthest_outside(rows: Reals, low: Doubles, high: Doubles) -> list[list[int]]:
    """For each row, the few features that are farthest outside their ranges, relative to the widths of those."""
    excess = np.maximum(low - rows, rows - high) / np.maximum(high - low, 1e-12)
    worst = np.argsort(-excess, axis=1, kind="stable")[:, :MAX_REASONS]
    outside = np.take_along_axis(excess, worst, axis=1) > 1e-6
    return [list(compress(*row)) for row in zip(worst.tolist(), outside.tolist(), strict=True)]
