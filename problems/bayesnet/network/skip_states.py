"""A table in which each rule that skips a question is one of that question's states."""

from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.bins import bin_labels, quantile_cuts
from problems.bayesnet.data.coding import ROWS_A_FINE_BIN, USUAL_BINS
from problems.bayesnet.data.skips import Skip
from problems.bayesnet.data.table import UNKNOWN, Table

MAX_BINS = 8  # of a skipped measurement, whose children's tables grow with them


def with_skips_as_states(
    table: Table, parents: Sequence[Sequence[int]], filled: Table | None = None
) -> Table:
    """The table, or its `filled` copy, with states for the rules whose edges the graph has.

    With a state for each rule, a softmax can follow a question that is asked between two ages.
    """
    rules: dict[int, list[Skip]] = defaultdict(list)
    for skip in table.skips:
        if skip.filter in parents[skip.variable]:
            rules[skip.variable].append(skip)
    rows = filled or table
    if not rules:
        return rows
    codes, states, labels = rows.codes.copy(), list(table.states), list(table.labels)
    ordered = {*table.ordered}
    for variable, skips in rules.items():
        if not table.sizes[variable]:
            cuts, is_known = _cuts(table, variable), codes[:, variable] != UNKNOWN
            codes[is_known, variable] = np.searchsorted(cuts, rows.numbers(variable)[is_known])
            states[variable] = labels[variable] = tuple(bin_labels(cuts))
            ordered.add(variable)
        for state, skip in reversed(list(enumerate(skips, len(states[variable])))):
            is_category = table.sizes[skip.filter]
            cells = rows.codes[:, skip.filter] if is_category else rows.numbers(skip.filter)
            codes[skip.covers(cells), variable] = state
        added = tuple(skip.label for skip in skips)
        states[variable], labels[variable] = states[variable] + added, labels[variable] + added
    is_left = ~np.isin(table.measured, list(rules))
    return attrs.evolve(
        rows,
        codes=codes,
        states=states,
        labels=tuple(labels),
        ordered=ordered,
        values=rows.values[:, is_left] if rows.values is not None and is_left.any() else None,
        skips=(),
    )


def _cuts(table: Table, variable: int) -> list[float]:
    is_known = table.codes[:, variable] != UNKNOWN
    weights: Floats = table.row_weights[is_known]
    bins = int(np.clip(weights.sum() // ROWS_A_FINE_BIN, USUAL_BINS, MAX_BINS))
    return quantile_cuts(table.numbers(variable)[is_known], weights, bins)
