"""One column of a sheet, and what its cells are as numbers."""

import re
from collections.abc import Set
from functools import cached_property

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers
from problems.sheets import (
    Cells,
    Declared,
    LabelCells,
    NumberCells,
    Numbers,
    Positions,
    Sheet,
    as_text,
    parse_numbers,
    size,
    split_flag,
)

MISSING = "(missing)"
"""The label of an empty cell, and the state that it becomes if blanks are kept as one."""

MIN_SHARE_OF_NUMBERS = 0.7  # of the labels; the rest are then remarks such as "refused"

_LEADING_ZERO = re.compile(r"0[0-9]+")
_GLANCE = 1000  # so many cells show that a long column is not of some kind


@attrs.frozen(eq=False)
class Column:
    """Each label is examined once. Typed numbers are not made labels unless they must be."""

    sheet: Sheet
    name: str
    cells: Cells
    counts: Integers | None = None
    """How many observations each row stands for."""

    @cached_property
    def _labelled(self) -> LabelCells:
        cells = self.cells.labelled()
        return (
            cells.renamed([text or MISSING for text in cells.texts]) if "" in cells.texts else cells
        )

    @property
    def labels(self) -> list[str]:
        return self._labelled.texts

    @property
    def positions(self) -> Positions:
        """For each row, the position of its label."""
        return self._labelled.positions

    @property
    def declared(self) -> Declared | None:
        return self.cells.declared if isinstance(self.cells, LabelCells) else None

    @cached_property
    def weights(self) -> dict[str, float]:
        """How many observations have each label."""
        return dict(zip(self.labels, np.bincount(self.positions, self.counts), strict=True))

    @cached_property
    def numbers(self) -> Numbers:
        """A number for each label, or NaN."""
        return self.sheet.parse(self.labels)

    @cached_property
    def by_row(self) -> Floats:
        """A number for each row, or NaN."""
        if isinstance(self.cells, LabelCells):
            return self.numbers.values[self.positions]
        numbers = self.cells.numbers
        is_short = numbers.dtype.kind == "f" and numbers.itemsize < 8
        floats = np.asarray(numbers.astype(str) if is_short else numbers, np.float64)
        return np.where(np.isinf(floats), np.nan, floats) if np.isinf(floats).any() else floats

    @cached_property
    def words(self) -> list[str]:
        """What is neither a number nor a blank."""
        if isinstance(self.cells, NumberCells):
            numbers = self.cells.numbers
            return list(map(str, np.unique(numbers[np.isinf(numbers)])))
        places = np.flatnonzero(np.isnan(self.numbers.values))
        return sorted({self.labels[place] for place in places} - {MISSING})

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most of the labels are numbers, and none has the leading zero of a code."""
        if isinstance(self.cells, NumberCells):
            return True
        if (
            self.variety > _GLANCE
            and np.isnan(self.sheet.parse(self.labels[:_GLANCE]).values).all()
        ):
            return False
        numbers = np.isfinite(self.numbers.values).sum()
        return bool(numbers >= MIN_SHARE_OF_NUMBERS * self.variety > 0) and not any(
            map(_LEADING_ZERO.fullmatch, self.labels)
        )

    @cached_property
    def values(self) -> Floats:
        """The distinct numbers, in order, if the column is one of numbers; else none."""
        if not self.is_numeric:
            return np.empty(0)
        numbers = self.by_row if isinstance(self.cells, NumberCells) else self.numbers.values
        return np.unique(numbers[np.isfinite(numbers)])

    @cached_property
    def variety(self) -> int:
        """The number of distinct values that are not missing."""
        if isinstance(self.cells, NumberCells):
            return len(self.values) + len(self.words)
        return len(self.labels) - (MISSING in self.labels)

    @cached_property
    def is_unrounded(self) -> bool:
        """Whether a glance shows a measurement with fractions, which saves sorting it."""
        if isinstance(self.cells, LabelCells):
            return False
        glance = self.by_row[:_GLANCE]
        return len(np.unique(glance[glance % 1 > 0])) > _GLANCE / 2

    @cached_property
    def is_whole(self) -> bool:
        return not self.is_unrounded and self.is_numeric and bool(np.all(self.values % 1 == 0))

    @cached_property
    def blanks(self) -> Flags:
        """For each row, whether it has no value."""
        if isinstance(self.cells, NumberCells):
            return np.asarray(np.isnan(self.cells.numbers))
        return self._labelled.holds(MISSING)

    @cached_property
    def missing(self) -> int:
        return int(
            np.count_nonzero(self.blanks) if self.counts is None else self.counts @ self.blanks
        )

    @property
    def observed(self) -> int:
        return (len(self.cells) if self.counts is None else int(self.counts.sum())) - self.missing

    def without_markers(self, markers: Set[str]) -> "Column":
        """With a blank for each marker. A number is matched by its value, however it is written."""
        cells, sheet, texts = self.cells, self.sheet, list(markers)
        # The user may write a number as Python does, or as the file does.
        codes = np.append(parse_numbers(texts, ".").values, sheet.parse(texts).values)
        codes = codes[np.isfinite(codes)]
        if isinstance(cells, NumberCells):
            is_code = np.isin(cells.numbers, codes.astype(np.result_type(cells.numbers, 0.0)))
            return attrs.evolve(self, cells=NumberCells(np.where(is_code, np.nan, cells.numbers)))
        texts = ["" if text in markers else text for text in cells.texts]
        if len(codes):
            written = (
                [as_text(cells.codes.get(text, text)) for text in texts] if cells.codes else texts
            )
            is_code = np.isin(sheet.parse(written).values, codes)
            texts = ["" if found else text for text, found in zip(texts, is_code, strict=True)]
        return attrs.evolve(self, cells=cells.renamed(texts))

    def without_flags(self) -> tuple["Column", list[str]]:
        """Its bare numbers, and their flags. Letters after every number may be units."""
        cells = self.cells
        if not isinstance(cells, LabelCells) or cells.declared:
            return self, []
        parts = list(map(split_flag, cells.texts))
        if not (flags := sorted({flag for _, flag in parts} - {""})):
            return self, []
        is_eurostat = "\\" in self.sheet.header[0]  # as in geo\TIME_PERIOD
        may_be_units = all(map(str.isalpha, flags)) and not is_eurostat
        if may_be_units and not any(not flag and np.isfinite(size(text)) for text, flag in parts):
            return self, []
        return attrs.evolve(self, cells=cells.renamed([text for text, _ in parts])), flags

    def first_with(self, label: str) -> str:
        """Where a label first occurs."""
        return self.sheet.where(int(self._labelled.holds(label).argmax()))
