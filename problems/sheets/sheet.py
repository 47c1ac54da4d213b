"""A header and a grid of text cells."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers
from problems.sheets.decision import Decision
from problems.sheets.numbers import Numbers, decimal_marks, parse_numbers

_TEXTS_CONSULTED = 20_000


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Sheet:
    """Each cell is an index into `texts`, so a text that repeats is held and examined once."""

    source: str
    header: tuple[str, ...]
    texts: Sequence[str]
    cells: NDArray[np.int32]
    lines: Integers
    line_word: str = "line"
    decisions: tuple[Decision, ...] = ()
    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    delimiter: str = ","
    """It hints at the decimal mark. Typed cells have decimal points, as between commas."""

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        return [tuple(self.texts[cell] for cell in row) for row in self.cells.tolist()]

    def where(self, row: int) -> str:
        return f"{self.source}, {self.line_word} {self.lines[row]}"

    def column(self, index: int) -> tuple[list[str], NDArray[np.int32]]:
        """A column's distinct texts, and for each row the position of its text among them."""
        cells = np.ascontiguousarray(self.cells[:, index])
        few = len(self.texts) < len(cells)
        used = np.flatnonzero(np.bincount(cells)) if few else np.unique(cells)
        positions = np.empty(len(self.texts), np.int32)
        positions[used] = np.arange(len(used))
        return [self.texts[cell] for cell in used.tolist()], positions[cells]

    def parse(self, texts: Sequence[str]) -> Numbers:
        """Read texts of this sheet as numbers; the rest of the sheet settles a doubtful mark."""
        numbers = parse_numbers(texts, self.decimal)
        if not numbers.doubtful:
            return numbers
        if "." in texts[numbers.doubtful[0]] and self.delimiter != ";":
            # A "1,2" elsewhere may be a list: it casts doubt on a decimal point, and no more.
            return parse_numbers(texts, usual="" if self._marks == "," else ".")
        return parse_numbers(texts, usual=self._marks or ("." if self.delimiter == "," else ""))

    @cached_property
    def _marks(self) -> str:
        return "".join(decimal_marks(self.texts[:_TEXTS_CONSULTED]))

    def numbers(self, index: int) -> Floats:
        """A column as numbers, with NaN for an empty cell. Anything else is refused."""
        texts, positions = self.column(index)
        values, doubtful = self.parse(texts)
        words = [place for place in np.flatnonzero(np.isnan(values)) if texts[place]]
        for faulty, fault in (
            (words, "is not a number"),
            (doubtful, "may have a decimal mark or a thousands mark: set decimal to '.' or ','"),
        ):
            if faulty:
                row = int(np.isin(positions, faulty).argmax())
                text, name = texts[positions[row]], self.header[index]
                raise ValueError(f"{self.where(row)}: {text!r} in column {name!r} {fault}")
        return values[positions]


def check_names(names: Sequence[str], where: str, advice: str = "") -> None:
    """Refuse two columns of one name."""
    for name, count in Counter(names).items():
        if count > 1:
            first = names.index(name)
            places = f"{first + 1} and {names.index(name, first + 1) + 1}"
            raise ValueError(f"{where}: duplicate name {name!r}, in columns {places}{advice}")
