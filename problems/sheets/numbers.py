"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, (12), 12%, $3, 63 kg."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats

_CURRENCY = "[$€£¥₹₩₽]"
_DRESSED = re.compile(
    rf"(?P<before>[-+(]?) ?{_CURRENCY}? ?(?P<inner>[-(]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf" ?(?:{_CURRENCY}|%)?(?P<after>[-)]?)"
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'"})
_MONEY = (
    r"(?:CHF|EUR|USD|GBP|JPY|CNY|INR|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|ZAR|kr\.?|[A-Z]{1,2}\$)"
)
_WITH_UNIT = re.compile(
    rf"(?P<before>{_MONEY})\s?(?P<amount>[-(]?[0-9].*)"
    r"|(?P<number>[-+\u2212]?[0-9.,'\u2019\s]*[0-9])"
    # What follows at once may be a multiplier (5k), an ordinal's ending or part of a code (12B).
    r"(?!(?:\s?k|[^\Wghlms\d]|st|nd|rd|th|\s?[AaPp][Mm])$)"
    r"\s?(?P<after>(?:°\s?)?[^\W\d_][^\s\d]{0,15}[23]?|°)"
)
_AFFIXED = re.compile(
    r"(?P<before>[^0-9+]*?)\+?[.,]?[0-9](?:[0-9.,'\u2019\s]*[0-9])?[.,]?(?:[eE][-+]?[0-9]+)?"
    r"(?P<after>.*)"
)
_SIGN = re.compile(f"(?<![A-Z]){_CURRENCY}|%")
# Eurostat's flags, which it writes in this order: p is provisional, e estimated, and so on.
_LETTERS = r"(?=[a-z])b?c?d?e?f?n?p?r?s?u?z?"
_FLAGGED = re.compile(
    rf"(?P<number>[-+\u2212]?[0-9.,' ]*[0-9]|:)"
    rf"(?P<flag> {_LETTERS}| ?\({_LETTERS}\)| ?\[{_LETTERS}\]| ?[*†‡]+|(?<=:))"
)
_SIGN_OF = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
_PLAIN = re.compile(r"-?[0-9]+(\.([0-9]{1,2}|[0-9]{4,}))?")


def _digits(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+"
    in_lakhs = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    return re.compile(rf"(?=.*[0-9])({grouped}|{in_lakhs}|[0-9]*)(?:[{decimal}]([0-9]*))?")


_WITH_POINT, _WITH_COMMA = _digits(".", ",' "), _digits(",", ".' ")


class Numbers(NamedTuple):
    """`values` is NaN for what is no number. `doubtful` lists texts like 1,234 that nothing
    settles: their mark was read as a decimal one."""

    values: Floats
    doubtful: list[int]


def readings(text: str) -> tuple[float, float]:
    """The number that the text is with a decimal point, and with a decimal comma; else NaN."""
    if plain := _PLAIN.fullmatch(text):
        return float(text), math.nan if plain[1] else float(text)
    parts = _DRESSED.fullmatch(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY))
    sign = parts and _SIGNS.get(parts["before"] + parts["inner"] + parts["after"])
    if not parts or not sign:
        return math.nan, math.nan

    def value(convention: re.Pattern[str]) -> float:
        if not (match := convention.fullmatch(parts["digits"])):
            return math.nan
        whole = "".join(filter(str.isdigit, match[1]))
        return sign * float(f"0{whole}.{match[2] or 0}{parts['exponent'] or ''}")

    return value(_WITH_POINT), value(_WITH_COMMA)


def split_unit(text: str) -> tuple[str, str]:
    """The number and the unit in a text such as "63 kg" or "CHF 200"; else the text and nothing."""
    if parts := _WITH_UNIT.fullmatch(text):
        return parts["amount"] or parts["number"], parts["before"] or parts["after"]
    return text, ""


def split_flag(text: str) -> tuple[str, str]:
    """The number and the footnote's mark in "350 p" or "350*"; else the text and nothing.

    Eurostat writes a colon where it has no number.
    """
    if not (parts := _FLAGGED.fullmatch(text)):
        return text, ""
    return ("", text) if parts["number"] == ":" else (parts["number"], parts["flag"].strip())


def usual_affixes(texts: Iterable[str]) -> tuple[str, str]:
    """What most of these numbers have before and after their digits, such as "$" or " kg"."""
    affixes = Counter[tuple[str, str]]()
    for text in texts:
        if size(text) >= 0 and (parts := _AFFIXED.fullmatch(text)):
            affixes[parts["before"], parts["after"]] += 1
    return max(affixes, key=affixes.__getitem__, default=("", ""))


def singular(unit: str) -> str:
    return unit.lower().removesuffix("s") if len(unit) > 2 else unit


def odd_unit(texts: Sequence[str]) -> tuple[int, str] | None:
    """The place of a number whose unit is not that of most others, and their unit.

    A bare number takes the others' unit, but for a fraction among percentages.
    """
    units = list(map(_unit, texts))
    for usual, count in Counter(filter(None, units)).most_common(1):
        for place, (text, unit) in enumerate(zip(texts, units, strict=True)):
            if unit and unit != usual:
                return place, usual
            if not unit and usual == "%" and 0 < size(text) <= 1:
                return (
                    (place, usual) if 2 * count >= len(texts) else (units.index("%"), "plain units")
                )
    return None


def _unit(text: str) -> str:
    sign = _SIGN.search(text)
    unit = sign[0] if sign and not math.isnan(size(text)) else split_unit(text)[1]
    return _SIGN_OF.get(unit, singular(unit))


def size(text: str) -> float:
    """The number in a text, under either decimal mark and in any unit; else NaN."""
    point, comma = readings(split_unit(text)[0])
    return comma if math.isnan(point) or comma < point else point


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks of those texts that can be read in one way only."""
    return _marks(*_both_readings(split_unit(text)[0] for text in texts))


def parse_numbers(texts: Sequence[str], decimal: str | None = None, usual: str = "") -> Numbers:
    """Read texts that belong together, such as a column.

    The mark in 1,234 is settled by `decimal`, else by the other texts, else by `usual`. A unit
    is taken off if most of the numbers have it, and none has another.
    """
    point, comma = _both_readings(texts)
    words = np.flatnonzero(np.isnan(point) & np.isnan(comma)).tolist()
    parts = [split_unit(texts[word]) for word in words]
    units = Counter(singular(unit) for _, unit in parts if unit)
    if len(units) == 1 and units.total() >= len(texts) - len(words):
        point[words], comma[words] = _both_readings(number for number, _ in parts)
    marks = {decimal} if decimal else _marks(point, comma) or set(usual)
    values = np.where(np.isnan(point), comma, point)
    either = np.flatnonzero(np.isfinite(point) & np.isfinite(comma) & (point != comma))
    if marks == {","}:
        values[either] = comma[either]
    elif marks != {"."}:
        values[either] = np.where(abs(point) < abs(comma), point, comma)[either]
    values[np.isinf(values)] = np.nan
    return Numbers(values, [] if len(marks) == 1 else either.tolist())


def _both_readings(texts: Iterable[str]) -> tuple[Floats, Floats]:
    pairs = np.fromiter(map(readings, texts), (np.float64, 2)).astype(np.float64, copy=False)
    return pairs[:, 0], pairs[:, 1]


def _marks(point: Floats, comma: Floats) -> set[str]:
    only = {".": np.isfinite(point) & np.isnan(comma), ",": np.isfinite(comma) & np.isnan(point)}
    return {mark for mark, found in only.items() if found.any()}
