"""The notes and totals at the foot of a table, and the headers that joining files leaves in it."""

import re

import numpy as np

from edakit.arrays import Flags, Floats
from problems.sheets.columns import LabelCells
from problems.sheets.decision import Decision, counted, listed
from problems.sheets.numbers import size
from problems.sheets.sheet import Sheet

TOLERANCE = 1e-3  # a sheet may show its rows, and their total, rounded
_MAX_NOTES, _MAX_SUMMARIES = 20, 5
_MIN_PARTS = 3  # fewer add up to the next number by chance, as 1 and 2 do
_NOTE = re.compile(r"(source|notes?)\s*:|[*#]+ |```$|totals?:?$", re.I)
_END = re.compile(r"\W*(end([ _]of[ _].*|[ _]?(data|file))|eof)\W*|\W+end\W*|(?-i:END)", re.I)
_SUMMARY = re.compile(r"((grand )?total|sum|average|mean|median|sd|std\.? ?dev\.?|count):?", re.I)
_EXTREME = re.compile(r"(min|max)(imum)?:?|n", re.I)
_SUBTOTAL = re.compile(r"\b(sub[ -]?)?total\b", re.I)
_LABEL_COLUMNS, _MAX_LABELS = 5, 100_000  # among which subtotals are looked for
_MEAN = re.compile(r"(average|mean)s?:?", re.I)


def without_copied_headers(sheet: Sheet) -> Sheet:
    """Rows that copy the header, if no other row begins like it."""
    rows = sheet.columns[0].holds(sheet.header[0])
    copies = np.flatnonzero(rows).tolist()
    if (
        not copies
        or len(sheet.header) == 1
        or not any(np.isnan(size(name)) for name in sheet.header)
        or not all(tuple(sheet.row(row)) == sheet.header for row in copies)
    ):
        return sheet
    first = sheet.span(copies[0], copies[0])
    text = f"skipped {counted(len(copies), 'row')} repeating the header, first on {first}"
    return sheet.take(~rows, Decision("repeated header", text))


def without_notes(sheet: Sheet) -> Sheet:
    """Last rows with one cell of text each, that follow a gap or begin as notes do."""
    end = len(sheet.lines)
    for row in range(end - 1, max(0, end - 1 - _MAX_NOTES), -1):
        words = _own_words(sheet, row)
        if len(sheet.header) == 1 or not words or sum(map(bool, sheet.row(row))) > 1:
            break
        is_named = _NOTE.match(words[0]) or _END.fullmatch(words[0])
        if is_named or (_is_set_apart(sheet, row) and " " in words[0]):
            end = row
    return _ending_at(sheet, end, "notes")


def without_totals(sheet: Sheet) -> Sheet:
    """Last rows in which each number is the sum, or the mean, of the column above it."""
    if not sheet.may_have_totals:
        return sheet
    sheet = _without_subtotals(sheet)
    rows = len(sheet.lines)
    last = range(max(_MIN_PARTS - 1, rows - _MAX_SUMMARIES), rows)
    suspects = [row for row in last if _may_be_summary(sheet, row)]
    if not suspects:
        return sheet
    numbers = _numbers(sheet)
    for first in suspects:
        if _summarises(sheet, numbers, first, first):
            for row in range(first + 1, rows):
                if row not in suspects or not _summarises(sheet, numbers, row, first):
                    raise _unclear(sheet, first, f"adds up, but {sheet.span(row, row)} follows")
            return _ending_at(sheet, first, "totals")
    return sheet


def _without_subtotals(sheet: Sheet) -> Sheet:
    """Rows that are called so, and add up the rows since the last such."""
    is_named = np.zeros(len(sheet.lines), bool)
    for cells in sheet.columns[:_LABEL_COLUMNS]:
        if isinstance(cells, LabelCells) and len(cells.texts) <= _MAX_LABELS:
            named = np.array([bool(_SUBTOTAL.search(text)) for text in cells.texts])
            is_named |= named[cells.positions] if named.any() else False
    if not is_named[:-1].any():
        return sheet
    numbers, start, is_subtotal = _numbers(sheet), 0, np.zeros_like(is_named)
    for row in np.flatnonzero(is_named).tolist():
        is_subtotal[row] = row > start and adds_up(numbers[row], numbers[start:row])
        start = row + 1
    rows = np.flatnonzero(is_subtotal).tolist()
    if not rows or len(rows) < is_named.sum() - 1:  # the last may be the total of all
        return sheet
    text = f"skipped {counted(len(rows), 'subtotal')}, first on {sheet.span(rows[0], rows[0])}"
    return sheet.take(~is_subtotal, Decision("skipped rows", text, option="last_line"))


def adds_up(total: Floats, parts: Floats) -> bool:
    """Whether each number of a row is the sum of its column of `parts`. NaN is no number."""
    stated = np.isfinite(total)
    return bool(total[stated].any() and _are_sums(total, parts)[stated].all())


def _are_sums(total: Floats, parts: Floats) -> Flags:
    return np.asarray(np.isclose(np.nansum(parts, axis=0), total, TOLERANCE, 0))


def _is_set_apart(sheet: Sheet, row: int) -> bool:
    return bool(sheet.lines[row] > sheet.lines[row - 1] + 1)


def _own_words(sheet: Sheet, row: int) -> list[str] | None:
    """The row's cells that are no numbers; None if another row has one of them too."""
    words = []
    for cells in sheet.columns:
        if (text := cells.text(row)) and np.isnan(size(text)):
            if cells.holds(text).sum() > 1:
                return None
            words.append(text)
    return words


def _may_be_summary(sheet: Sheet, row: int) -> bool:
    """It has numbers, and a label of its own or a blank in place of one."""
    words, cells = _own_words(sheet, row), sheet.row(row)
    return words is not None and bool(words or not cells[0]) and len(words) < sum(map(bool, cells))


def _numbers(sheet: Sheet) -> Floats:
    return np.column_stack([_column_numbers(sheet, place) for place in range(len(sheet.header))])


def _column_numbers(sheet: Sheet, place: int) -> Floats:
    cells = sheet.columns[place]
    if not isinstance(cells, LabelCells):
        return cells.numbers
    if all(np.isnan(size(text)) for text in cells.texts[:_MAX_NOTES]):
        return np.full(len(sheet.lines), np.nan)
    return sheet.parse(cells.texts).values[cells.positions]


def _summarises(sheet: Sheet, numbers: Floats, row: int, end: int) -> bool:
    stated = np.flatnonzero(np.isfinite(numbers[row]) & np.isfinite(numbers[:end]).any(axis=0))
    total, parts, cells = numbers[row, stated], numbers[:end, stated], sheet.row(row)
    decimals = np.array([len(re.split("[.,]|$", cells[place])[1]) for place in stated])
    are_sums = _are_sums(total, parts)
    are_means = abs(np.nanmean(parts, axis=0) - total) <= 0.5001 * 10.0**-decimals
    telling = (
        are_sums & (total != 0) & (np.count_nonzero(np.nan_to_num(parts), axis=0) >= _MIN_PARTS)
    )
    # Many a row of data is near the means, so these need their name as well.
    if (are_sums | are_means).all():
        return bool(telling.any() or (len(stated) and any(map(_MEAN.fullmatch, cells))))
    odd = stated[np.argmin(are_sums | are_means)]
    if 2 * telling.sum() >= len(stated):
        raise _unclear(sheet, row, f"adds up, except for {cells[odd]!r} in {sheet.header[odd]!r}")
    is_set_apart = _is_set_apart(sheet, row)
    is_named = any(map(_SUMMARY.fullmatch, cells)) and ("" in cells or is_set_apart)
    if is_named or (is_set_apart and any(map(_EXTREME.fullmatch, cells))):
        raise _unclear(sheet, row, f"has {cells[odd]!r}, which is not the sum or mean above it")
    return False


def _unclear(sheet: Sheet, row: int, finding: str) -> ValueError:
    return ValueError(
        f"{sheet.where(row)}: this row {finding}: set last_line to {sheet.lines[row - 1]} if it "
        f"is a total, or to {sheet.lines[-1]} if it is data"
    )


def _ending_at(sheet: Sheet, end: int, reason: str) -> Sheet:
    if end == len(sheet.lines):
        return sheet
    shown = listed(filter(None, sheet.row(end)), 3)
    text = f"skipped {sheet.span(end, -1)}, as {reason}: {shown}"
    kept = np.arange(len(sheet.lines)) < end
    return sheet.take(kept, Decision("skipped rows", text, option="last_line"))
