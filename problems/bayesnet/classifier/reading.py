"""From features and classes to a table, and from new rows to one in a network's states."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import attrs
import numpy as np
from scipy.special import chdtrc, xlogy

from edakit.arrays import Floats, Integers
from problems.bayesnet.data.bins import parse_interval
from problems.bayesnet.data.coding import USUAL_BINS, declared, nearest_states
from problems.bayesnet.data.column import Column
from problems.bayesnet.data.kinds import MIN_MEASURED, is_measurement
from problems.bayesnet.data.table import UNKNOWN, Table, TableWarning
from problems.bayesnet.network.model import NetworkModel
from problems.sheets import MARKERS, Cells, LabelCells, NumberCells, Sheet, as_text

MIN_TELLING_BLANKS = 10
SIGNIFICANCE = 0.01  # of the link between being blank and the class
MAX_BINS = 16  # they keep about 98% of a normal column's variance
ROWS_A_BIN = 20  # few, as neighbouring bins share their effects


def unused_name(wanted: str, taken: Collection[str]) -> str:
    return unused_name(f"{wanted}_", taken) if wanted in taken else wanted


def training_table(
    features: Sheet,
    target: str,
    classes: Sequence[Any],
    codes: Integers,
    weights: Floats,
    categorical: Sequence[str],
    numeric: Sequence[str],
) -> Table:
    """The target comes last, with a state for each class. Whole weights count rows."""
    states = [as_text(label) for label in classes]
    if len(set(states) - {""}) < len(states):
        states = [ascii(label) for label in classes]
    columns: dict[str, Any] = dict(zip(features.header, features.columns, strict=True))
    evident = [
        name
        for name, cells in columns.items()
        if name not in categorical and _is_evidently_numeric(Column(features, name, cells))
    ]
    columns[target] = LabelCells(states, codes).take(slice(None))
    options: dict[str, Any] = {"categorical": categorical, "numeric": [*numeric, *evident]}
    if (weights != 1).any():
        columns[name := unused_name("sample_weight", columns)] = NumberCells(weights)
        options["weights" if (weights % 1).any() else "counts"] = name
    table = Table.read(columns, states={target: states}, ignore_skips=True, **options)
    return attrs.evolve(table, labels=(*table.labels[:-1], tuple(classes)))


def _is_evidently_numeric(column: Column) -> bool:
    """Fractions are no labels, however few. An array's numbers are no identifiers or codes."""
    if not column.is_whole:
        return column.is_unrounded or (len(column.values) >= MIN_MEASURED and not column.declared)
    return column.name == f"X{column.sheet.header.index(column.name)}" and is_measurement(column)


def telling_blanks(table: Table) -> list[str]:
    """The features that are not blank at random: it depends on the class, or on another feature."""
    skipped = {each.column for each in table.decisions if each.kind == "skipped"}
    classes, weights = table.codes[:, -1], table.row_weights
    totals, names = np.bincount(classes, weights), []
    for name, codes in zip(table.names, table.codes.T, strict=True):
        blanks = np.bincount(classes, weights * (codes == UNKNOWN))
        if blanks.sum() >= MIN_TELLING_BLANKS and (
            name in skipped or _p_value(np.array([blanks, totals - blanks])) < SIGNIFICANCE
        ):
            names.append(name)
    return names


def _p_value(counts: Floats) -> float:
    """Of the G-test of independence."""
    counts = counts[:, counts.any(axis=0)].clip(0)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(chdtrc(counts.shape[1] - 1, 2 * xlogy(counts, counts / expected).sum()))


def with_blanks_as_states(table: Table, names: Iterable[str]) -> Table:
    """A measurement can have that state only beside bins."""
    blanks = dict(zip(table.names, (table.codes == UNKNOWN).T, strict=True))
    if not (kept := [name for name in names if name in blanks and blanks[name].any()]):
        return table
    bins = {
        name: int(np.clip(table.row_counts @ ~blanks[name] // ROWS_A_BIN, USUAL_BINS, MAX_BINS))
        for name in kept
        if not table.sizes[table.names.index(name)]
    }
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # said in the first read
        recoded = Table.read(table, columns=kept, keep_missing=kept, bins=bins)
    codes, states, labels = table.codes.copy(), list(table.states), list(table.labels)
    places = [table.names.index(name) for name in kept]
    codes[:, places] = recoded.codes
    for own, place in enumerate(places):
        states[place], labels[place] = recoded.states[own], recoded.labels[own]
    is_left = ~np.isin(table.measured, places)
    outdated = [e for e in table.decisions if e.column in kept and e.kind in ("unknown", "skipped")]
    return attrs.evolve(
        table,
        codes=codes,
        states=states,
        labels=tuple(labels),
        values=table.values[:, is_left] if table.values is not None and is_left.any() else None,
        decisions=[each for each in recoded.decisions if each not in outdated],
    )


def new_rows(features: Sheet, network: NetworkModel, categorical: Collection[str]) -> Table:
    """An unseen label is unknown, even where a blank is a state, but an unseen count or rating is
    the nearest one that was seen. A word among numbers is blank."""
    cells = dict(zip(features.header, features.columns, strict=True))
    unseen = {}
    for place, name in enumerate(network.names[:-1]):
        column, states = Column(features, name, cells[name]), network.states[place]
        if not states or (parse_interval(states[0]) and "-inf" in states[0]):
            cells[name] = _numbers_or_states(column, states)
        else:
            labels = column.cells.labelled()
            if name not in categorical and not column.declared:
                nearest = nearest_states(column, states)
                labels = labels.renamed([nearest.get(text, text) for text in labels.texts])
            known = {"", *states, *MARKERS}
            is_new = [not (t in known or _is_respelled(column, t, states)) for t in labels.texts]
            cells[name] = labels.renamed(np.where(is_new, "", labels.texts).tolist())
            unseen[place] = np.array(is_new)[labels.positions]
    table = Table.read(cells, like=network, unknown=network.names[-1:])
    codes = table.codes.copy()
    for place, rows in unseen.items():
        codes[rows, place] = UNKNOWN
    return attrs.evolve(table, codes=codes)


def _numbers_or_states(column: Column, states: Sequence[str]) -> Cells:
    if isinstance(cells := column.cells, NumberCells):
        return NumberCells(np.where(np.isinf(cells.numbers), np.nan, cells.numbers))
    is_kept = np.isfinite(column.sheet.parse(cells.texts).values) | np.isin(cells.texts, states)
    return cells.renamed(np.where(is_kept, cells.texts, "").tolist())


def _is_respelled(column: Column, text: str, states: Sequence[str]) -> bool:
    try:
        declared(attrs.evolve(column, cells=LabelCells([text], np.zeros(1, np.int32))), states)
    except ValueError:
        return False
    return True
