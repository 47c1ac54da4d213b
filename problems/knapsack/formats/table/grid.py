"""A sheet's cells, as texts and as numbers, with errors that name the cell."""

import math
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats
from problems.knapsack.formats.table.doubts import Doubt
from problems.sheets import Decision, Sheet, listed, suggestion

UNLIMITED = re.compile(r"inf(inity|inite)?|unlimited|no limit|\u221e", re.I)
NOTHING = re.compile(r"[-\u2013\u2014/.]*|n/?a|none", re.I)
"""What people write in a cell to leave it empty."""
NO = re.compile(rf"no?|f(alse)?|0(\.0)?|\u2610|optional|{NOTHING.pattern}", re.I)


class Grid:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.header, self.source = sheet, sheet.header, sheet.source
        self.fault = sheet.fault
        self.decisions = list(sheet.decisions)
        self._columns = [sheet.column(column) for column in range(len(sheet.header))]
        self._loose: dict[int, Floats] = {}
        self._filled: dict[int, Flags] = {}

    def __len__(self) -> int:
        return len(self.sheet.lines)

    def line(self, row: int) -> str:
        return f"{self.sheet.line_word} {self.sheet.lines[row]}"

    def decide(
        self, kind: str, text: str, column: int | None = None, option: str | None = None
    ) -> None:
        heading = None if column is None else self.header[column]
        self.decisions.append(Decision(kind, text, heading, option))

    def column_doubt(self, row: int, column: int, fault: str) -> Doubt:
        text = f"{self.fault(row, column, fault)}: ignore the column, or correct the cell"
        return Doubt(text, ignore=[self.header[column]])

    def rows_doubt(self, text: str, rows: Flags) -> Doubt:
        """The text is about the first of the rows."""
        lines = self.sheet.lines[rows].tolist()
        others = f" (likewise {listed(list(map(str, lines[1:])), 8)})" if lines[1:] else ""
        return Doubt(f"{text}{others}", ignore_lines=lines)

    def find(self, name: str) -> int:
        if name in self.header:
            return self.header.index(name)
        wanted = str(name).strip().casefold()
        alike = [column for column, text in enumerate(self.header) if text.casefold() == wanted]
        if len(alike) != 1:
            hint = suggestion(str(name), self.header)
            raise ValueError(f"{self.source} has no column {name!r}: {hint}")
        return alike[0]

    def rows_on(self, lines: Iterable[int]) -> Flags:
        lines = list(lines)
        if absent := set(lines) - set(self.sheet.lines.tolist()):
            raise ValueError(f"{self.source} has no data on {self.sheet.line_word} {absent.pop()}")
        return np.isin(self.sheet.lines, lines)

    def text(self, row: int, column: int) -> str:
        texts, positions = self._columns[column]
        return texts[int(positions[row])]

    def texts(self, column: int) -> NDArray[np.object_]:
        texts, positions = self._columns[column]
        return np.array(texts, object)[positions]

    def matching(self, column: int, pattern: re.Pattern[str]) -> Flags:
        texts, positions = self._columns[column]
        return np.array([bool(pattern.fullmatch(text)) for text in texts])[positions]

    def filled(self, column: int) -> Flags:
        if column not in self._filled:
            self._filled[column] = ~self.matching(column, NOTHING)
        return self._filled[column]

    def loose_numbers(self, column: int) -> Floats:
        """NaN for whatever is no number."""
        if column not in self._loose:
            texts, positions = self._columns[column]
            self._loose[column] = self.sheet.parse(texts).values[positions]
        return self._loose[column]

    def is_text(self, column: int) -> bool:
        """Whether the column is empty, or fewer than half of its filled cells are numbers."""
        numbers = np.isfinite(self.loose_numbers(column)).sum()
        return bool(not numbers or numbers < self.filled(column).sum() / 2)

    def numbers(self, column: int, rows: Flags, unlimited: Flags | None = None) -> Floats:
        """The column, with a number in each of these rows; in some it may be unlimited."""
        is_infinite = np.zeros(len(self), bool)
        for row in [] if unlimited is None else np.flatnonzero(unlimited).tolist():
            is_infinite[row] = bool(UNLIMITED.fullmatch(self.text(row, column)))
        numbers = np.where(is_infinite, math.inf, self.sheet.numbers(column, rows & ~is_infinite))
        for row in np.flatnonzero(rows & np.isnan(numbers))[:1].tolist():
            raise self.fault(row, column, "is empty: write 0 for none")
        return numbers

    def amounts(self, column: int, rows: Flags, unlimited: Flags | None = None) -> Floats:
        numbers = self.numbers(column, rows, unlimited)
        for row in np.flatnonzero(rows & (numbers < 0))[:1].tolist():
            raise self.fault(row, column, "is negative")
        return numbers
