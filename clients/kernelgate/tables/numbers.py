"""The decimal mark, which is settled once for a file, and the numbers that it gives."""

from dataclasses import dataclass

import polars as pl

from kernelgate.errors import InputError

_BLANKS = ["", "-", "--", "—", "na", "n/a", "#n/a", "nan", "null"]
_SPACES = " \u00a0\u202f'’"
_NUMERIC = 0.5  # the share of a column's cells that must look like numbers
# Digits that a float would change: a leading zero, or more than 15.
_CODE = r"^\s*(0\d+|\d{16,})\s*$"


def _pattern(decimal: str) -> str:
    """A number in this convention, with what may stand around it: a sign, a currency or a unit."""
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    digits = rf"([1-9]\d{{0,2}}([{group}{_SPACES}]\d{{3}})+|\d+)({mark}\d+)?([eE][+-]?\d+)?"
    return rf"^[\s(+\-−¥￥$€£]*{digits}\s?[^\d.,]{{0,6}}$"


@dataclass(frozen=True)
class Numbers:
    """How to read the columns of text that hold numbers."""

    marks: dict[str, str]  # each such column's decimal mark
    codes: frozenset[str]  # those of them that stay text

    def convert(self, cells: pl.Series) -> pl.Series:
        """Floats if every cell is a number or blank. Otherwise texts, in which the numbers have a decimal point."""
        mark = self.marks.get(cells.name)
        if mark is None or cells.name in self.codes:
            return cells
        if mark == "." and (plain := cells.cast(pl.Float64, strict=False)).null_count() == cells.null_count():
            return plain
        texts = cells.str.strip_chars()
        ungrouped = texts.str.replace_all(rf"[{',' if mark == '.' else '.'}{_SPACES}](\d)", "${1}")
        pointed = ungrouped.str.replace(",", ".", literal=True)
        texts = pointed.zip_with(texts.str.contains(_pattern(mark)).fill_null(False), texts)
        numbers = texts.cast(pl.Float64, strict=False)
        return numbers if (numbers.is_not_null() | _is_blank(texts)).all() else texts


def settle_numbers(sample: pl.DataFrame, decimal: str, separator: str) -> Numbers:
    """A column's own cells decide its mark; if they fit both, the other columns' do."""
    if decimal not in ("", ".", ","):
        raise InputError(f"The decimal mark is '{decimal}'; give '.' or ','.")
    votes, doubtful, codes = {}, {}, set()
    for column in (column for column in sample if column.dtype == pl.String):
        plain = column.cast(pl.Float64, strict=False).null_count() == column.null_count()
        cells = column.drop_nulls() if plain else column.filter(~_is_blank(column)).str.strip_chars()
        point, comma = cells.str.contains(_pattern(".")), cells.str.contains(_pattern(","))
        if not plain and (point | comma).sum() < _NUMERIC * len(cells):
            continue
        votes[column.name] = int((point & ~comma).sum()) - int((comma & ~point).sum())
        if cells.str.contains(_CODE).any():
            codes.add(column.name)
        if len(either := cells.filter(point & comma & cells.str.contains(r"\d[.,]\d"))) and not votes[column.name]:
            doubtful[column.name] = either[0]
    usual = decimal or _mark(sum(votes.values()))
    for name, cell in doubtful.items():
        # A point is a decimal point, except in the semicolon files of the countries that use commas.
        if not usual and ("," in cell or separator == ";"):
            raise InputError(
                f"'{cell}' in column '{name}' could have a decimal mark or a thousands separator; "
                "name the decimal mark with --decimal . or --decimal ,"
            )
    return Numbers({name: decimal or _mark(vote) or usual or "." for name, vote in votes.items()}, frozenset(codes))


def _mark(votes: int) -> str:
    return "." if votes > 0 else "," if votes < 0 else ""


def _is_blank(cells: pl.Series) -> pl.Series:
    return cells.fill_null("").str.strip_chars().str.to_lowercase().is_in(_BLANKS)
