"""Named columns of cells, and where in their source each row stands."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers
from problems.sheets.columns import Cells, LabelCells, Positions
from problems.sheets.decision import Decision
from problems.sheets.numbers import Numbers, decimal_marks, odd_unit, parse_numbers

_TEXTS_CONSULTED = 20_000


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Sheet:
    source: str
    header: tuple[str, ...]
    columns: Sequence[Cells]
    lines: Integers
    line_word: str = "line"
    decisions: tuple[Decision, ...] = ()
    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    delimiter: str = ","
    """It hints at the decimal mark. Typed cells have decimal points, as between commas."""
    has_row_names: bool = False
    """Whether the first column had no name of its own, as when R or pandas saves its index."""
    may_have_totals: bool = False
    """Whether people may have added totals: it is a text file or a workbook, read to its end."""
    weights: str | None = None
    """The column that holds the weights which the file itself gives its rows."""

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        columns = (self.column(index) for index in range(len(self.header)))
        return list(zip(*(np.array(texts, object)[at] for texts, at in columns), strict=True))

    def row(self, row: int) -> list[str]:
        return [cells.text(row) for cells in self.columns]

    def where(self, row: int) -> str:
        return f"{self.source}, {self.line_word} {self.lines[row]}"

    def span(self, first: int, last: int) -> str:
        return span(self.line_word, int(self.lines[first]), int(self.lines[last]))

    def column(self, index: int) -> tuple[list[str], Positions]:
        """A column's distinct texts, and for each row the position of its text among them."""
        cells = self.columns[index].labelled()
        return cells.texts, cells.positions

    def take(self, rows: Flags, *decisions: Decision) -> "Sheet":
        """Some of the rows, with the reasons for leaving out the rest."""
        return attrs.evolve(
            self,
            columns=self.columns if rows.all() else [cells.take(rows) for cells in self.columns],
            lines=self.lines[rows],
            decisions=(*self.decisions, *decisions),
        )

    def parse(self, texts: Sequence[str]) -> Numbers:
        """Read texts of this sheet as numbers; the rest of the sheet settles a doubtful mark."""
        numbers = parse_numbers(texts, self.decimal)
        if not numbers.doubtful:
            return numbers
        if "." in texts[numbers.doubtful[0]] and self.delimiter != ";":
            # A "1,2" elsewhere may be a list: it casts doubt on a decimal point, and no more.
            return parse_numbers(texts, usual="" if self._marks == "," else ".")
        return parse_numbers(texts, usual=self._marks or ("." if self.delimiter == "," else ""))

    def decimal_mark(self, index: int | None = None) -> str:
        """The mark for new numbers, in one of the columns or beside them all."""
        texts = [] if index is None else self.column(index)[0][:_TEXTS_CONSULTED]
        marks = self.decimal or "".join(decimal_marks(texts)) or self._marks
        if len(marks) == 1:
            return marks
        return "," if self.delimiter != "," and any("," in text for text in texts) else "."

    @cached_property
    def _marks(self) -> str:
        most = _TEXTS_CONSULTED // len(self.columns) + 1
        texts = (
            cells.texts[:most]
            if isinstance(cells, LabelCells)
            else cells.take(slice(most)).labelled().texts
            for cells in self.columns
        )
        return "".join(set().union(*map(decimal_marks, texts)))

    def numbers(self, index: int, rows: Flags | None = None) -> Floats:
        """A column as numbers, with NaN for an empty cell. Anything else is refused.

        With `rows`, only those cells are read, and only they settle the unit and the decimal mark.
        """
        rows = np.ones(len(self.lines), bool) if rows is None else rows
        cells, numbers = self.columns[index].take(rows), np.full(len(rows), np.nan)
        if not isinstance(cells, LabelCells) and not (
            cells.markers or np.isinf(cells.numbers).any()
        ):
            numbers[rows] = cells.numbers
            return numbers
        cells = cells.labelled()
        values, doubtful = self.parse(cells.texts)
        words = [place for place in np.flatnonzero(np.isnan(values)) if cells.texts[place]]
        odd, unit = odd_unit(cells.texts) or (None, "")
        for faulty, fault in (
            ([] if odd is None else [odd], f"is not in {unit}, as others are"),
            (words, "is not a number"),
            (doubtful, "may have a decimal mark or a thousands mark: set decimal to '.' or ','"),
        ):
            if faulty:
                row = np.flatnonzero(rows)[np.isin(cells.positions, faulty).argmax()]
                raise self.fault(int(row), index, fault)
        numbers[rows] = values[cells.positions]
        return numbers

    def fault(self, row: int, index: int, fault: str) -> ValueError:
        """An error that names a cell, and says what is wrong with it."""
        text = self.columns[index].text(row)
        cell = f"{repr(text[:60]) if text else 'the cell'} in column {self.header[index]!r}"
        return ValueError(f"{self.where(row)}: {cell} {fault}")


def span(line_word: str, first: int, last: int) -> str:
    return f"{line_word} {first}" if first == last else f"{line_word}s {first} to {last}"


def check_names(names: Sequence[str], where: str) -> None:
    """Refuse two columns of one name."""
    for name, count in Counter(names).items():
        if count > 1:
            first = names.index(name)
            places = f"{first + 1} and {names.index(name, first + 1) + 1}"
            raise ValueError(f"{where}: duplicate name {name!r}, in columns {places}")
