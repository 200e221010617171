"""A table as it arrives: named columns of numbers or of texts."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from kernelgate_core.arrays import Doubles
from kernelgate_core.errors import InputError

Cell = float | str
Cells = Doubles | Sequence[str]
Records = Mapping[str, Cells]
"""Columns of one length. NaN and "" are missing."""

_NAMES_SHOWN = 8


def row_count(records: Records) -> int:
    lengths = set(map(len, records.values()))
    if len(lengths) > 1:
        raise InputError(f"The columns differ in length, from {min(lengths):,} to {max(lengths):,} cells.")
    return max(lengths, default=0)


def as_list(cells: Cells) -> Sequence[Cell]:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def find_columns(records: Records, names: Sequence[str]) -> list[str]:
    """What the records call each of `names`. Case, spaces, underscores and full-width forms make no difference."""
    if all(map(records.__contains__, names)):
        return list(names)
    spellings: dict[str, list[str]] = {}
    for name in records:
        spellings.setdefault(_name_key(name), []).append(name)
    found = [[name] if name in records else spellings.get(_name_key(name), []) for name in names]
    if absent := [name for name, matches in zip(names, found, strict=True) if not matches]:
        raise InputError(f"The table has no column {listing(absent)}; check its header row.")
    for name, matches in zip(names, found, strict=True):
        if len(matches) > 1:
            raise InputError(f"The columns {listing(matches)} could each be '{name}'; rename all but one.")
    return [matches[0] for matches in found]


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(f"'{name}'" for name in names[:_NAMES_SHOWN]) + more


def _name_key(name: str) -> str:
    return re.sub(r"[\s_\-\u200b\ufeff]", "", unicodedata.normalize("NFKC", name).casefold())
