"""The text of one cell."""

import datetime
import math
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np

# Spaces of every width, and what else an export leaves unseen at the ends of a cell.
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\x1a\u200b\u2060\ufeff"
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_HARMLESS = re.compile(r"[+\-/]+|[+\-][0-9]*\.?[0-9]+([eE][+\-]?[0-9]+)?")


class Record(NamedTuple):
    """A row of a file, and the line on which it starts."""

    line: int
    cells: list[str]


def clean(text: str) -> str:
    """The same text, however a system spells its accents, line breaks and padding."""
    text = unicodedata.normalize("NFC", text.strip(_BLANKS))
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text


def guard(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return "'" + text if _is_formula(text.lstrip(_BLANKS)) else text


def read_cell(text: str) -> str:
    """Clean a cell of a file, and undo `guard`."""
    text = clean(text)
    if text.startswith("'") and _is_formula(inner := text[1:].lstrip(_BLANKS)):
        return inner
    return text


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)


def number_text(number: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def cell_text(value: Any) -> str:
    """The text of a typed value: 1.0 is "1", and every kind of null is the empty cell."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float) and math.isfinite(value):
        # A spreadsheet shows 15 digits, so 0.1 + 0.2 is 0.3.
        return number_text(value) if value.is_integer() else f"{value:.15g}"
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    if isinstance(value, np.floating):
        return number_text(float(str(value)))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
