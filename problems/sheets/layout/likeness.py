"""How far one row is like the rows below it: the evidence that tells headings from data."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edakit.arrays import Integers
from problems.sheets.cells import MARKERS
from problems.sheets.numbers import size

_REACH = 3  # a number further from the others than so many times their range is unlike them
_RARE = 0.2
_FEW = 4
_FIRST_YEAR = 1500
_DIGITS = re.compile("[0-9]+")
_FILLER = re.compile(r"\W*|[(\[].*[)\]]")


class Likeness(NamedTuple):
    """Counts of a row's cells."""

    fitting: int
    """Labels that come again in their column, and numbers among like numbers."""
    odd: int
    """New labels in a column that repeats its own, and whatever is unlike a column's numbers."""
    over_numbers: int
    """Of those, the words in a column of numbers."""
    free: int
    """Names and other text in a column that never repeats, which tell nothing."""
    ticks: int
    """Labels that are the only one in their column."""
    blanks: int
    familiar: int
    """Cells that fit, or that are written as some cell below is: a date, a code or NA."""
    numbers: int
    chance: float
    """That a row of data would be odd or empty in all the places where this one is."""

    @property
    def is_data(self) -> bool:
        return self.fitting > 2 * self.odd and self.fitting >= self.odd + self.free

    @property
    def may_be_data(self) -> bool:
        """A rare label is odd too, so it takes more odd cells than familiar ones to rule it out."""
        return self.familiar >= max(self.odd, 1) and not self.over_numbers

    @property
    def is_heading(self) -> bool:
        return self.odd > 0 and not self.fitting and not self.numbers


class Opening:
    """The first rows of a file, all of one width."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.cells = np.array(rows, object)
        sizes = {text: size(text) for text in set(self.cells.flat)}
        self.sizes = np.array([[sizes[text] for text in row] for row in rows])

    def starts_numbers(self, row: int) -> bool:
        """Whether the row has no number, and the next one has."""
        return bool(np.isnan(self.sizes[row]).all() and np.isfinite(self.sizes[row + 1]).any())

    def likeness(self, row: int, as_header: bool = False) -> Likeness:
        """Joining files leaves a few copies of a header, which do not make it data."""
        below = np.arange(row + 1, len(self.cells))
        is_copy = (self.cells[below] == self.cells[row]).all(axis=1)
        if as_header and is_copy.sum() <= _RARE * len(below):
            below = below[~is_copy]
        counts, chance = Counter[str](), 1.0
        for column in range(self.cells.shape[1]):
            kind, alike = self._judge(row, column, below)
            counts[kind] += 1
            counts["echo"] += as_header and self._is_echoed(row, column, below, kind)
            chance *= (alike + 1) / (len(below) + 1)
        if self._counts_columns(row, below):
            counts["odd"] += counts.pop("fitting", 0)
        return Likeness(
            fitting=counts["fitting"],
            odd=counts["odd"] + counts["over numbers"],
            over_numbers=counts["over numbers"],
            free=counts["free"],
            ticks=counts["tick"],
            blanks=counts["blank"],
            familiar=counts["fitting"] + counts["echo"],
            numbers=int(np.isfinite(self.sizes[row]).sum()),
            chance=chance,
        )

    def _judge(self, row: int, column: int, below: Integers) -> tuple[str, int]:
        """The kind of a cell, and how many of the cells below are as unusual."""
        cell, number = self.cells[row, column], self.sizes[row, column]
        labels = Counter(text for text in self.cells[below, column] if text and text not in MARKERS)
        numbers = self.sizes[below, column][np.isfinite(self.sizes[below, column])]
        if not cell or cell in MARKERS:
            return "blank", len(below) - labels.total()
        if cell in labels:
            is_tick = len(labels) == 1 and (np.isnan(number) or labels.total() < len(below))
            return "tick" if is_tick else "fitting", len(below)
        if 2 * len(numbers) > labels.total():
            if np.isnan(number):
                return "over numbers", labels.total() - len(numbers)
            reach = _REACH * (np.ptp(numbers) or abs(numbers[0]))
            is_near = numbers.min() - reach <= number <= numbers.max() + reach
            return "fitting" if is_near else "odd", len(below)
        if labels and 2 * len(labels) <= labels.total():
            return "odd", list(labels.values()).count(1)
        if _FILLER.fullmatch(cell):
            return "blank", len(below)
        if len(labels) > _FEW and all(map(_DIGITS.search, labels)) and not _DIGITS.search(cell):
            return "odd", len(below)  # a word over dates or codes
        return "free", len(below)

    def _is_echoed(self, row: int, column: int, below: Integers, kind: str) -> bool:
        """Whether a cell that neither fits nor is odd comes again, perhaps with other digits."""
        cell, others = self.cells[row, column], self.cells[below, column]
        if kind == "tick":  # a box is named after its tick, but a constant is not
            return bool((others == cell).all())
        forms = (_DIGITS.sub("0", text) for text in others)
        return bool(cell) and kind in ("free", "blank") and _DIGITS.sub("0", cell) in forms

    def _counts_columns(self, row: int, below: Integers) -> bool:
        """Whether the row's numbers move by even steps, as years do, and are not all data."""
        is_number = np.isfinite(self.sizes[row])
        steps = np.diff(self.sizes[row, is_number])
        is_even = len(steps) > 0 and steps[0] != 0 and np.allclose(steps, steps[0])
        recur = (self.cells[below] == self.cells[row]).any(axis=0)[is_number].all()
        if not is_even or recur:
            return False
        first = self.sizes[row, is_number][0]
        return bool(len(steps) >= _FEW or (abs(steps[0]) == 1 and not 0 < abs(first) < _FIRST_YEAR))
