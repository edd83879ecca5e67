"""What a cell's text means: a count, a percentage, an outcome, or a value that is missing."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from binomix.arrays import Floats

MISSING = math.nan
UNREADABLE = -math.inf

OUTCOME_PAIRS = (
    ("1", "0"),
    ("y", "n"),
    ("yes", "no"),
    ("true", "false"),
    ("t", "f"),
    ("pass", "fail"),
    ("passed", "failed"),
    ("p", "f"),
    ("hit", "miss"),
    ("success", "failure"),
    ("correct", "incorrect"),
)
_OUTCOMES = {
    word: value for pair in OUTCOME_PAIRS for word, value in zip(pair, (1.0, 0.0), strict=True)
}

_NO_LABEL = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
_NO_VALUE = re.compile(
    r"[\W_]*|\W?(n\W?a|nan|null|none|missing|unknown|suppressed|withheld|redacted)\W?"
    r"|(not|too few) .+|#.+[!?]"
)
_BOUNDED = re.compile(r"([<>≤≥]=?|(less|fewer) than|under|\d+ ?([-–]|to)) ?\d[\d.,]* ?%?")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    # Groups of two before the last are the Indian style: 1,23,456.
    gap = f"[{thousands} '’]"
    whole = rf"[1-9]\d{{0,2}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}|\d*"
    return re.compile(rf"\+?({whole})(?:[{decimal}](\d*))?([eE][-+]?\d+)?", re.ASCII)


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def fold(text: str) -> str:
    """Text without the differences of case, width and spacing that a reader would overlook."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_no_label(cell: str) -> bool:
    return cell in _NO_LABEL


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a usual stand-in for one, and so not a column's name."""
    text = fold(cell)
    return is_number(cell) or bool(_NO_VALUE.fullmatch(text) or _BOUNDED.fullmatch(text))


def is_number(cell: str) -> bool:
    return any(_number(cell.strip("% ").lstrip("-"), decimal) >= 0 for decimal in ".,")


def outcome(cell: str) -> float:
    """1 or 0, else MISSING or UNREADABLE."""
    text = fold(cell)
    if text in _OUTCOMES:
        return _OUTCOMES[text]
    if _NO_VALUE.fullmatch(text):
        return MISSING
    number = _number(text.replace(",", "."), ".")
    return number if number in (0, 1) else UNREADABLE


def numbers(cells: Sequence[str], decimal: str, *, percent: bool) -> Floats:
    """Each cell as a count or a percentage, else MISSING or UNREADABLE."""
    if percent:
        cells = [cell.strip("% \xa0") for cell in cells]
    values = np.array([_number(cell, decimal) for cell in cells], dtype=np.float64)
    wrong = values > 100 if percent else (values > np.floor(values)) | (values == np.inf)
    values[wrong] = UNREADABLE
    return values


def _number(cell: str, decimal: str) -> float:
    if cell.isdecimal():
        return float(cell)
    text = cell if cell.isascii() else fold(cell)
    if (match := _NUMBERS[decimal].fullmatch(text)) is None or not (match[1] or match[2]):
        return MISSING if _is_withheld(fold(cell)) else UNREADABLE
    whole, fraction, exponent = match.groups("")
    return float(f"{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")


def _is_withheld(text: str) -> bool:
    if any(map(str.isdigit, text)):
        return bool(_BOUNDED.fullmatch(text) or _NO_VALUE.fullmatch(text))
    return text.lstrip("+-") not in ("inf", "infinity", "∞")
