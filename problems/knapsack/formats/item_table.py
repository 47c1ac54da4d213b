"""A user's own table: a row an item, with its name, its profit and a column for each resource."""

import math
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Flags, Floats
from problems.sheets import TOTAL, Decision, Sheet, parse_numbers, read_sheet, suggestion

_UNIT = r"\W*(\s*[(\[].*[)\]])?"
_NAME = re.compile(r"((item|project|product)[ _]?)?names?|items?|projects?|products?", re.I)
_PROFIT = re.compile(r"(profit|value|benefit)s?" + _UNIT, re.I)
_COUNTER = re.compile(r"\W*|id|index|no\.?|nr\.?|row|(column|unnamed:) ?\d+", re.I)
_CAPACITY = re.compile(
    r"\W*(capacity|capacities|limits?|available|budget|max(imum)?)" + _UNIT, re.I
)
_TOTAL = re.compile(rf"\b({TOTAL})\b:?", re.I)
TOTAL_TOLERANCE = 1e-3  # a sheet may show its items, and their total, rounded


class ItemTable(NamedTuple):
    profits: Floats
    weights: Floats
    capacities: Floats
    names: list[str]
    resources: list[str]
    decisions: tuple[Decision, ...]


def read_items(
    path: str | os.PathLike[str],
    *,
    capacities: Mapping[str, float] | None = None,
    profit: str | None = None,
    name: str | None = None,
    **sheet_options: Any,
) -> ItemTable:
    """Capacities come from a row named "capacity"; those given here, by column, take their place.

    `profit` and `name` say which columns these are, where their headings do not.
    """
    if not isinstance(capacities, Mapping | None):
        raise TypeError("capacities must map column names to numbers, as in {'weight': 15}")
    reader = _Reader(read_sheet(path, **sheet_options))
    return reader.read(capacities or {}, profit, name)


class _Reader:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.header = sheet.header
        self.decisions = list(sheet.decisions)

    def read(self, given: Mapping[str, float], profit: str | None, name: str | None) -> ItemTable:
        name_column = self.name_column(name)
        names = self.texts(name_column)
        overrides = {self.find(column): capacity for column, capacity in given.items()}
        profit_column = self.profit_column(profit, {name_column, *overrides})
        capacity_row = self.capacity_row(names, profit_column)
        is_item = np.arange(len(names)) != capacity_row
        is_item &= ~self.totals(names, profit_column, is_item)
        if not is_item.any():
            raise ValueError(f"{self.sheet.source} has no items")

        weights, capacities = {}, {}
        for column, heading in enumerate(self.header):
            if column in (name_column, profit_column) and column not in overrides:
                continue
            capacity = overrides.get(column, self.stated_capacity(column, capacity_row))
            if capacity is None:
                self.leave_out(column)
            elif capacity != math.inf:
                weights[heading], capacities[heading] = self.numbers(column, is_item), capacity
        if not weights:
            raise ValueError(f"{self.sheet.source} has no resource column with a capacity")
        return ItemTable(
            self.numbers(profit_column, is_item, least=-math.inf),
            np.array(list(weights.values())),
            np.array(list(capacities.values())),
            [names[row] or self.line(row) for row in np.flatnonzero(is_item).tolist()],
            list(weights),
            tuple(self.decisions),
        )

    def line(self, row: int) -> str:
        return f"{self.sheet.line_word} {self.sheet.lines[row]}"

    def texts(self, column: int) -> list[str]:
        return [self.sheet.texts[cell] for cell in self.sheet.cells[:, column].tolist()]

    def parsed(self, column: int) -> Floats:
        """NaN for whatever is no number."""
        texts, positions = self.sheet.column(column)
        return parse_numbers(texts).values[positions]

    def headed(self, pattern: re.Pattern[str]) -> list[int]:
        return [column for column, text in enumerate(self.header) if pattern.fullmatch(text)]

    def find(self, name: str) -> int:
        if name in self.header:
            return self.header.index(name)
        alike = self.headed(re.compile(re.escape(str(name).strip()), re.I))
        if len(alike) != 1:
            hint = suggestion(str(name), self.header)
            raise ValueError(f"{self.sheet.source} has no column {name!r}: {hint}")
        return alike[0]

    def is_text(self, column: int) -> bool:
        """Whether the column is empty, or fewer than half of its filled cells are numbers."""
        numbers = np.isfinite(self.parsed(column)).sum()
        filled = np.count_nonzero(self.sheet.cells[:, column])
        return bool(not filled or numbers < filled / 2)

    def is_counter(self, column: int) -> bool:
        return bool(_COUNTER.fullmatch(self.header[column]))

    def name_column(self, name: str | None) -> int:
        if name is not None:
            return self.find(name)
        columns = range(len(self.header))
        filled = (column for column in columns if self.sheet.cells[:, column].any())
        candidates = self.headed(_NAME) or [column for column in filled if self.is_text(column)]
        if candidates:
            return candidates[0]
        if self.is_counter(0):
            return 0
        raise ValueError(f"{self.sheet.source} has no column of item names: add one, or set name")

    def profit_column(self, profit: str | None, taken: set[int]) -> int:
        if profit is not None:
            return self.find(profit)
        headed = [column for column in self.headed(_PROFIT) if column not in taken]
        if len(headed) == 1:
            return headed[0]
        # Failing a heading, it is the one column of numbers that has no capacity.
        names = self.texts(min(taken, key=lambda column: not self.is_text(column)))
        rows = [row for row, name in enumerate(names) if _CAPACITY.fullmatch(name)]
        free = [
            column
            for column in range(len(self.header))
            if column not in taken and not self.is_text(column) and not self.is_counter(column)
        ]
        if len(free) > 1 and rows:
            free = [column for column in free if not self.parsed(column)[rows[-1]] > 0]
        if len(free) != 1:
            raise ValueError(
                f"{self.sheet.source}: cannot tell which column is the profit: "
                "head one column 'profit', or set profit"
            )
        self.decisions.append(Decision("profit", "is the profit", self.header[free[0]], "profit"))
        return free[0]

    def capacity_row(self, names: list[str], profit_column: int) -> int | None:
        """An item may be called "Budget" too, but it has a profit."""
        profits = self.parsed(profit_column)
        rows = [
            row
            for row, name in enumerate(names)
            if _CAPACITY.fullmatch(name)
            and (np.isnan(profits[row]) or (not profits[row] and "capacit" in name.lower()))
        ]
        if len(rows) > 1:
            raise ValueError(f"{self.sheet.where(rows[1])}: a second row of capacities")
        if not rows:
            return None
        self.decisions.append(Decision("capacities", f"{self.line(rows[0])} holds the capacities"))
        return rows[0]

    def totals(self, names: list[str], profit_column: int, is_item: Flags) -> Flags:
        """Rows so named whose profit is that of all the items, or of those just above or below."""
        is_named = np.array([bool(_TOTAL.search(name)) for name in names])
        profits = np.nan_to_num(self.parsed(profit_column))
        running = np.cumsum(profits * (is_item & ~is_named))
        is_total = np.zeros(len(names), bool)
        rows = np.flatnonzero(is_named).tolist()
        before = [0.0, *running[rows], running[-1]]
        for place, row in enumerate(rows):
            sums = [running[-1], running[row], *np.diff(before[place : place + 3])]
            is_total[row] = np.isclose(sums, profits[row], rtol=TOTAL_TOLERANCE).any()
            if is_total[row]:
                self.decisions.append(Decision("total", f"skipped {self.line(row)}, a total"))
            elif _TOTAL.fullmatch(names[row]):
                raise ValueError(
                    f"{self.sheet.where(row)}: {names[row]!r} is not the sum of the items' "
                    "profits: delete the row or, if it is an item, rename it"
                )
        return is_total

    def stated_capacity(self, column: int, row: int | None) -> float | None:
        if row is None or not self.sheet.cells[row, column]:
            return None
        text = self.sheet.texts[self.sheet.cells[row, column]]
        if text.lower() in ("inf", "unlimited", "\u221e"):
            return math.inf
        is_remark = self.is_text(column) and not text[0].isdigit()
        numbers_the_rows = self.is_counter(column) and (np.diff(self.parsed(column)) == 1).all()
        if is_remark or numbers_the_rows:
            return None
        return float(self.numbers(column, np.arange(len(self.sheet.cells)) == row)[0])

    def leave_out(self, column: int) -> None:
        """Numbers with no capacity may be a forgotten resource, so the user has to say."""
        heading = self.header[column]
        if not self.is_text(column) and not self.is_counter(column):
            raise ValueError(
                f"{self.sheet.source}: column {heading!r} has no capacity: put it in a row named "
                f"'capacity' with no profit, or set capacity {heading}=AMOUNT (inf for no limit)"
            )
        self.decisions.append(Decision("left out", "is no resource, so is left out", heading))

    def numbers(self, column: int, rows: Flags, least: float = 0.0) -> Floats:
        # The whole column is read, as its other cells may settle a decimal mark.
        cells = self.sheet.cells[:, column : column + 1].copy()
        cells[~rows & np.isnan(self.parsed(column))] = 0
        heading = self.header[column]
        numbers = attrs.evolve(self.sheet, header=(heading,), cells=cells).numbers(0)
        is_faulty = rows & ~(numbers >= least)
        if is_faulty.any():
            row = int(is_faulty.argmax())
            fault = "is empty: write 0 for none" if np.isnan(numbers[row]) else "is negative"
            raise ValueError(f"{self.sheet.where(row)}: the cell in column {heading!r} {fault}")
        return numbers[rows]
