"""What goes into each gap, written as the other cells of its column are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers
from problems.bayesnet.data.bins import parse_interval
from problems.bayesnet.data.skips import NOT_APPLICABLE, skipped_states
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.inference.asking import Asker, Column
from problems.bayesnet.inference.imputation.multiple import imputations
from problems.bayesnet.network.distributions.measurement import decimals_of
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import cells_of, with_cells
from problems.sheets import LabelCells, Sheet, as_text, number_text, size, usual_affixes

_TEXTS_CONSULTED = 100
_BOUND = re.compile(r"[<>\u2264\u2265]=? ?-?[0-9.,]+.*|[0-9.,]+ ?\+")


class Filling(NamedTuple):
    """For one column of a sheet."""

    rows: Integers
    values: list[Any]


def filled_tables(asker: Asker, table: Table, times: int | None) -> Iterator[Table]:
    blank = cells_of(table, variables := range(len(table.names)))
    for found in imputations(asker, table, variables, (), times):
        cells = blank.copy()
        for variable, answers in found.items():
            cells[np.isnan(blank[:, variable]), variable] = answers.best
        yield with_cells(table, cells)


def fillings(
    asker: Asker, table: Table, sheet: Sheet, times: int | None
) -> Iterator[dict[int, Filling]]:
    """For each imputation, by the place of the column. The table was read from the sheet."""
    network, places = asker.network, {name: place for place, name in enumerate(sheet.header)}
    present = {
        at: places[name] for at, name in enumerate(map(as_text, network.names)) if name in places
    }
    binned = {at for at in present if any(map(parse_interval, network.states[at]))}
    for found in imputations(asker, table, list(present), binned, times):
        yield _written(network, table, sheet, present, found)


def _written(
    network: NetworkModel,
    table: Table,
    sheet: Sheet,
    present: dict[int, int],
    found: dict[int, Column],
) -> dict[int, Filling]:
    rows = sheet_rows(table, sheet)
    filled = {}
    for variable, answers in found.items():
        if len(answers.best):
            codes = table.codes[:, variable]
            known = table.answers.codes[:, variable] != UNKNOWN
            column = _KnownCells(sheet, present[variable], rows[known], codes[known])
            gaps, values = rows[codes == UNKNOWN], column.values(network, variable, answers)
            is_open = ~_are_bounds(sheet, column.place)[gaps]
            if network.sizes[variable]:  # a question that was not asked stays blank
                is_open &= ~skipped_states(network, variable)[answers.best]
            else:
                is_open &= answers.best != NOT_APPLICABLE
            filled[column.place] = Filling(gaps[is_open], list(compress(values, is_open)))
    return filled


def _are_bounds(sheet: Sheet, place: int) -> Flags:
    """Cells such as >200 and 90+ are unknown to the network, but say more than a filling would."""
    if not isinstance(cells := sheet.columns[place], LabelCells):
        return np.zeros(len(cells), bool)
    return np.array([bool(_BOUND.fullmatch(text)) for text in cells.texts])[cells.positions]


def sheet_rows(table: Table, sheet: Sheet) -> Integers:
    """Where each of the table's rows is in the sheet: reading may have left some out."""
    assert table.lines is not None
    return np.searchsorted(sheet.lines, table.lines)


@attrs.frozen
class _KnownCells:
    """The known cells of a column: their rows in the sheet, and their codes."""

    sheet: Sheet
    place: int
    rows: Integers
    codes: Any

    def values(self, network: NetworkModel, variable: int, answers: Column) -> list[Any]:
        states = network.states[variable]
        if not states:
            return self.written(answers.best)
        labels = [
            self.restyled(*each) for each in zip(network.labels[variable], states, strict=True)
        ]
        for code, first in zip(*np.unique(self.codes, return_index=True), strict=True):
            cell = self.cell(self.rows[first])
            if not abs(size(as_text(cell)) - size(states[code])) > 0:  # else it is only near
                labels[code] = cell
        likeliest = answers.best
        values = [labels[code] for code in likeliest.tolist()]
        is_bin = np.array([parse_interval(state) is not None for state in states])
        binned = self.rows[is_bin[self.codes]]
        if is_bin.any() and not (len(binned) and as_text(self.cell(binned[0])) in states):
            rows = np.flatnonzero(is_bin[likeliest])
            means = self.means(states, answers.spread[rows] * is_bin, likeliest[rows])
            for row, mean in zip(rows, means, strict=True):
                values[row] = mean
        return values

    def means(self, states: tuple[str, ...], shares: Floats, chosen: Integers) -> list[Any]:
        """For a column of numbers that the network has in bins. Each bin stands for the median of
        the column's numbers in it, or failing that for its middle. A mean is kept within
        the chosen bin, which the row's other fillings agree with."""
        texts, positions = self.sheet.column(self.place)
        numbers = self.sheet.parse(texts).values[positions[self.rows]]
        lows, centres, highs = marks = np.zeros((3, len(states)))
        is_number = np.isfinite(numbers)
        for code, interval in enumerate(map(parse_interval, states)):
            if len(own := numbers[is_number & (self.codes == code)]):
                marks[:, code] = np.quantile(own, [0, 0.5, 1])
            elif interval and (ends := [end for end in interval[:2] if np.isfinite(end)]):
                marks[:, code] = np.mean(ends)
        means = (shares @ centres / shares.sum(axis=1)).clip(lows[chosen], highs[chosen])
        decimals = decimals_of(numbers[is_number]) if is_number.any() else None
        return self.written(means if decimals is None else means.round(decimals))

    def cell(self, row: int) -> Any:
        cells = self.sheet.columns[self.place]
        if isinstance(cells, LabelCells):
            return cells.originals.get(cells.text(row), cells.text(row))
        return cells.numbers[row].item()

    def restyled(self, label: Any, state: str) -> Any:
        """A label that the column does not have, in the type of those that it has."""
        example = self.cell(self.rows[0]) if len(self.rows) else label
        if isinstance(example, str):
            return state
        if isinstance(example, bool):
            return {"true": True, "false": False}.get(state.lower(), label)
        if isinstance(example, int | float) and isinstance(label, str):
            with suppress(ValueError):
                return type(example)(label)
        return label

    def written(self, numbers: Floats) -> list[Any]:
        """As text if the column's numbers are text, with its unit and its decimal mark."""
        if not (len(self.rows) and isinstance(self.cell(self.rows[0]), str)):
            return list(numbers.tolist())
        before, after = usual_affixes(self.sheet.column(self.place)[0][:_TEXTS_CONSULTED])
        mark = self.sheet.decimal_mark(self.place)
        return [before + number_text(each).replace(".", mark) + after for each in numbers.tolist()]
