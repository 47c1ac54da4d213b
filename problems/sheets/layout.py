"""Telling the table from what people put around it: titles, units, totals and footnotes."""

import re
from collections.abc import Sequence
from statistics import median

import numpy as np

from problems.sheets.cells import Record
from problems.sheets.numbers import is_number
from problems.sheets.sheet import Sheet

OPENING_ROWS = 100
"""The header is sought among the first half of this many rows, and judged by the rest."""

_MAX_FOOTER_ROWS = 20
TOTAL = (
    r"(grand |sub[ -]?|sous[ -])?(totals?|totale|totaal|totalt|totaux|sum|suma|summa|somme)"
    r"|(zwischen|teil|gesamt)?summe|(ins)?gesamt|razem|итого|всего|合計|合计|小計|小计|总计"
)
"""A pattern of the words that name a total."""

_SUMMARY = re.compile(f"({TOTAL}|average|mean):?", re.I)
_FOOTNOTE = re.compile(r"(source|notes?)\s*:|[*#]+ |```$", re.I)
_NO_VALUE = re.compile(r"\W*|#.*|n\W?a\W?|nan|null|none|missing|unknown|-?inf(inity)?", re.I)
_UNIT_FILLER = re.compile(r"\W*|[(\[].*[)\]]|units?|text", re.I)


def find_header(rows: Sequence[Record], places: Sequence[int]) -> int:
    """Which of the opening rows, none of them empty, holds the names of the columns.

    `places` count the empty rows too. Lines would not do: a cell may span several.
    """
    filled = [sum(map(bool, row.cells)) for row in rows]
    header = 0
    for index in range(1, min(len(rows) - 1, OPENING_ROWS // 2)):
        cells, below = rows[index].cells, rows[index + 1 :]
        recurring = _recurring(cells, below)
        new_words = sum(not is_number(cell) for cell in cells if cell and cell not in recurring)
        if recurring and 2 * new_words <= filled[index]:  # it is data
            if filled[index] == max(filled) > 1:
                break
        elif filled[index] <= median(len(row.cells) for row in below):  # or else it is ragged
            # Names may be numbers, such as years, but a word and a number alone are data.
            under_title = 2 * filled[header] <= filled[index] and new_words > (filled[index] == 2)
            # What is above may be as wide as a narrow table: only a gap then sets it apart.
            set_apart = places[index - 1] + 1 < places[index] == places[index + 1] - 1
            if under_title or (
                filled[header] < filled[index] + set_apart
                and not recurring
                and _heads_columns(cells, below)
            ):
                header = index
    return header


def _below(rows: Sequence[Record], column: int) -> list[str]:
    return [row.cells[column] for row in rows if column < len(row.cells) and row.cells[column]]


def _recurring(cells: Sequence[str], below: Sequence[Record]) -> set[str]:
    """The cells that come again in their column, other than in a rare copy of the whole row."""
    others = [row for row in below if row.cells != cells]
    rows = others if 2 * len(others) > len(below) else below
    return {cell for column, cell in enumerate(cells) if cell in _below(rows, column)}


def _all_numbers(cells: Sequence[str]) -> bool:
    return any(cells) and all(is_number(cell) for cell in cells if cell)


def _repeats(cells: Sequence[str]) -> bool:
    return 0 < 2 * len(set(cells)) <= len(cells)


def _heads_columns(cells: Sequence[str], below: Sequence[Record]) -> bool:
    """Whether the cells are words that stand out from a column of numbers or of categories."""
    columns = (
        _below(below, column) for column, cell in enumerate(cells) if not _NO_VALUE.fullmatch(cell)
    )
    return not any(map(is_number, cells)) and any(
        _all_numbers(column) or _repeats(column) for column in columns
    )


def _row(sheet: Sheet, row: int) -> list[str]:
    return [sheet.texts[cell] for cell in sheet.cells[row]]


def _is_alone(sheet: Sheet, row: int, column: int) -> bool:
    return bool(np.count_nonzero(sheet.cells[:, column] == sheet.cells[row, column]) == 1)


def has_units(sheet: Sheet) -> bool:
    """Whether the first row describes the columns: it has words where the others have numbers."""
    cells = _row(sheet, 0)
    if len(sheet.cells) < 4 or any(map(is_number, cells)):
        return False
    over_numbers, may_name_a_row = 0, False
    for column, cell in enumerate(cells):
        if cell and not _is_alone(sheet, 0, column):
            return False
        below = [sheet.texts[index] for index in sheet.cells[1:OPENING_ROWS, column]]
        if _all_numbers(below):
            over_numbers += cell in ("%", "-") or not _NO_VALUE.fullmatch(cell)
        elif not _UNIT_FILLER.fullmatch(cell) and not _repeats(below):
            may_name_a_row = True
    return over_numbers >= (3 if may_name_a_row else 1)


def starts_oddly(sheet: Sheet) -> bool:
    """Whether the first row, like a second header, shares nothing with columns of categories."""
    opening = sheet.cells[1:OPENING_ROWS]
    enough = any if len(opening) >= 20 else all  # among few rows, a label is often alone
    return (
        len(opening) >= 4
        and all(_is_alone(sheet, 0, column) for column in range(len(sheet.header)))
        and not any(map(is_number, _row(sheet, 0)))
        and enough(_repeats(column.tolist()) for column in opening.T)
    )


def footer_rows(sheet: Sheet) -> int:
    """How many of the last rows are totals and footnotes."""
    rows, footer = len(sheet.cells), 0
    for row in range(rows - 1, max(0, rows - 1 - _MAX_FOOTER_ROWS), -1):
        filled = {column: cell for column, cell in enumerate(_row(sheet, row)) if cell}
        column, label = next(iter(filled.items()))
        if len(sheet.header) == 1 or is_number(label) or not _is_alone(sheet, row, column):
            break
        set_apart = sheet.lines[row] > sheet.lines[row - 1] + 1
        if len(filled) == 1:
            if _FOOTNOTE.match(label) or _SUMMARY.fullmatch(label) or (set_apart and " " in label):
                footer = rows - row
        elif _SUMMARY.fullmatch(label) and _all_numbers(list(filled.values())[1:]):
            if set_apart or len(filled) < len(sheet.header) or _adds_up(sheet, row):
                footer = rows - row
        else:
            break
    return footer


def _adds_up(sheet: Sheet, row: int) -> bool:
    """Whether some number in the row is the sum of those above it."""
    for column in range(len(sheet.header)):
        texts, positions = sheet.column(column)
        values = sheet.parse(texts).values[positions]
        if values[row] and np.isclose(values[row], np.nansum(values[:row]), rtol=1e-3):
            return True
    return False


def repeated_headers(sheet: Sheet) -> list[int]:
    """Rows that copy the header, as joining files leaves, if no other row has such a cell."""
    texts, positions = sheet.column(0)
    if sheet.header[0] not in texts or len(sheet.header) == 1 or _all_numbers(sheet.header):
        return []
    rows = np.flatnonzero(positions == texts.index(sheet.header[0])).tolist()
    return rows if all(tuple(_row(sheet, row)) == sheet.header for row in rows) else []
