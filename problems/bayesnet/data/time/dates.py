"""A column of dates and times, as people write them."""

import re
import warnings
from datetime import UTC, datetime

from dateutil.parser import UnknownTimezoneWarning, parse

from problems.bayesnet.data.column import Column

_ADVICE = "write the dates like 2024-01-31"
_DEFAULT = datetime(2000, 1, 1)  # for what a cell leaves out
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2(\d\d|\d{4})(?![\d./-])")
_COMPACT = re.compile(r"((?:19|20)\d\d)M?(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
_QUARTER = re.compile(r"(?i)(\d{4})[ :-]?Q([1-4])|Q([1-4])[ /-]?(\d{4})")
_SHORT_YEAR = re.compile(r"[A-Za-z]{3}-\d\d")  # Jan-24, as Excel shows a month


def holds_dates(column: Column) -> bool:
    """Of numbers, only those like 20240131 and 202401 are dates."""
    if not column.is_numeric:
        return True
    return column.is_whole and all(map(_COMPACT.fullmatch, column.labels))


def is_day_first(column: Column, known: bool | None) -> bool | None:
    """As the cells settle it, or else as it is `known` to be. None if it makes no difference."""
    found = {label: match for label in column.labels if (match := _DAY_AND_MONTH.search(label))}
    settled = {
        int(match[3]) <= 12: label
        for label, match in reversed(found.items())
        if max(int(match[1]), int(match[3])) > 12 or match[2] == "."
    }
    if len(settled) == 2:
        fault = f"has its month first, and {settled[True]!r} its day"
        raise _fault(column, settled[False], fault)
    firsts, lasts = ({int(match[at]) for match in found.values()} for at in (1, 4))
    if True in settled and known is None and len(firsts) < len(lasts) and max(lasts) <= 31:
        raise _fault(column, settled[True], f"may have its day or its year first: {_ADVICE}")
    if settled or known is not None:
        return next(iter(settled), known)
    for label, match in found.items():
        if int(match[1]) != int(match[3]):
            raise _fault(column, label, f"may have its day or its month first: {_ADVICE}")
    return None


def read_dates(column: Column, day_first: bool | None) -> list[datetime]:
    """One for each label. Times of day that name a zone are taken to UTC, as clocks change."""
    dates = []
    with warnings.catch_warnings(action="ignore", category=UnknownTimezoneWarning):
        for label in column.labels:
            try:
                dates.append(_date(label, bool(day_first)))
            except (ValueError, OverflowError):
                raise _fault(column, label, "is not a date, a time or a number") from None
    if len({date.time() for date in dates}) > 1:
        dates = [date.astimezone(UTC) if date.tzinfo else date for date in dates]
    return [date.replace(tzinfo=None) for date in dates]


def _date(text: str, day_first: bool) -> datetime:
    if match := _COMPACT.fullmatch(text):
        return datetime(int(match[1]), int(match[2]), int(match[3] or 1))
    if match := _QUARTER.fullmatch(text):
        return datetime(int(match[1] or match[4]), 3 * int(match[2] or match[3]) - 2, 1)
    if _SHORT_YEAR.fullmatch(text):
        return datetime.strptime(text, "%b-%y")
    try:
        return datetime.fromisoformat(text)  # it knows weeks, and is a hundred times as fast
    except ValueError:
        date: datetime = parse(
            text, default=_DEFAULT, dayfirst=day_first and bool(_DAY_AND_MONTH.search(text))
        )
        return date


def _fault(column: Column, label: str, fault: str) -> ValueError:
    return ValueError(f"{column.first_with(label)}: {label!r} in column {column.name!r} {fault}")
