"""A mixed table's workspace, and how a family's columns are listed in it."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner
from edakit.dag.mixed.design import NONE, Design, parent_cost
from edakit.dag.mixed.rows.counts import Counts, Tally, new_tally
from edakit.dag.mixed.rows.noise import BINS, Noise
from edakit.dag.mixed.rows.softmax import Softmax, new_softmax
from edakit.dag.mixed.rows.strata import Strata, new_strata
from edakit.dag.mixed.selection import (
    ROW_SET,
    TERMS,
    WIDTH,
    Selection,
    clear,
    list_columns,
    new_selection,
    offer,
    partial_covariances,
    select,
)
from edakit.dag.mixed.terms import Singles

NEARLY_EXACT = 1e-3  # of the child's variance, left unexplained


class Mixed(NamedTuple):
    """The data, the score, and one thread's scratch space."""

    design: Design
    counts: Counts
    noise: Noise
    family_work: int
    selection: Selection
    tally: Tally
    softmax: Softmax
    strata: Strata
    is_parent: Flags  # by part; all false between calls
    used: Integers  # how many columns the last part's model has, and then they
    # Scratch space.
    numbers: Floats  # three rows, by column
    residuals: Singles  # by row
    gains: Floats  # by part, as are the rest
    partners: Integers
    parts: Integers
    parents: Integers


def new_mixed(design: Design, counts: Counts, noise: Noise, family_work: int) -> Mixed:
    selection, parts = new_selection(design), len(design.row_set)
    return Mixed(
        design,
        counts,
        noise,
        family_work,
        selection,
        new_tally(counts),
        new_softmax(noise, len(selection.chosen)),
        new_strata(design, noise),
        np.zeros(parts, np.bool_),
        np.zeros(1 + len(selection.chosen), np.int64),
        np.empty((3, max(len(design.risks), 3 * BINS) + 1)),
        np.empty(noise.weights.shape[1], np.float32),
        np.empty(parts),
        *np.empty((3, parts + 1), np.int64),
    )


@inner
def is_counted(workspace: Mixed, child: int, parent: int) -> bool:
    return bool(workspace.design.is_category[child] & workspace.counts.is_counted[parent])


class Listed(NamedTuple):
    """The places where the counted parents end, and where the lines of the others do."""

    counted: int
    lined: int
    # Of the others.
    cost: float
    risk: float


@inner
def list_family(workspace: Mixed, child: int, parents: Integers, scale: int) -> Listed:
    """List the child, the counted parents, the other parents' lines, and then what is on offer."""
    design, selection, is_parent = workspace.design, workspace.selection, workspace.is_parent
    term = design.lines[scale, child]
    clear(selection, design.row_set[child])
    list_columns(selection, design.starts[term], design.starts[term + 1])
    outputs, counted, cost, risk = selection.counters[WIDTH], 0, 0.0, 0.0
    for wants_counted in (True, False):
        counted = selection.counters[WIDTH]
        for parent in parents:
            if is_counted(workspace, child, parent) == wants_counted:
                term, earlier = design.lines[scale, parent], selection.counters[WIDTH] - outputs
                list_columns(selection, design.starts[term], design.starts[term + 1])
                if not wants_counted:
                    cost += parent_cost(design, child, parent, earlier)
                    risk += design.term_risks[term]
    lined = selection.counters[WIDTH]
    for parent in parents:
        for term in design.extras[design.first_extra[parent] : design.first_extra[parent + 1]]:
            other = design.owners[term, 1]
            if other == NONE or (
                is_parent[other]
                and not (
                    is_counted(workspace, child, parent) and is_counted(workspace, child, other)
                )
            ):
                first = selection.counters[WIDTH]
                list_columns(selection, design.starts[term], design.starts[term + 1])
                offer(selection, first, selection.counters[WIDTH])
    return Listed(counted, lined, cost, risk)


@inner
def select_terms(
    workspace: Mixed, place: int, outputs: int, floor: float, term_cost: float, most: int
) -> float:
    """Choose the curves and products that pay for one of the child's columns. Gives their cost."""
    design, selection = workspace.design, workspace.selection
    if not selection.counters[TERMS]:
        return 0.0
    partial_covariances(selection, place, selection.covariances)
    response, left = selection.columns[place], selection.variances[place]
    rows = design.rows[selection.counters[ROW_SET]]
    cost = design.coefficient_cost + (outputs - 1) / 2  # what the others gain by chance
    return select(design, selection, response, rows, left, floor, term_cost, cost, most)[1]
