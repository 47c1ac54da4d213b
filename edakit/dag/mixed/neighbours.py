"""What one parent more or less would gain, for all variables from one family's residual."""

import math

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, implements, inner
from edakit.dag import scorer
from edakit.dag.mixed.design import MIN_VARIANCE, NONE, parent_cost, width_of
from edakit.dag.mixed.families import Mixed, family_score, is_counted, scale_and_score
from edakit.dag.mixed.selection import (
    SIZE,
    TERMS,
    WORK,
    choose,
    clear,
    list_columns,
    precision,
    regress,
    unchoose,
)
from edakit.dag.mixed.variables import RAW, WARPED

FAR_ABOVE = 100  # times the floor: a variance at which the floor plays no part


@inner
def _column_gains(workspace: Mixed, child: int, scale: int) -> int:
    """Put in `numbers[0]` what each column would add to the model in `used`; that model's size."""
    design, selection, gains = workspace.design, workspace.selection, workspace.numbers[0]
    variances, used, term = selection.variances, workspace.used, design.lines[scale, child]
    clear(selection, design.row_set[child])
    list_columns(selection, as_int64(0), len(variances))
    for column in used[1 : 1 + used[0]]:
        choose(selection, column)
    size, half_rows = selection.counters[SIZE], design.rows[design.row_set[child]] / 2
    for column in range(len(variances)):
        gains[column] = variances[column]
    # The child explains as large a share of a column as the column would of the child.
    for column in range(design.starts[term], design.starts[term + 1]):
        if variances[column] > design.floors[scale, child]:
            choose(selection, column)
    for column in range(len(variances)):
        left = max(variances[column] / gains[column], MIN_VARIANCE)
        gain = half_rows * (1 - left) / math.sqrt(left)  # just above -half_rows * log(left)
        gains[column] = gain if gains[column] > MIN_VARIANCE else 0.0
    selection.counters[WORK] += 4 * len(variances) + 4 * len(design.row_set)
    return int(size)


@inner
def _line_gain(workspace: Mixed, term: int, risk: float) -> float:
    design, total = workspace.design, 0.0
    for column in range(np.uint64(design.starts[term]), np.uint64(design.starts[term + 1])):
        total += workspace.numbers[0, column]
    return float(total - risk * design.term_risks[term])


@inner
def _extra_gain(workspace: Mixed, term: int, outputs: int) -> float:
    """Of the term's best first few columns. Each gains half a nat an output by chance."""
    design, best, total = workspace.design, 0.0, -workspace.design.term_cost
    for column in range(np.uint64(design.starts[term]), np.uint64(design.starts[term + 1])):
        total += workspace.numbers[0, column] - design.coefficient_cost - (outputs - 1) / 2
        best = max(best, total)
    return best


@implements(scorer.estimate_changes, Mixed)
def estimate_changes(
    workspace: Mixed, child: int, parents: Integers, gains: Floats, partners: Integers
) -> float:
    design, is_parent, paired = workspace.design, workspace.is_parent, workspace.numbers[1]
    scale, score = scale_and_score(workspace, child, parents)
    is_straight = not (workspace.selection.counters[TERMS] or design.is_category[child])
    size, own = _column_gains(workspace, child, scale), design.lines[scale, child]
    rows, outputs = design.rows[design.row_set[child]], width_of(design, own)
    risk = 0.0 if design.is_category[child] else design.term_risks[own]
    usual_cost = parent_cost(design, rows, outputs, as_int64(1), size)
    for variable in range(len(gains)):
        raw, warped = design.lines[RAW, variable], design.lines[WARPED, variable]
        gain, inputs = _line_gain(workspace, raw, risk), width_of(design, raw)
        if warped != raw:
            gain = max(gain, _line_gain(workspace, warped, risk))
        gain -= usual_cost if inputs == 1 else parent_cost(design, rows, outputs, inputs, size)
        gains[variable] = gain - design.loneliness[child] * design.loneliness[variable]
        partners[variable] = NONE
    for parent in parents:
        is_parent[parent], gains[parent] = True, -math.inf
    gains[child] = -math.inf
    for term in design.extras:
        one, other = design.owners[term, 0], design.owners[term, 1]
        if other == NONE or is_parent[other]:
            gains[one] += _extra_gain(workspace, term, outputs)
        elif is_parent[one]:
            gains[other] += _extra_gain(workspace, term, outputs)
    for term in design.extras:  # a product may pay where neither of its variables does
        one, other = design.owners[term, 0], design.owners[term, 1]
        if (
            other != NONE
            and -math.inf < min(gains[one], gains[other]) <= max(gains[one], gains[other]) <= 0
        ):
            gain = gains[one] + gains[other] + _extra_gain(workspace, term, outputs)
            for variable, partner in (one, other), (other, one):
                if gain > (0.0 if partners[variable] == NONE else paired[variable]):
                    paired[variable], partners[variable] = gain, partner
    for variable in range(len(gains) if len(design.extras) else 0):
        if partners[variable] != NONE:
            gains[variable] = paired[variable]
    for parent in parents:
        is_parent[parent], gains[parent] = False, scorer.WORTH_TRYING
    for cause in workspace.spreads.causes[child]:
        if cause != NONE:
            gains[cause], is_straight = max(gains[cause], scorer.WORTH_TRYING), False
    if is_straight:
        _estimate_removals(workspace, child, parents, scale, size, gains)
    return score


@inner
def _estimate_removals(
    workspace: Mixed, child: int, parents: Integers, scale: int, size: int, gains: Floats
) -> None:
    """For a regression on lines alone, whose `size` columns are the first that are chosen."""
    design, selection, (coefficients, scratch) = (
        workspace.design,
        workspace.selection,
        (workspace.numbers[0], workspace.numbers[1]),
    )
    own, rows = design.starts[design.lines[scale, child]], design.rows[design.row_set[child]]
    unchoose(selection, size)
    left = selection.variances[own]
    if left < FAR_ABOVE * design.floors[scale, child]:
        return
    regress(selection, own, coefficients)
    number, cost = 0, parent_cost(design, rows, as_int64(1), as_int64(1), size - 1)
    for parent in parents:
        term = design.lines[scale, parent]
        while number < size and selection.chosen[number] < design.starts[term + 1]:
            if width_of(design, term) == 1:
                share = coefficients[number] ** 2 / precision(selection, number, scratch) / left
                surcharge = design.loneliness[child] * design.loneliness[parent]
                surcharge += design.risks[own] * design.term_risks[term]
                gains[parent] = cost + surcharge - rows * share / (2 + share)  # just below a log
            number += 1
    selection.counters[WORK] += 10 * size + size**3 // 6


@implements(scorer.extension_scores, Mixed)
def extension_scores(workspace: Mixed, child: int, parents: Integers, scores: Floats) -> int:
    """An extension that a regression shows to lose is left at that estimate."""
    before, size, extended = workspace.selection.counters[WORK], len(parents), workspace.parents
    score = estimate_changes(workspace, child, parents, scores, workspace.partners)
    for place in range(size):
        extended[place], scores[parents[place]] = parents[place], -math.inf
    for variable in range(len(scores)):
        is_open = scores[variable] > -math.inf
        if scores[variable] > 0 or (is_open and is_counted(workspace, child, variable)):
            place = size
            while place and extended[place - 1] > variable:
                extended[place], place = extended[place - 1], place - 1
            extended[place] = variable
            scores[variable] = family_score(workspace, child, extended[: size + 1])
            for later in range(place, size):
                extended[later] = extended[later + 1]
        else:
            scores[variable] += score
    return int(workspace.selection.counters[WORK] - before)
