"""Writing a file's table out again, with its gaps filled or with predictions beside it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from edakit.arrays import Integers
from problems.bayesnet.inference.asking import Asker
from problems.bayesnet.inference.evidence import read_file, read_for, read_partly
from problems.bayesnet.inference.imputation.fillings import Filling, fillings, sheet_rows
from problems.bayesnet.network.distributions import NOT_APPLICABLE
from problems.sheets import (
    Cells,
    LabelCells,
    NumberCells,
    Sheet,
    cell_text,
    check_names,
    number_text,
    write_coded,
)

Path = str | os.PathLike[str]


def impute_file(
    asker: Asker, path: Path, out: Path, options: Mapping[str, Any], times: int | None
) -> int:
    """Returns the number of gaps that were filled. Several imputations follow one another."""
    sheet, options = read_file(asker.network, path, options)
    table = read_partly(asker.network, sheet, {"nearest": True, **options}, asker.network.names)
    header, rows = [*sheet.header, *(["imputation"] if times else [])], len(sheet.lines)
    check_names(header, f"cannot number the imputations of {sheet.source}")
    copies = list(fillings(asker, table, sheet, times))
    numbers, origins = np.divmod(np.arange(len(copies) * rows), rows)
    columns = [_labelled(cells).take(origins) for cells in sheet.columns]
    for number, filled in enumerate(copies):
        for place, (gaps, values) in filled.items():
            filling = Filling(number * rows + gaps, values)
            columns[place] = _with(columns[place], filling, sheet.decimal_mark(place))
    if times:
        columns.append(LabelCells([str(number + 1) for number in range(times)], numbers))
    _write(out, sheet, header, columns)
    return sum(len(filling.rows) for filling in copies[0].values())


def predict_file(
    asker: Asker, target: int, path: Path, out: Path, options: Mapping[str, Any]
) -> int:
    """Adds the prediction, with probabilities or an sd. Returns the number of rows."""
    sheet, options = read_file(asker.network, path, options)
    table = read_for(asker.network, target, sheet, options)
    found = asker.ask_rows(table, target)
    asker.warn_of_sampling({target: found})
    asker.ranges.warn(table, target)
    name, states = asker.network.names[target], asker.network.states[target]
    best, spread, _ = found
    titles = [f"P({name}={state})" for state in states] or [f"{name} sd"]
    if not states:
        is_skipped = best == NOT_APPLICABLE
        best[is_skipped] = spread[is_skipped, 0] = np.nan
        if asker.network.distributions[target].can_skip:
            titles.append(f"P({name} not applicable)")
    mark = sheet.decimal_mark()
    predicted = [states[each] if states else each for each in best.tolist()]
    added = {f"{name} predicted": predicted}
    for title, figures in zip(titles, spread.T[: len(titles)].tolist(), strict=True):
        added[title] = [float(f"{figure:.6g}") for figure in figures]
    header = [*sheet.header, *added]
    check_names(header, f"cannot add predictions to {sheet.source}")
    blank, rows = LabelCells([""], np.zeros(len(sheet.lines), np.int64)), sheet_rows(table, sheet)
    new = [_with(blank, Filling(rows, values), mark) for values in added.values()]
    _write(out, sheet, header, [*map(_labelled, sheet.columns), *new])
    return len(rows)


def _labelled(cells: Cells) -> LabelCells:
    """A text file's numbers keep their spelling, and typed ones all their digits."""
    if type(cells) is not NumberCells or cells.numbers.dtype != np.float64:
        return cells.labelled()
    distinct, positions = np.unique(cells.numbers, return_inverse=True)
    return LabelCells(["" if np.isnan(each) else number_text(each) for each in distinct], positions)


def _with(cells: LabelCells, filling: Filling, mark: str) -> LabelCells:
    texts = [
        cell_text(value).replace(".", mark) if isinstance(value, float) else cell_text(value)
        for value in filling.values
    ]
    positions: Integers = cells.positions.astype(np.int64)
    positions[filling.rows] = len(cells.texts) + np.arange(len(filling.rows))
    return LabelCells.merging([*cells.texts, *texts], positions)


def _write(out: Path, source: Sheet, header: Sequence[str], columns: Sequence[LabelCells]) -> None:
    codes = np.column_stack([cells.positions for cells in columns])
    write_coded(out, header, [cells.texts for cells in columns], codes, source.delimiter == ";")
