"""Printing for people, and for programs. Users' text is never read as markup or as terminal codes."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

_CONTROL_CODES = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "?")


def say(text: str = "") -> None:
    print(text.translate(_CONTROL_CODES), flush=True)


def warn(text: str) -> None:
    print(text.translate(_CONTROL_CODES), file=sys.stderr, flush=True)


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*headers, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(str(cell).translate(_CONTROL_CODES)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 240).print(table)


def say_json(value: object) -> None:
    print(to_json(value), flush=True)


def to_json(value: object) -> str:
    return json.dumps(value, default=_jsonable, allow_nan=False)


def as_fields(value: Any, *without: str) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value) if field.name not in without}


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else ""


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _jsonable(value: object) -> object:
    if is_dataclass(value):
        return as_fields(value, "preview", "thumbnail")
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} has no JSON form")
