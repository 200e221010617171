"""A file of allowed values: one a line, or a catalogue with a header."""

import re
from pathlib import Path

import polars as pl

from kernelgate.tables.delimited import as_utf8
from kernelgate.tables.layout import is_empty
from kernelgate.tables.sources import file_grid

_BRACKETS = re.compile(r"\s*[(（]([^()（）]*)[)）]\s*")
_EXCEPTION = re.compile(r"(?i)\s*(不|除|非|not\b|no\b|exc|without\b)")


def listed_values(path: Path) -> list[str]:
    if path.suffix.lower() == ".txt":
        return _with_aliases(as_utf8(path.read_bytes()).decode().splitlines())
    grid = file_grid(path)
    parts = list(grid.parts())
    if not parts:  # one value, which looks like a header
        return _with_aliases(as_utf8(path.read_bytes()).decode().splitlines()) if grid.separator else []
    table = pl.DataFrame([c for c in pl.concat(parts) if c.name not in grid.unnamed or not is_empty(c)])
    return _with_aliases(table.columns * (table.width == 1) + _catalogue_values(table))


def _catalogue_values(table: pl.DataFrame) -> list[str]:
    """The cells of the columns that name the items, which are those with the most different values."""
    texts = [column.cast(pl.String).str.strip_chars().drop_nulls() for column in table]
    named = [column for column in texts if column.cast(pl.Float64, strict=False).null_count()] or texts
    most = max(column.n_unique() for column in named)
    return [value for column in named if column.n_unique() >= 0.9 * most for value in column]


def _with_aliases(values: list[str]) -> list[str]:
    """`普通白菜(油菜，小青菜)` also allows each of its three names. `木耳(不含干木耳)` allows only `木耳`."""
    names = []
    for value in values:
        aliases = [inside for inside in _BRACKETS.findall(value) if not _EXCEPTION.match(inside)]
        names += [value, _BRACKETS.sub(" ", value), *re.split("[,，、;；]", ",".join(aliases))]
    return list(dict.fromkeys(filter(None, map(str.strip, names))))
