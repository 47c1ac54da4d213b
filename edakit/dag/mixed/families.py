"""A family's score on a mixed table.

A measurement is regressed on its parents' lines, and on those of their curves and products that
pay. A category is counted by the categories among its parents. What the others add comes from such
regressions of its indicators, which take no pass over the rows.
"""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import as_int64, implements, inner
from edakit.dag import scorer
from edakit.dag.mixed.blankets import Singles
from edakit.dag.mixed.categories import (
    Counts,
    Tally,
    informations,
    new_tally,
    table_fit,
)
from edakit.dag.mixed.design import NONE, Design, parent_cost, width_of
from edakit.dag.mixed.selection import (
    SIZE,
    TERMS,
    WIDTH,
    WORK,
    Selection,
    choose,
    clear,
    list_columns,
    new_selection,
    offer,
    partial_covariances,
    regress,
    select,
)
from edakit.dag.mixed.spreads import MAX_GROUPS, Spreads, spread_gain
from edakit.dag.mixed.variables import RAW, WARPED

NEARLY_EXACT = 1e-3  # of the child's variance, left unexplained
PROXY_SHARE = 0.005
"""Of a category's gain, for each further number among its parents. A regression of indicators
misses how probabilities level off, and any related number would explain a little of that."""


class Mixed(NamedTuple):
    """The data, the score, and one thread's scratch space."""

    design: Design
    counts: Counts
    spreads: Spreads
    selection: Selection
    tally: Tally
    is_parent: Flags  # all false between calls
    used: Integers  # how many columns the last family's model has, and then they
    numbers: Floats  # two rows of scratch space, by column
    residuals: Singles
    parents: Integers  # scratch space, as is the next
    partners: Integers


def new_mixed(design: Design, counts: Counts, spreads: Spreads) -> Mixed:
    selection, variables = new_selection(design), len(design.row_set)
    return Mixed(
        design,
        counts,
        spreads,
        selection,
        new_tally(counts),
        np.zeros(variables, np.bool_),
        np.zeros(1 + len(selection.chosen), np.int64),
        np.empty((2, len(design.risks) + 2 * MAX_GROUPS)),
        np.empty(spreads.weights.shape[1], np.float32),
        *np.empty((2, variables + 1), np.int64),
    )


@inner
def is_counted(workspace: Mixed, child: int, parent: int) -> bool:
    design = workspace.design
    return bool(
        design.is_category[child] & workspace.counts.is_counted[design.row_set[child], parent]
    )


@inner
def _list_family(
    workspace: Mixed, child: int, parents: Integers, scale: int
) -> tuple[int, int, float, float, int]:
    """List the child, the counted parents, the other parents' lines, and then what is on offer.

    Gives the ends of the second and the third, and the cost, risk and number of the third.
    """
    design, selection, is_parent = workspace.design, workspace.selection, workspace.is_parent
    term, rows = design.lines[scale, child], design.rows[design.row_set[child]]
    clear(selection, design.row_set[child])
    list_columns(selection, design.starts[term], design.starts[term + 1])
    outputs, counted, cost, risk, regressors = selection.counters[WIDTH], 0, 0.0, 0.0, 0
    for wants_counted in (True, False):
        counted = selection.counters[WIDTH]
        for parent in parents:
            if is_counted(workspace, child, parent) == wants_counted:
                term, earlier = design.lines[scale, parent], selection.counters[WIDTH] - outputs
                list_columns(selection, design.starts[term], design.starts[term + 1])
                if not wants_counted:
                    cost += parent_cost(design, rows, outputs, width_of(design, term), earlier)
                    risk, regressors = risk + design.term_risks[term], regressors + 1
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
    return counted, lined, cost, risk, regressors


@inner
def _select(workspace: Mixed, place: int, rows: float, floor: float, outputs: int) -> float:
    """Choose the curves and products that pay for one of the child's columns. Gives their cost."""
    design, selection = workspace.design, workspace.selection
    if not selection.counters[TERMS]:
        return 0.0
    partial_covariances(selection, place, selection.covariances)
    response, left = selection.columns[place], selection.variances[place]
    cost = design.coefficient_cost + (outputs - 1) / 2  # what the others gain by chance
    return select(design, selection, response, rows, left, floor, design.term_cost, cost)[1]


@inner
def _category_gain(workspace: Mixed, child: int, parents: Integers, uncertainty: float) -> float:
    """What the parents that are not counted add. The counted leave this much `uncertainty`."""
    design, selection, is_flexible = (
        workspace.design,
        workspace.selection,
        workspace.design.rule.is_flexible,
    )
    counted, lined, cost, risk, regressors = _list_family(
        workspace, child, parents, as_int64(WARPED)
    )
    term, rows = design.lines[WARPED, child], design.rows[design.row_set[child]]
    first, outputs = design.starts[term], width_of(design, term)
    shares, before, after = (
        design.shares[first : first + outputs],
        workspace.numbers[0],
        workspace.numbers[1],
    )
    for place in range(outputs, counted):
        choose(selection, place)
    if not regressors:
        return 0.0
    informations(selection, shares, is_flexible, before)
    for place in range(counted, lined):
        choose(selection, place)
    for place in range(outputs):
        cost += _select(workspace, place, rows, NEARLY_EXACT, outputs)
    informations(selection, shares, is_flexible, after)
    gain = 0.0
    for place in range(outputs + 1):
        surcharge = design.risks[first + place] * risk if place < outputs else 0.0
        gain += max(rows * (after[place] - before[place]) - surcharge, 0.0)
    return float(
        min(gain, uncertainty) * (1 - PROXY_SHARE * is_flexible) ** (regressors - 1) - cost
    )


@inner
def _number_gain(workspace: Mixed, child: int, parents: Integers, scale: int) -> float:
    """What the parents add, by the child's mean on this scale and by its spread."""
    design, selection, coefficients = workspace.design, workspace.selection, workspace.numbers[1]
    _, lined, cost, risk, _ = _list_family(workspace, child, parents, scale)
    row_set, floor, has_cause = design.row_set[child], design.floors[scale, child], False
    for place in range(1, lined):
        choose(selection, place)
    rows, column = design.rows[row_set], selection.columns[0]
    spent = _select(workspace, as_int64(0), rows, floor, as_int64(1))
    left = selection.variances[0]
    for cause in workspace.spreads.causes[child]:
        has_cause |= cause != NONE and workspace.is_parent[cause]
    if has_cause or left < NEARLY_EXACT:
        regress(selection, as_int64(0), coefficients)
    if left < NEARLY_EXACT:
        floor *= _cancellation(selection, coefficients)
    gain, tied = -rows / 2 * math.log(max(left, floor)), design.tied_shares[child]
    if has_cause and left > floor:
        inflation = 1 + design.alike[column] ** 2
        costs = inflation * design.term_cost, inflation * design.coefficient_cost
        gain += spread_gain(
            workspace.spreads,
            selection,
            child,
            row_set,
            workspace.is_parent,
            coefficients,
            costs,
            tied**2,
            workspace.residuals,
            workspace.numbers[0],
        )
    gain = min(gain, -rows / 2 * math.log(floor))
    if tied:  # the rows at a spike can gain no more than it is unlikely
        best = max(design.constants[RAW, child], design.constants[WARPED, child])
        gain -= tied * max(
            design.constants[scale, child] + gain - best + rows * math.log(tied), 0.0
        )
    return float(max(gain - spent - design.risks[column] * risk, 0.0) - cost)


@inner
def _cancellation(selection: Selection, coefficients: Floats) -> float:
    """An exact relation gets the noise that it would have if each of its variables had the least.
    That makes it worth the same whichever of them is the child."""
    total = 1.0
    for number in range(selection.counters[SIZE]):
        total += coefficients[number] ** 2
    return total / 2


@inner
def scale_and_score(workspace: Mixed, child: int, parents: Integers) -> tuple[int, float]:
    """The family's better scale, and its score on that. It leaves its columns in `used`."""
    design, rule, selection = workspace.design, workspace.design.rule, workspace.selection
    score, has_scales = 0.0, design.lines[RAW, child] != design.lines[WARPED, child]
    for parent in parents:
        workspace.is_parent[parent] = True
        has_scales |= design.lines[RAW, parent] != design.lines[WARPED, parent]
        score -= design.loneliness[child] * design.loneliness[parent]
        score -= rule.edge_cost * is_counted(workspace, child, parent)
    best_scale, best = WARPED, -math.inf
    for scale in range(RAW if has_scales and not design.is_category[child] else WARPED, WARPED + 1):
        if design.is_category[child]:
            fit, parameters, seen = table_fit(
                workspace.counts, workspace.tally, design.row_set[child], child, parents
            )
            own = fit - rule.parameter_cost * parameters - rule.seen_cost * seen
            own += _category_gain(workspace, child, parents, max(-fit, 0.0))
            selection.counters[WORK] += len(workspace.tally.keys) * (8 + len(parents)) // 6
        else:
            own = design.constants[scale, child] + _number_gain(workspace, child, parents, scale)
        if own > best:
            best_scale, best, workspace.used[0] = scale, own, selection.counters[SIZE]
            for number in range(selection.counters[SIZE]):
                workspace.used[1 + number] = selection.columns[selection.chosen[number]]
        selection.counters[WORK] += 100 + 30 * len(parents)
    for parent in parents:
        workspace.is_parent[parent] = False
    return best_scale, score + best


@implements(scorer.family_score, Mixed)
def family_score(workspace: Mixed, child: int, parents: Integers) -> float:
    return scale_and_score(workspace, child, parents)[1]


@implements(scorer.family_work, Mixed)
def family_work(workspace: Mixed) -> int:
    """For about four parents."""
    design = workspace.design
    width = 4 * len(design.risks) // len(design.row_set)
    counted = 0
    for is_category in design.is_category[:100]:
        counted += 2 * is_category * len(workspace.tally.keys)
    return 500 + 3 * width * width + counted // min(len(design.row_set), 100)


@implements(scorer.work_done, Mixed)
def work_done(workspace: Mixed) -> int:
    return as_int64(workspace.selection.counters[WORK])
