"""The value of one cell. It is the same whether the cell came as a number or as text, and no spelling is guessed."""

import math
import re
import unicodedata

from kernelgate_core.records.columns import Cell

MISSING = math.nan
UNREADABLE = math.inf
LONGEST_VALUE = 64  # characters; a longer cell is no number, time or plate, and is shown cut short

_BLANKS = frozenset({"", "-", "--", "—", "–", "/", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "无"})
_CURRENCY = re.compile(r"[¥$€£元]|rmb|cny")
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_COMMA_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+|[+-]?[1-9]\d{0,2}(\.\d{3}){2,}")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")


def folded(text: str) -> str:
    """Text without the differences that a reader does not see as such: case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u200b", "").replace("\0", "").split())


def is_missing(cell: Cell) -> bool:
    return folded(cell) in _BLANKS if isinstance(cell, str) else math.isnan(cell)


def number(cell: Cell, unit: str = "") -> float:
    """The amount, MISSING or UNREADABLE. `1,234` is unreadable, since its comma could be either mark."""
    if not isinstance(cell, str):
        return cell
    text = folded(cell)
    if text in _BLANKS:
        return MISSING
    if len(text) > LONGEST_VALUE:
        return UNREADABLE
    text = _CURRENCY.sub("", text.removesuffix(unit)).replace("−", "-").strip(" '")
    if text == "-":  # an accountant's zero, since a currency stood beside it
        return 0
    if text.startswith("(") and text.endswith(")"):  # and an accountant's minus
        text = "-" + text[1:-1]
    divisor = 100 if text.endswith("%") else 1
    text = _SPACED_THOUSANDS.sub("", text.removesuffix("%").strip())
    if not _PLAIN.fullmatch(text):
        thousands, decimal = _COMMA_THOUSANDS.fullmatch(text), _DECIMAL_COMMA.fullmatch(text)
        if bool(thousands) == bool(decimal):
            return UNREADABLE
        text = text.replace(",", "") if thousands else text.replace(".", "").replace(",", ".")
    return float(text) / divisor


def level_key(cell: Cell) -> Cell:
    """What the spellings of one category share, such as `2`, `02` and 2.0. It is "" for a missing cell."""
    if not isinstance(cell, str):
        return "" if math.isnan(cell) else float(cell)
    text = folded(cell)
    if text in _BLANKS:
        return ""
    # A double holds 15 digits; longer codes would run together.
    return float(text) if _PLAIN.fullmatch(text) and len(text.partition(".")[0]) <= 15 else text


def spelled(cell: Cell) -> str:
    """The cell as text."""
    if isinstance(cell, str):
        return cell.strip()
    return "" if math.isnan(cell) else str(float(cell)).removesuffix(".0")


def shown(cell: Cell) -> str:
    """The cell for a message."""
    text = spelled(cell)
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"
