"""A file of allowed values: one a line, or a catalogue with a header."""

import re

import polars as pl

_BRACKETS = re.compile(r"\s*[(（]([^()（）]*)[)）]\s*")
_EXCEPTION = re.compile(r"(?i)\s*(不|除|非|not\b|no\b|exc|without\b)")


def catalogue_values(table: pl.DataFrame) -> list[str]:
    """The cells of the columns that name the items, which are those with the most different values."""
    texts = [column.cast(pl.String).str.strip_chars().drop_nulls() for column in table]
    named = [column for column in texts if column.cast(pl.Float64, strict=False).null_count()] or texts
    most = max(column.n_unique() for column in named)
    return [value for column in named if column.n_unique() >= 0.9 * most for value in column]


def with_aliases(values: list[str]) -> list[str]:
    """`普通白菜(油菜，小青菜)` also allows each of its three names. `木耳(不含干木耳)` allows only `木耳`."""
    names = []
    for value in values:
        aliases = [inside for inside in _BRACKETS.findall(value) if not _EXCEPTION.match(inside)]
        names += [value, _BRACKETS.sub(" ", value), *re.split("[,，、;；]", ",".join(aliases))]
    return list(dict.fromkeys(filter(None, map(str.strip, names))))
