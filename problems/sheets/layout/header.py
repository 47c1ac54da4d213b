"""Which of a file's first rows name the columns, and which is the first row of data."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from statistics import median_low
from typing import NamedTuple

from problems.sheets.cells import Record, read_cell
from problems.sheets.decision import Decision, listed
from problems.sheets.layout.likeness import Opening
from problems.sheets.options import SheetOptions
from problems.sheets.sheet import span

OPENING_ROWS = 100
"""The header is sought among the first half of this many rows, and judged by the rest."""

_COLUMNS_JUDGED = 200
_FEW_ROWS = 4
_ONLY_ANSWER = "Response"  # what SurveyMonkey writes under a question that has no parts
_MAX_EXTRA_ROWS = 3  # Qualtrics has two
_STATISTIC = re.compile(r"(average|mean|median|sd|std\.? ?dev\.?):?", re.I)
# The chance that a row of data looks so much like a heading.
_UNLIKELY, _VERY_UNLIKELY = 0.05, 0.005
_MANY_ODD = 3  # with fewer, it may be a row of rare labels, or someone's words for numbers


class Header(NamedTuple):
    names: list[str]
    line: int
    """0 if there is none."""
    first_line: int
    """The first that may hold data."""
    choices: dict[int, str]
    """What the second row says, for each column that is one part of a question."""
    decisions: list[Decision]


def find_header(
    rows: Sequence[Record],
    places: Sequence[int],
    options: SheetOptions,
    source: str,
    word: str,
    has_header: bool,
) -> Header:
    """`rows` are the first that are not empty. `places` count the empty ones too."""
    if options.header_line == 0:
        return Header([""] * len(rows[0].cells), 0, options.first_line or 1, {}, [])
    return _Finder(rows, places, source, word).find(options, has_header)


class _Finder:
    def __init__(
        self, rows: Sequence[Record], places: Sequence[int], source: str, word: str
    ) -> None:
        self.rows, self.places, self.source, self.word = rows, places, source, word
        self.width = median_low(len(row.cells) for row in rows[len(rows) // 2 :])
        judged = min(max(len(row.cells) for row in rows), _COLUMNS_JUDGED)
        self.cells = [self.padded(row, judged) for row in range(len(rows))]
        self.filled = [sum(map(bool, cells)) for cells in self.cells]
        self.top = 0
        self.opening = Opening(self.cells)
        self.likeness = cache(self.opening.likeness)

    def padded(self, row: int, width: int) -> list[str]:
        cells = self.rows[row].cells[:width]
        return [*map(read_cell, cells), *[""] * (width - len(cells))]

    def find(self, options: SheetOptions, has_header: bool) -> Header:
        top = self.top = 0 if options.header_line else self.below_titles()
        names, line = list(map(read_cell, self.rows[top].cells)), self.rows[top].line
        decisions = []
        if top:
            decisions.append(self.skipped(0, top - 1, "above the header", "header_line"))
        if self.lacks_first_name(top):
            names.insert(0, "")
        elif options.header_line is None and not has_header:
            decisions += self.doubts_of(top)
        first, choices = top + 1, dict[int, str]()
        given = options.first_line
        if self.has_second_row(top) and (given is None or given > self.rows[first].line):
            names, choices = _joined(names, self.padded(first, len(names)))
            text = f"took the names from {span(self.word, line, self.rows[first].line)}"
            decisions.append(Decision("two-row header", text, option="first_line"))
            first += 1
        if given is None and (extra := self.extra_rows(first)):
            reason = "as units or descriptions"
            decisions.append(self.skipped(first, first + extra - 1, reason, "first_line"))
            first += extra
        if options.header_line is None and given is None:
            self.check_one_table(first)
            self.check_no_summary(first)
        return Header(
            names, line, max(self.rows[first - 1].line + 1, given or 0), choices, decisions
        )

    def below_titles(self) -> int:
        filled, places, top = self.filled, self.places, 0
        for row in range(1, min(len(self.rows) - 1, OPENING_ROWS // 2)):
            likeness = self.likeness(row, True)
            if self.cells[row][0].endswith(":") and likeness.numbers:  # as in "Mean:,12.1,3.5"
                continue
            if likeness.is_data and 2 * filled[row] > max(filled):
                break
            if likeness.is_data or filled[row] > self.width:  # it is sparse, or ragged
                continue
            # A name and a blank, over two columns, is a header with row names and no title.
            is_title = 2 * filled[top] <= filled[row] and (filled[row] > 2 or self.cells[top][0])
            # What is above may be as wide as a narrow table: only a gap then sets it apart.
            is_set_apart = places[row - 1] + 1 < places[row] == places[row + 1] - 1
            is_fuller = filled[top] < filled[row] + is_set_apart
            if (
                is_title or (is_fuller and likeness.is_heading and not likeness.ticks)
            ) and not self.completes(row, top):
                top = row
        return top

    def completes(self, row: int, top: int) -> bool:
        """Whether the row cannot name the columns without the one above it."""
        above, cells = self.cells[top], self.cells[row]
        names = list(filter(None, cells))
        has_gaps = any(name and not cell for name, cell in zip(above, cells, strict=True))
        is_needed = has_gaps or len(set(names)) < len(names) or self.likeness(row).ticks > 0
        return self.places[row] == self.places[top] + 1 and self.filled[top] > 1 and is_needed

    def check_one_table(self, first: int) -> None:
        """Names over numbers, further down, head another table: the first may be its summary."""
        for row in range(first + 1, min(len(self.rows) - 1, OPENING_ROWS // 2)):
            cells = self.cells[row]
            if cells == self.cells[self.top] or not self.opening.starts_numbers(row):
                continue
            likeness, line = self.likeness(row), self.rows[row].line
            is_set_apart = self.places[row] > self.places[row - 1] + 1
            is_named = len(set(filter(None, cells))) == self.filled[row] >= self.filled[row + 1]
            is_odd = likeness.over_numbers and (is_set_apart or likeness.odd >= _MANY_ODD)
            if is_named and is_odd and likeness.is_heading:
                raise ValueError(
                    f"{self.where(row)}: {self.shown(row)} look like the names of another table: "
                    f"set header_line to {line} to read it, last_line to {self.rows[row - 1].line} "
                    f"to read the one above, or first_line to {self.rows[first].line} if all is one"
                )

    def check_no_summary(self, first: int) -> None:
        """Rows such as "Mean" may stand under the header, above the times or numbers of rows."""
        labels = [cells[0] for cells in self.cells[first:]]
        top = list(takewhile(lambda label: not re.search("[0-9]", label), labels))
        below = labels[len(top) :]
        is_numbered = len(below) > len(top) and all(re.match("[0-9]", label) for label in below)
        if is_numbered and any(map(_STATISTIC.fullmatch, top)):
            raise ValueError(
                f"{self.where(first)}: {listed(top)} may sum up the rows below: set first_line to "
                f"{self.rows[first + len(top)].line} if so, or to {self.rows[first].line} if not"
            )

    def doubts_of(self, top: int) -> list[Decision]:
        """A header that may as well be data is refused. One that is a little like data is told."""
        likeness, line = self.likeness(top, True), self.rows[top].line
        is_telling = self.width > 1 and len(self.rows) - top > _FEW_ROWS
        if is_telling and (likeness.is_data or likeness.may_be_data):
            raise ValueError(
                f"{self.where(top)}: {self.shown(top)} look like data, and not like the names of "
                f"the columns: set header_line to 0 if there is no header, or to {line} if it is"
            )
        if 2 * likeness.familiar < max(likeness.odd, 1):
            return []
        text = (
            f"took {self.word} {line} as the header, though it is like the data: {self.shown(top)}"
        )
        return [Decision("header", text, option="header_line")]

    def lacks_first_name(self, top: int) -> bool:
        """R's write.table has no name over the row names."""
        below, width = self.rows[top + 1 :], len(self.rows[top].cells) + 1
        return (
            all(len(row.cells) == width for row in below)
            and len({row.cells[0] for row in below}) == len(below) > 1
            and any(read_cell(row.cells[-1]) for row in below)
        )

    def has_second_row(self, top: int) -> bool:
        """Whether a name spans several columns, which the next row tells apart."""
        if top + 2 >= len(self.rows):
            return False
        names, parts, likeness = self.cells[top], self.cells[top + 1], self.likeness(top + 1)
        spans = any(part and not name for name, part in zip(names[1:], parts[1:], strict=True))
        is_sure = likeness.ticks > 0 or likeness.chance < _UNLIKELY
        return spans and is_sure and not likeness.fitting

    def extra_rows(self, first: int) -> int:
        """How many rows under the header are like no data, as units and questions' texts are."""
        row = first
        while row < min(first + _MAX_EXTRA_ROWS, len(self.rows)) and self.describes(row):
            row += 1
        return row - first

    def describes(self, row: int) -> bool:
        likeness = self.likeness(row)
        if not likeness.is_heading or likeness.ticks or likeness.chance > _UNLIKELY:
            return False
        are_units = likeness.over_numbers > 0 and not likeness.free
        odd = likeness.odd + bool(likeness.blanks) + self.odd_beside(row)
        if are_units or odd >= _MANY_ODD:
            return True
        if likeness.chance < _VERY_UNLIKELY:
            line = self.rows[row].line
            raise ValueError(
                f"{self.where(row)}: {self.shown(row)} are like no row below: set first_line to "
                f"{line} if they are data, or to {line + 1} if they describe the columns; or set "
                f"header_line to {line} if they name them"
            )
        return False

    def odd_beside(self, row: int) -> int:
        """Two rows that are like no data bear each other out."""
        beside = [
            self.likeness(other)
            for other in (row - 1, row + 1)
            if self.top < other < len(self.rows)
        ]
        return sum(each.odd for each in beside if each.is_heading and each.chance < _UNLIKELY)

    def where(self, row: int) -> str:
        return f"{self.source}, {self.word} {self.rows[row].line}"

    def shown(self, row: int) -> str:
        return listed(filter(None, self.cells[row]), 3)

    def skipped(self, first: int, last: int, reason: str, option: str) -> Decision:
        lines = span(self.word, self.rows[first].line, self.rows[last].line)
        text = f"skipped {lines}, {reason}: {self.shown(first)}"
        return Decision("skipped rows", text, option=option)


def _joined(names: list[str], parts: list[str]) -> tuple[list[str], dict[int, str]]:
    """A name that spans several columns goes before the part under it in each."""
    joined, choices, question = [], {}, ""
    for place, (name, part) in enumerate(zip(names, parts, strict=True)):
        question = name or question
        spans = not name or (names[place + 1 : place + 2] == [""] and parts[place + 1])
        joined.append(
            ": ".join(filter(None, [question, part]))
            if spans and part and part != _ONLY_ANSWER
            else name
        )
        if part:
            choices[place] = part
    return joined, choices
