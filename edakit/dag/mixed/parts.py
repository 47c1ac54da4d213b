"""The score of one part of a variable, and what one parent more or less would gain."""

import math

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, inner
from edakit.dag import scorer
from edakit.dag.mixed.categories import category_score
from edakit.dag.mixed.design import MIN_VARIANCE, NONE, is_edge, parent_cost, width_of
from edakit.dag.mixed.numbers import number_gain, score_by_strata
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
from edakit.dag.mixed.workspace import NEARLY_EXACT, Mixed, is_counted

FAR_ABOVE = 100  # times the floor: a variance at which the floor plays no part


@inner
def scale_and_score(workspace: Mixed, child: int, parents: Integers) -> tuple[int, float]:
    """The family's better scale, and its score on that. It leaves its columns in `used`."""
    design, rule, selection = workspace.design, workspace.design.rule, workspace.selection
    score, has_scales = 0.0, design.lines[RAW, child] != design.lines[WARPED, child]
    for parent in parents:
        workspace.is_parent[parent] = True
        has_scales |= design.lines[RAW, parent] != design.lines[WARPED, parent]
        score -= design.loneliness[child] * design.loneliness[parent]
        score -= rule.edge_cost * (
            is_counted(workspace, child, parent) and is_edge(design, child, parent)
        )
    best_scale, best = WARPED, -math.inf
    for scale in range(RAW if has_scales and not design.is_category[child] else WARPED, WARPED + 1):
        if design.is_category[child]:
            own = category_score(workspace, child, parents)
        else:
            own = design.constants[scale, child] + number_gain(workspace, child, parents, scale)
        if own > best:
            best_scale, best, workspace.used[0] = scale, own, selection.counters[SIZE]
            for number in range(selection.counters[SIZE]):
                workspace.used[1 + number] = selection.columns[selection.chosen[number]]
        selection.counters[WORK] += 100 + 30 * len(parents)
    gain = best - design.constants[best_scale, child]
    is_exact = gain > -design.rows[design.row_set[child]] / 2 * math.log(NEARLY_EXACT)
    if not (design.is_category[child] or rule.is_rough or is_exact):
        best = max(best, score_by_strata(workspace, child, parents, best_scale))
    for parent in parents:
        workspace.is_parent[parent] = False
    return best_scale, score + best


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


@inner
def estimate_part(
    workspace: Mixed, child: int, parents: Integers, gains: Floats, partners: Integers
) -> float:
    """As `estimate_changes`, for parts."""
    design, is_parent, paired = workspace.design, workspace.is_parent, workspace.numbers[1]
    scale, score = scale_and_score(workspace, child, parents)
    is_straight = not (workspace.selection.counters[TERMS] or design.is_category[child])
    for parent in parents:
        is_straight &= not design.is_category[parent]
    is_straight &= not workspace.noise.has_shape[child] and child < len(design.rests)
    size, own = _column_gains(workspace, child, scale), design.lines[scale, child]
    outputs = width_of(design, own)
    risk = 0.0 if design.is_category[child] else design.term_risks[own]
    usual_cost = math.nan  # of an edge from one column
    for variable in range(len(gains)):
        raw, warped = design.lines[RAW, variable], design.lines[WARPED, variable]
        gain, cost = _line_gain(workspace, raw, risk), usual_cost
        is_usual = width_of(design, raw) == 1 and variable < len(design.rests)
        if not is_usual or math.isnan(cost):
            cost = parent_cost(design, child, variable, size)
            usual_cost = cost if is_usual else usual_cost
        if warped != raw:
            gain = max(gain, _line_gain(workspace, warped, risk))
        gains[variable] = gain - cost - design.loneliness[child] * design.loneliness[variable]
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
    for cause in workspace.noise.causes[child]:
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
    design, selection = workspace.design, workspace.selection
    coefficients, scratch = workspace.numbers[0], workspace.numbers[1]
    own, rows = design.starts[design.lines[scale, child]], design.rows[design.row_set[child]]
    unchoose(selection, size)
    left = selection.variances[own]
    if left < FAR_ABOVE * design.floors[scale, child]:
        return
    regress(selection, own, coefficients)
    number = 0
    for parent in parents:
        term = design.lines[scale, parent]
        while number < size and selection.chosen[number] < design.starts[term + 1]:
            if width_of(design, term) == 1 and design.rests[design.variable_of[parent]] == NONE:
                cost = parent_cost(design, child, parent, size - 1)
                share = coefficients[number] ** 2 / precision(selection, number, scratch) / left
                surcharge = design.loneliness[child] * design.loneliness[parent]
                surcharge += design.risks[own] * design.term_risks[term]
                gains[parent] = cost + surcharge - rows * share / (2 + share)  # just below a log
            number += 1
    selection.counters[WORK] += 10 * size + size**3 // 6
