"""One column of a source, as its distinct values."""

import enum
import re
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats
from problems.bayesnet.data.options import as_text
from problems.sheets import Numbers, Sheet

MISSING = "(missing)"
"""The label of an empty cell, and the state that it becomes if blanks are kept as one."""

MIN_SHARE_OF_NUMBERS = 0.7  # of the labels; the rest are then remarks such as "refused"

_LEADING_ZERO = re.compile(r"0[0-9]+")


class Declared(enum.Enum):
    """What a source's own types say of a column. Its labels are then in the categories' order."""

    CATEGORIES = enum.auto()
    ORDERED = enum.auto()


@attrs.frozen(eq=False)
class Column:
    sheet: Sheet
    name: str
    distinct: list[str] | NDArray[Any]
    """Labels; or typed numbers, with NaN for a blank, which are not made text unless they must."""
    positions: NDArray[np.int32]
    """For each row, the position of its value in `distinct`."""
    weights: Floats
    """How many observations have each distinct value."""
    declared: Declared | None = None

    @cached_property
    def labels(self) -> list[str]:
        if isinstance(self.distinct, list):
            return self.distinct
        return [as_text(number) or MISSING for number in self.distinct]

    @cached_property
    def numbers(self) -> Numbers:
        """A number for each distinct value, or NaN."""
        if isinstance(self.distinct, list):
            return self.sheet.parse(self.distinct)
        is_short = self.distinct.dtype.kind == "f" and self.distinct.itemsize < 8
        values = (self.distinct.astype(str) if is_short else self.distinct).astype(np.float64)
        return Numbers(np.where(np.isinf(values), np.nan, values), [])

    @cached_property
    def words(self) -> dict[str, int]:
        """The positions of the labels that are no numbers."""
        places = np.flatnonzero(np.isnan(self.numbers.values)).tolist()
        return {as_text(self.distinct[place]) or MISSING: place for place in places}

    @cached_property
    def blank(self) -> int | None:
        """The position of the missing value."""
        if isinstance(self.distinct, list):
            return self.distinct.index(MISSING) if MISSING in self.distinct else None
        return self.words.get(MISSING)

    @cached_property
    def values(self) -> Floats:
        """The distinct numbers, in order, if the column is one of numbers; else none."""
        numbers = self.numbers.values[np.isfinite(self.numbers.values)]
        is_text = isinstance(self.distinct, list)
        if len(numbers) < MIN_SHARE_OF_NUMBERS * self.variety or (
            is_text and any(map(_LEADING_ZERO.fullmatch, self.labels))
        ):
            return np.empty(0)
        return np.unique(numbers)

    @property
    def variety(self) -> int:
        """The number of distinct values that are not missing."""
        return len(self.distinct) - (self.blank is not None)

    @property
    def is_whole(self) -> bool:
        return bool(len(self.values) and np.all(self.values % 1 == 0))

    @property
    def missing(self) -> int:
        return 0 if self.blank is None else int(self.weights[self.blank])

    @property
    def observed(self) -> int:
        return int(self.weights.sum()) - self.missing
