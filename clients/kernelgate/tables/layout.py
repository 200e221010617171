"""Where the table is in a grid of cells: below the titles, and without blank rows, repeated headers or a total."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from kernelgate.errors import InputError

HEAD_ROWS = 60
_FILLER = " \t\u00a0\u3000-—="  # a row of these alone is a rule, or says that the columns have no units
_PART_CELLS = 1_000_000
_TOTAL = r"(?i)^(合\s*计|总\s*计|小\s*计|.+ 汇总|(.+ |sub)?total|totals|sum|summe|gesamt)\s*[:：]?$"
_FIGURE = r"^\D{0,4}\d[\d.,'’\s]*\D{0,6}$"  # a number with its currency or unit, but no date
_NOTE = (
    r"(?i)^(# |```|(注|备注|说明|制表人?|填表人?|审核人?|(导出|打印)\w*|数据来源"
    r"|notes?|source|(generated|exported|printed)[\w ]*)[:：])"
)
_UNIT = re.compile(r"(?i)(?!n/?a$|nan$|null$|none$)[^\d]*[^\W\d][^\d]*|[(\[]?[%¥$€£][)\]]?")
_VALUE = re.compile(r"[+-]?[\d.,]+|\d{4}[-/]\d\d?[-/]\d\d?([ T][\d:]+)?")


@dataclass(frozen=True)
class Grid:
    """A table's cells as the file has them."""

    parts: Callable[[], Iterator[pl.DataFrame]]  # the records, some rows at a time
    separator: str = ""  # of a text file
    unnamed: tuple[str, ...] = ()  # columns with no header, which count only if they have cells


def frame_grid(cells: pl.DataFrame, unnamed: tuple[str, ...] = ()) -> Grid:
    return Grid(lambda: cells.iter_slices(max(1, _PART_CELLS // max(cells.width, 1))), unnamed=unnamed)


def header_row(head: Sequence[Sequence[str]]) -> int:
    """The first row that is about as full as the fullest: a title has a cell or two."""
    counts, valued = [sum(bool(cell.strip()) for cell in row) for row in head], [*map(_has_value, head), False]
    # "# of axles" starts a header, not a comment, if a record of as many cells follows.
    filled = [
        0 if is_comment(row) and not (valued[i + 1] and 1 < len(row) == len(head[i + 1]) == counts[i]) else counts[i]
        for i, row in enumerate(head)
    ]
    if not any(filled):
        raise InputError("It is empty.")
    width = max(filled)
    place = next(i for i, count in enumerate(filled) if count > 0.6 * width)
    # A row of headings over groups of columns is followed by a fuller row of names.
    while place + 1 < len(head) and filled[place + 1] > filled[place] + 1 and not valued[place + 1]:
        place += 1
    # Particulars such as "Account:, 12345" may be nearly as full as the names below them.
    for below in range(place + 1, len(head)):
        fuller = filled[below] > max(filled[:below]) and (below > place + 1 or valued[place])
        labelled = all(_has_label(head[i]) for i in range(place, below) if filled[i])
        if filled[below] == width and valued[below + 1] and not valued[below] and (fuller or labelled):
            return below
    return place


def first_record(head: Sequence[Sequence[str]], header: int) -> int:
    """The row after the header, or the next if that one only has units or more names over the columns of numbers."""
    if len(head) < header + 4:
        return header + 1
    row, below = head[header + 1], head[header + 2 :]
    filled = [place for place, cell in enumerate(row) if cell.strip(_FILLER)]
    numeric = [i for i in filled if sum(i < len(cells) and _is_value(cells[i]) for cells in below) > len(below) / 2]
    worded = numeric and all(_UNIT.fullmatch(row[place].strip()) for place in numeric)
    # A record with words for its numbers, such as "unknown", shares cells with other records.
    if any(cells[i : i + 1] == [row[i]] for cells in below if cells != row for i in filled):
        return header + 1
    return header + 1 + bool(worded and (len(numeric) > 1 or (filled == numeric and len(row) > 1)))


def is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith("#") and len(row[0]) > 2 and row[0][1] in " #"


def column_names(header: Sequence[str]) -> tuple[list[str], tuple[str, ...]]:
    """The names, and those of them that were made up for empty header cells."""
    given = [" ".join(cell.replace("\ufeff", "").split()) for cell in header]
    present = [name for name in given if name]
    # Numbers that rise are names, such as years or wavelengths.
    values = [name for name in present if _is_value(name)]
    if len(values) > len(present) / 2 and values != sorted(set(values), key=lambda name: (len(name), name)):
        raise InputError("Its first row holds values, not column names; add a header row.")
    names = [name or f"column {place}" for place, name in enumerate(given, 1)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"It has two columns named '{twice}'; rename one.")
    return names, tuple(name for name, own in zip(names, given, strict=True) if not own)


def data_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that are no records. It looks at the first columns alone until they give it cause."""
    names = cells.columns
    first = _stripped(names[0])
    suspect = (first == "") | (first == names[0]) | first.str.contains(_TOTAL) | first.str.contains(_NOTE)
    suspects = cells.with_row_index("\0").filter(suspect)
    if suspects.is_empty():
        return cells
    filled = pl.sum_horizontal(_stripped(name) != "" for name in names)
    header = pl.sum_horizontal(_stripped(name) == name for name in names) > len(names) / 2
    total = pl.coalesce(_stripped(name).replace("", None) for name in names[:3]).str.contains(_TOTAL)
    # "Total" could be a category, but a sum has only figures beside it, and leaves gaps or comes last.
    total &= pl.sum_horizontal(_stripped(name).str.contains(_FIGURE) for name in names) >= filled - 1
    total &= (filled < len(names)) | (pl.col("\0") == len(cells) - 1)
    comment = first.str.contains(_NOTE) & (filled <= len(names) / 2)
    dropped = suspects.filter((filled == 0) | header | total | comment)["\0"]
    return cells.filter(~pl.int_range(pl.len()).is_in(dropped.cast(pl.Int64).implode()))


def is_empty(cells: pl.Series) -> bool:
    return cells.null_count() == len(cells) or not (cells.cast(pl.String).str.strip_chars() != "").any()


def _col(name: str) -> pl.Expr:
    """The column of exactly this name, which `pl.col` would take for a pattern if it were `*` or `^x$`."""
    return pl.col(f"^{pl.escape_regex(name)}$" if name == "*" or name.startswith("^") else name)


def _stripped(name: str) -> pl.Expr:
    return _col(name).cast(pl.String).fill_null("").str.strip_chars(_FILLER)


def _has_label(row: Sequence[str]) -> bool:
    return any(cell.rstrip().endswith((":", "：")) for cell in row)


def _has_value(row: Sequence[str]) -> bool:
    return any(map(_is_value, row))


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()))
