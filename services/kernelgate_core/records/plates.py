"""Chinese number plates, and the other personal values that a model must not hold."""

import re

from kernelgate_core.records.cells import LONGEST_VALUE, folded, spelled
from kernelgate_core.records.columns import Cell

PROVINCES = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新"
ENDINGS = "挂学警港澳领"
LONGEST_PLATE = 8

# The sixth character of the serial is a new-energy vehicle's. Toll systems may add the plate's colour.
_PLATE = rf"[{PROVINCES}][A-Z](?:[A-Z0-9]{{4,5}}[{ENDINGS}]|[A-Z0-9]{{5,6}})"
_COLOUR = r"(?:[蓝黄绿白黑]{1,2}[色牌]?)?"
_WHOLE_PLATE = re.compile(rf"{_COLOUR}({_PLATE})(?:_\d{{1,2}}|{_COLOUR})")
_ANY_PLATE = re.compile(_PLATE)
_SEPARATORS = re.compile(r"[ .·•・‧\-()]")
_TELEPHONE = re.compile(r"(?<!\d)(?<!\d\.)(?:(?:86)?1[3-9]\d[\d*]{4}\d{4}|0[1-9]\d{8,10}|\+\d{8,15}|\d{17}[\dX])(?!\d)")
_GROUPED_TELEPHONE = re.compile(r"(?<!\d)\(?\d{3}\)?[ .-]\d{3}-\d{4}(?!\d)")


def plate(cell: Cell) -> str:
    """The plate in its standard form, or "" if the cell is not one."""
    if not isinstance(cell, str) or len(cell) > LONGEST_VALUE:
        return ""
    match = _WHOLE_PLATE.fullmatch(cell) or _WHOLE_PLATE.fullmatch(_compact(cell))
    return match[1] if match else ""


def is_personal(cell: Cell) -> bool:
    """Whether a plate, a telephone number or an identity-card number appears anywhere in the cell."""
    text = spelled(cell)
    if not isinstance(cell, str) and not text.isdigit():
        return False
    digits = re.sub(r"[ \-()]", "", folded(text).upper())
    return bool(_ANY_PLATE.search(_compact(text)) or _TELEPHONE.search(digits) or _GROUPED_TELEPHONE.search(text))


def _compact(text: str) -> str:
    return _SEPARATORS.sub("", folded(text).upper())
