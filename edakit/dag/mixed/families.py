"""A family's score on a mixed table.

A measurement is regressed on its parents' lines, and on those of their curves and products that
pay. A category is counted by the categories among its parents. What the others add comes from such
regressions of its indicators, which add up to Wilks's lambda.
"""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import as_int64, implements, inner
from edakit.dag import scorer
from edakit.dag.mixed.design import MIN_VARIANCE, NONE, Design, parent_cost, width_of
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
    unchoose,
)
from edakit.dag.mixed.tables import Counts, Tally, new_tally, table_fit
from edakit.dag.mixed.variables import RAW, WARPED

NEARLY_EXACT = 1e-3  # of the child's variance, left unexplained


class Mixed(NamedTuple):
    """The data, the score, and one thread's scratch space."""

    design: Design
    counts: Counts
    selection: Selection
    tally: Tally
    is_parent: Flags  # all false between calls
    used: Integers  # scales x (how many, then the columns) of the last family's model
    numbers: Floats  # two rows of scratch space, by column
    parents: Integers  # scratch space, as is the next
    partners: Integers


def new_mixed(design: Design, counts: Counts) -> Mixed:
    selection, variables = new_selection(design), len(design.row_set)
    return Mixed(
        design,
        counts,
        selection,
        new_tally(counts),
        np.zeros(variables, np.bool_),
        np.zeros((2, 2 * len(selection.chosen)), np.int64),
        np.empty((2, len(design.risks) + 1)),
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
) -> tuple[int, int, float, float]:
    """List the child, the counted parents, the other parents' lines, and then what is on offer.

    Gives the ends of the second and the third, and the cost and the risk of the third.
    """
    design, selection, is_parent = workspace.design, workspace.selection, workspace.is_parent
    term, rows = design.lines[scale, child], design.rows[design.row_set[child]]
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
                    cost += parent_cost(design, rows, outputs, width_of(design, term), earlier)
                    risk += design.term_risks[term]
    lined = selection.counters[WIDTH]
    for parent in parents:
        is_parent[parent] = True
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
    for parent in parents:
        is_parent[parent] = False
    return counted, lined, cost, risk


@inner
def _note_used(workspace: Mixed, scale: int, first: int) -> None:
    used, selection = workspace.used[scale], workspace.selection
    for place in selection.chosen[first : selection.counters[SIZE]]:
        if used[0] + 1 < len(used):
            used[0] += 1
            used[used[0]] = selection.columns[place]


@inner
def _regression_gain(
    workspace: Mixed, child: int, parents: Integers, scale: int, uncertainty: float
) -> tuple[float, float]:
    """What the parents that are not counted add to the fit, and what their lines cost.

    For a category, `uncertainty` is the entropy that its counted parents leave.
    """
    design, selection, alone = workspace.design, workspace.selection, workspace.numbers[0]
    counted, lined, cost, risk = _list_family(workspace, child, parents, scale)
    outputs, first = (
        width_of(design, design.lines[scale, child]),
        design.starts[design.lines[scale, child]],
    )
    rows, is_category = design.rows[design.row_set[child]], design.is_category[child]
    for place in range(outputs, counted):
        choose(selection, place)
    size, entropy = selection.counters[SIZE], 0.0
    for place in range(outputs):
        alone[place], entropy = (
            selection.variances[place],
            entropy + design.entropies[first + place],
        )
        if place + 1 < outputs:
            choose(selection, place)
    unchoose(selection, size)
    for place in range(counted, lined):
        choose(selection, place)
    workspace.used[scale, 0], total = 0, 0.0
    _note_used(workspace, scale, as_int64(0))
    for place in range(outputs):
        size, floor = selection.counters[SIZE], design.floors[scale, child]
        straight = curved = selection.variances[place]
        spent = 0.0
        if selection.counters[TERMS]:
            partial_covariances(selection, place, selection.covariances)
            curved, spent = select(
                design, selection, first + place, rows, straight, floor, design.term_cost
            )
            _note_used(workspace, scale, size)
        if not is_category and curved < NEARLY_EXACT:
            floor *= _cancellation(selection, workspace.numbers[1])
        before = max(alone[place], MIN_VARIANCE)
        gain = rows / 2 * math.log(before / max(curved, floor))
        if is_category:
            own = design.entropies[first + place]
            by_lines = min(rows / 2 * math.log(before / max(straight, floor)), own)
            gain = max(by_lines, _saturated(gain, own * uncertainty / entropy) - spent)
            unchoose(selection, size)
            choose(selection, place)
        else:
            gain -= spent
        total += max(gain - design.risks[first + place] * risk, 0.0)
    return min(total, uncertainty), cost


@inner
def _cancellation(selection: Selection, coefficients: Floats) -> float:
    """An exact relation gets the noise that it would have if each of its variables had the least.
    That makes it worth the same whichever of them is the child."""
    regress(selection, as_int64(0), coefficients)
    total = 1.0
    for number in range(selection.counters[SIZE]):
        total += coefficients[number] ** 2
    return total / 2


@inner
def _saturated(gain: float, entropy: float) -> float:
    """A curve can fit an indicator ever better, but tell no more of it than its entropy."""
    return -entropy * math.expm1(-gain / entropy) if entropy > 0 else 0.0


@inner
def scale_and_score(workspace: Mixed, child: int, parents: Integers) -> tuple[int, float]:
    """The family's better scale, and its score on that. It leaves its columns in `used`."""
    design, rule = workspace.design, workspace.design.rule
    score, uncertainty, has_scales = (
        0.0,
        math.inf,
        design.lines[RAW, child] != design.lines[WARPED, child],
    )
    for parent in parents:
        has_scales |= design.lines[RAW, parent] != design.lines[WARPED, parent]
        score -= design.loneliness[child] * design.loneliness[parent]
        score -= rule.edge_cost * is_counted(workspace, child, parent)
    if design.is_category[child]:
        fit, parameters, seen = table_fit(
            workspace.counts, workspace.tally, design.row_set[child], child, parents
        )
        score += fit - rule.parameter_cost * parameters - rule.seen_cost * seen
        uncertainty, has_scales = max(-fit, 0.0), False
        workspace.selection.counters[WORK] += len(workspace.tally.keys) * (8 + len(parents)) // 6
    best_scale, best = WARPED, -math.inf
    for scale in range(RAW if has_scales else WARPED, WARPED + 1):
        gain, cost = _regression_gain(workspace, child, parents, scale, uncertainty)
        if design.constants[scale, child] + gain - cost > best:
            best_scale, best = scale, design.constants[scale, child] + gain - cost
        workspace.selection.counters[WORK] += 100 + 30 * len(parents)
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
