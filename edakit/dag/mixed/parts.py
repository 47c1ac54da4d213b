"""The score of one part of a variable, given the parts of its parents.

A measurement is regressed on its parents' lines, and on those of their curves and products that
pay. A category is counted by the categories among its parents. What the others add comes from such
regressions of its indicators.
"""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import as_int64, inner
from edakit.dag.columns import KNOT_COST
from edakit.dag.mixed.categories import (
    Counts,
    Tally,
    entropy,
    information,
    new_tally,
    table_fit,
    wilks_terms,
)
from edakit.dag.mixed.design import NONE, Design, is_edge, parent_cost, width_of
from edakit.dag.mixed.noise import (
    BINS,
    SCORES,
    Noise,
    fill_residuals,
    has_cause,
    shape_fit,
    spread_gain,
)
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
from edakit.dag.mixed.terms import Singles
from edakit.dag.mixed.variables import RAW, WARPED

NEARLY_EXACT = 1e-3  # of the child's variance, left unexplained
WEAK = 0.05  # nats a row, up to which Wilks's lambda is within a few per cent of the likelihood
BLUR = 0.01  # of a category's gain, which counting along an index may lose
PROXY_SHARE = 0.002
"""Of a category's gain, for each further number among its parents. A regression of indicators
misses how probabilities level off, and any related number would explain a little of that."""


class Mixed(NamedTuple):
    """The data, the score, and one thread's scratch space."""

    design: Design
    counts: Counts
    noise: Noise
    family_work: int
    selection: Selection
    tally: Tally
    is_parent: Flags  # by part; all false between calls
    used: Integers  # how many columns the last part's model has, and then they
    # Scratch space.
    numbers: Floats  # three rows, by column
    residuals: Singles  # two rows, by row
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
        np.zeros(parts, np.bool_),
        np.zeros(1 + len(selection.chosen), np.int64),
        np.empty((3, max(len(design.risks), 3 * BINS) + 1)),
        np.empty((2, noise.weights.shape[1]), np.float32),
        np.empty(parts),
        *np.empty((3, parts + 1), np.int64),
    )


@inner
def is_counted(workspace: Mixed, child: int, parent: int) -> bool:
    design = workspace.design
    return bool(
        design.is_category[child] & workspace.counts.is_counted[design.row_set[child], parent]
    )


class Listed(NamedTuple):
    """The places where the counted parents end, and where the lines of the others do."""

    counted: int
    lined: int
    # Of the others.
    cost: float
    risk: float
    numbers: int


@inner
def _list_family(workspace: Mixed, child: int, parents: Integers, scale: int) -> Listed:
    """List the child, the counted parents, the other parents' lines, and then what is on offer."""
    design, selection, is_parent = workspace.design, workspace.selection, workspace.is_parent
    term = design.lines[scale, child]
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
                    cost += parent_cost(design, child, parent, earlier)
                    risk, regressors = (
                        risk + design.term_risks[term],
                        regressors + (parent < len(design.rests)),
                    )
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
    return Listed(counted, lined, cost, risk, regressors)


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
    """What the parents that are not counted add. The counted leave this much `uncertainty`.

    Wilks's lambda takes no pass over the rows, and gives an edge the worth of its reverse. It is
    wrong for strong parents and blind to curves, so then the rows are counted along an index.
    """
    design, selection = workspace.design, workspace.selection
    listed = _list_family(workspace, child, parents, as_int64(WARPED))
    term, rows = design.lines[WARPED, child], design.rows[design.row_set[child]]
    first, outputs = design.starts[term], width_of(design, term)
    before, after = workspace.numbers[0], workspace.numbers[1]
    for place in range(outputs, listed.counted):
        choose(selection, place)
    if listed.lined == listed.counted:
        return -listed.cost
    is_lone = listed.numbers <= 1 and not selection.counters[SIZE]
    wilks_terms(selection, outputs, before)
    for place in range(listed.counted, listed.lined):
        choose(selection, place)
    wilks_terms(selection, outputs, after)
    by_lines = surcharge = spent = strongest = 0.0
    for place in range(outputs):
        share, risk = design.shares[first + place], design.risks[first + place] * listed.risk
        nats = min(after[place] - before[place], share * (1 - math.log(share)))
        by_lines, surcharge = by_lines + max(rows * nats - risk, 0.0), surcharge + risk
        strongest = max(strongest, nats)
    gain = min(by_lines, uncertainty)
    if not design.rule.is_flexible:
        return float(gain - listed.cost)
    for place in range(outputs):
        spent += _select(workspace, place, rows, NEARLY_EXACT, outputs)
    if strongest > WEAK or spent:
        shares = design.shares[first : first + outputs]
        by_index = information(
            workspace.noise,
            selection,
            design.row_set[child],
            shares,
            workspace.numbers,
            workspace.residuals,
        )
        by_index -= max(rows * entropy(shares) - uncertainty, 0.0)
        if strongest > WEAK and not is_lone:
            gain = min(gain, (1 + BLUR) * by_index + math.sqrt(by_lines) / 2)
        by_index *= (1 - PROXY_SHARE) ** max(listed.numbers - 1, 0)
        gain = max(gain, by_index - surcharge - spent)
    return float(gain - listed.cost)


@inner
def _number_gain(workspace: Mixed, child: int, parents: Integers, scale: int) -> float:
    """What the parents add, on this scale, to the score of a normal distribution."""
    design, selection, coefficients = workspace.design, workspace.selection, workspace.numbers[1]
    _, lined, cost, risk, _ = _list_family(workspace, child, parents, scale)
    rows, floor = design.rows[design.row_set[child]], design.floors[scale, child]
    for place in range(1, lined):
        choose(selection, place)
    spent = _select(workspace, as_int64(0), rows, floor, as_int64(1))
    left, noise = selection.variances[0], workspace.noise
    takes_rows = noise.has_shape[child] or has_cause(noise, child, workspace.is_parent)
    if takes_rows or left < NEARLY_EXACT:
        regress(selection, as_int64(0), coefficients)
    if left < NEARLY_EXACT:
        floor *= _cancellation(selection, coefficients)
    gain = -rows / 2 * math.log(max(left, floor))
    if takes_rows and left > floor:
        gain = min(gain + _noise_gain(workspace, child, left), -rows / 2 * math.log(floor))
    gain = max(gain - spent - design.risks[selection.columns[0]] * risk, 0.0) - cost
    return float(gain if child < len(design.rests) else max(gain, 0.0))  # or only the spike depends


@inner
def _noise_gain(workspace: Mixed, child: int, variance: float) -> float:
    """Each cause of the spread that pays scales the residuals. Then their shape may pay."""
    design, noise, selection, residuals = (
        workspace.design,
        workspace.noise,
        workspace.selection,
        workspace.residuals[0],
    )
    row_set, scratch, deviation = design.row_set[child], workspace.numbers[0], math.sqrt(variance)
    fill_residuals(noise, selection, row_set, 1.0, workspace.numbers[1], deviation, residuals)
    inflation = 1 + design.alike[selection.columns[0]] ** 2
    costs = inflation * design.term_cost, inflation * design.coefficient_cost
    # About the step between tied values. A narrower density would gain more than a tie is unlikely.
    step, weights = (
        design.tied_shares[child] * math.sqrt(2 * math.pi) / deviation,
        noise.weights[row_set],
    )
    gain = by_squares = 0.0
    for cause in noise.causes[child]:
        if cause != NONE and workspace.is_parent[cause]:
            least = min(step**2 / (2 * math.pi), 1.0)
            own, squares = spread_gain(
                noise.groups[cause], weights, least, costs, residuals, scratch
            )
            gain, by_squares = gain + own, by_squares + squares
            selection.counters[WORK] += 2 * len(residuals)
    if noise.has_shape[child]:
        by_shape = design.rows[row_set] * (shape_fit(weights, residuals, step, scratch) + 0.5)
        gain += max(by_shape - by_squares - inflation * KNOT_COST * len(SCORES), 0.0)
        selection.counters[WORK] += 2 * len(residuals) + 4 * BINS
    return gain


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
        score -= rule.edge_cost * (
            is_counted(workspace, child, parent) and is_edge(design, child, parent)
        )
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
