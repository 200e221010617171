"""Printing for people, and for programs. Users' text is never read as markup or as terminal codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any, TextIO

from kernelgate.names import legible

_CONTROL_CODES = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "?")
_STRAY_BYTE = re.compile(r"(\\\\|\\ud[89ab]..\\u)|\\udc(..)")  # in JSON: no escaped backslash, no half of a pair


def say(text: str = "") -> None:
    print(_printable(text, sys.stdout), flush=True)


def warn(text: str) -> None:
    print(_printable(text, sys.stderr), file=sys.stderr, flush=True)


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*headers, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(_printable(str(cell), sys.stdout)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 240)
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n", flush=True)


def say_json(value: object) -> None:
    print(to_json(value), flush=True)


def to_json(value: object) -> str:
    """ASCII that strict parsers take: a file name's stray bytes are spelt as `legible` does."""
    line = json.dumps(value, default=_jsonable, allow_nan=False)
    return _STRAY_BYTE.sub(lambda match: match[1] or f"%{match[2].upper()}", line)


def as_fields(value: Any, *without: str) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value) if field.name not in without}


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else ""


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _printable(text: str, stream: TextIO) -> str:
    return legible(text).translate(_CONTROL_CODES).encode(stream.encoding, "backslashreplace").decode(stream.encoding)


def _jsonable(value: object) -> object:
    if is_dataclass(value):
        return as_fields(value, "preview", "thumbnail")
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} has no JSON form")
