"""A table's schema, from its cells and the user's overrides, with notes that say what was decided."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse, islice
from typing import cast

import numpy as np

from kernelgate_core.arrays import Doubles, Ints
from kernelgate_core.errors import InputError
from kernelgate_core.records.cells import is_missing
from kernelgate_core.records.column import Column, Kind
from kernelgate_core.records.columns import Cells, Records, as_list, find_columns, listing
from kernelgate_core.records.fitting import calendar
from kernelgate_core.records.fitting.kinds import judge, levels_of
from kernelgate_core.records.plates import is_personal
from kernelgate_core.records.schema import Schema, Values

_DROP = "drop"
_HEADINGS = {
    "amount": "Amounts",
    "category": "Categories",
    "time": "Times",
    "plate": "Plates",
    "identifier": "Identifiers and calendar counts",
    "text": "Free text",
    _DROP: "Dropped",
}


def infer_columns(
    records: Records, overrides: Mapping[str, str], allowed: Mapping[str, Sequence[str]] | None = None
) -> list[Column]:
    """Each column but the dropped ones. One with a list of allowed values is a category that knows them all."""
    lists = dict(zip(find_columns(records, list(allowed or {})), (allowed or {}).values(), strict=True))
    chosen = dict.fromkeys(lists, "category") | chosen_kinds(records, overrides)
    columns = []
    for name, cells in records.items():
        if name in lists and chosen[name] != "category":
            raise InputError(f"'{name}' has a list of allowed values, so its kind must be category.")
        if chosen.get(name) == _DROP:
            continue
        column = judge(name, cells)
        if name in chosen:
            _refuse_personal(column, chosen[name], cells, lists.get(name, ()))
            column = replace(column, kind=cast("Kind", chosen[name]))
        elif column.kind == "amount" and calendar.is_excel_time(np.asarray(column.read(cells))):
            column = replace(column, kind="time")
        columns.append(with_levels(column, records, lists.get(name, ())))
    when = calendar.timeline(_times(columns, records))
    return [
        Column(column.name, "identifier")
        if when is not None and column.name not in chosen and _follows(column, records, when)
        else column
        for column in columns
    ]


def chosen_kinds(records: Records, overrides: Mapping[str, str]) -> dict[str, str]:
    """The user's kinds, by the names that the table gives those columns."""
    for name, kind in overrides.items():
        if kind not in _HEADINGS:
            raise InputError(f"'{kind}', given for '{name}', is not a kind; choose from {', '.join(_HEADINGS)}.")
    return dict(zip(find_columns(records, list(overrides)), overrides.values(), strict=True))


def with_levels(column: Column, records: Records, also: Sequence[str] = ()) -> Column:
    if column.kind == "plate":
        return replace(column, levels=("a valid plate",))
    return replace(column, levels=levels_of(records[column.name], also)) if column.kind == "category" else column


def build_schema(columns: Sequence[Column], records: Records) -> Schema:
    """The schema of those columns that give an amount or a category."""
    used = [column for column in columns if column.kind not in ("identifier", "text")]
    times = _times(used, records)
    spans = calendar.find_spans(times)
    # The hour at the start of a span follows from the span and the hour at its end.
    clocks = tuple(place for place in calendar.find_clocks(times) if all(place not in span.start for span in spans))
    idle = set(times).difference(clocks, *(span.start + span.end for span in spans))
    if len(idle) == len(used):
        raise InputError(
            "No column holds amounts, categories or times of day to learn from; name one with --column NAME=KIND."
        )
    if idle:
        return build_schema([column for place, column in enumerate(used) if place not in idle], records)
    return Schema(tuple(used), spans, clocks)


def column_notes(columns: Sequence[Column], records: Records, schema: Schema) -> list[str]:
    kinds: dict[str, str] = dict.fromkeys(records, _DROP) | {column.name: column.kind for column in columns}
    lists = {heading: [name for name in kinds if kinds[name] == kind] for kind, heading in _HEADINGS.items()}
    lists["Time between"] = [amount.name for amount in schema.amounts if amount.kind == "time"]
    lists["Hour of the day"] = [schema.names[place] for place in schema.clocks]
    lists["Not used"] = [name for name in kinds if kinds[name] != _DROP and name not in schema.names]
    return [
        f"{heading}: {', '.join(names) if len(names) <= 64 else listing(names)}."
        for heading, names in lists.items()
        if names
    ]


def unreadable_note(values: Values, rows: Ints) -> list[str]:
    """Say which of the table's `rows` are left out, or refuse if most are. No cell is quoted."""
    if not values.problems:
        return []
    place, problem = next(iter(values.problems.items()))
    count = f"{len(values.problems):,} of {len(rows):,} rows"
    first = f"the first is row {rows[place]}, where '{problem.column}' is not {problem.expected}"
    if len(values.problems) > len(rows) / 2:
        raise InputError(f"{count} have an unreadable cell; {first}. Correct it, or use --column NAME=KIND.")
    return [f"Left out for an unreadable cell: {count}; {first}."]


def _refuse_personal(judged: Column, kind: str, cells: Cells, listed: Sequence[str]) -> None:
    present = list(islice(filterfalse(is_missing, as_list(cells)), 200))
    personal = judged.kind in ("plate", "identifier") and sum(map(is_personal, present)) > len(present) / 2
    if (personal and kind in ("amount", "category")) or any(map(is_personal, listed)):
        raise InputError(
            f"'{judged.name}' holds plates or telephone numbers, which no model may store; "
            "it cannot be an amount or a category, or have a list of allowed values."
        )


def _follows(column: Column, records: Records, when: Doubles) -> bool:
    follows = {"amount": calendar.amount_follows, "category": calendar.category_follows}.get(column.kind)
    return follows is not None and follows(np.asarray(column.read(records[column.name]), np.float64), when)


def _times(columns: Sequence[Column], records: Records) -> dict[int, Doubles]:
    """The seconds in each time column, by its place; NaN where there are none."""
    read = {i: np.asarray(c.read(records[c.name]), np.float64) for i, c in enumerate(columns) if c.kind == "time"}
    return {place: np.where(np.isinf(values), np.nan, values) for place, values in read.items()}
