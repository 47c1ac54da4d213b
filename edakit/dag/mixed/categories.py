"""The score of a category: a table by the categories among its parents, and what the others add.

Wilks's lambda gives that without a pass over the rows, and gives an edge the worth of its reverse.
Its error grows with the square of the nats a row. Where that matters, a softmax is fitted.
"""

import math

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, inner
from edakit.dag.mixed.design import MIN_VARIANCE, width_of
from edakit.dag.mixed.rows.counts import table_fit
from edakit.dag.mixed.rows.noise import fill_keys
from edakit.dag.mixed.rows.softmax import MAX_CELLS, Shape, softmax_fit, start_at_table
from edakit.dag.mixed.selection import SIZE, WORK, Selection, choose, unchoose
from edakit.dag.mixed.variables import WARPED
from edakit.dag.mixed.workspace import NEARLY_EXACT, Mixed, list_family, select_terms

MAX_ERROR = 1.0  # in nats, which is small beside an edge's cost
MAX_SOFTMAX_STATES = 8  # with more, its fits would take most of a search's time
MAX_CURVES = 20  # columns, beside the lines; each takes time in every step of a fit


@inner
def category_score(workspace: Mixed, child: int, parents: Integers) -> float:
    """Without the cost of the edges from the parents that are counted."""
    design, selection, rule = workspace.design, workspace.selection, workspace.design.rule
    row_set, outputs = design.row_set[child], width_of(design, design.lines[WARPED, child])
    fit, parameters, seen = table_fit(workspace.counts, workspace.tally, row_set, child, parents)
    selection.counters[WORK] += len(workspace.tally.keys) * (8 + len(parents)) // 6
    listed = list_family(workspace, child, parents, as_int64(WARPED))
    cost = rule.parameter_cost * parameters + rule.seen_cost * seen + listed.cost
    for place in range(outputs, listed.counted):
        choose(selection, place)
    if listed.lined == listed.counted:
        return float(fit - cost)
    first = selection.counters[SIZE]
    _wilks_terms(selection, outputs, workspace.numbers[0])
    for place in range(listed.counted, listed.lined):
        choose(selection, place)
    gain, surcharge, error = _by_wilks(workspace, child, listed.risk)
    if outputs >= MAX_SOFTMAX_STATES:  # Wilks overrates curves, the more the rarer a state is
        return float(min(fit + gain, 0.0) - cost)
    lines, spent = selection.counters[SIZE], 0.0
    for place in range(outputs - 1, -1, -1):
        most = lines + MAX_CURVES * (outputs - place + 1) // (outputs + 1)
        spent += select_terms(workspace, place, outputs, NEARLY_EXACT, design.term_cost, most)
    if rule.is_rough and spent:
        gain = max(gain, _by_wilks(workspace, child, listed.risk)[0] - spent)
    elif rule.is_flexible and not rule.is_rough and (spent or error > MAX_ERROR):
        softmax, noise, divides = workspace.softmax, workspace.noise, workspace.counts.is_counted
        strata = fill_keys(noise, parents, divides, MAX_CELLS // (outputs + 1), softmax.keys)
        if strata:
            shape = Shape(child, outputs + 1, strata, first)
            by_softmax = _by_softmax(workspace, shape, lines, noise.thinning * spent)
            surcharge += (noise.thinning - 1) * cost
            gain = max(by_softmax - surcharge, gain * (error <= MAX_ERROR))
    return float(min(fit + gain, 0.0) - cost)


@inner
def _by_softmax(workspace: Mixed, shape: Shape, lines: int, spent: float) -> float:
    """The gain of all the chosen less what their curves cost, or else that of the `lines` alone. A
    regression of indicators needs curves where probabilities level off, and a softmax does not."""
    softmax, noise, selection = workspace.softmax, workspace.noise, workspace.selection
    best = by_table = start_at_table(softmax, noise, selection, shape)
    known, cost = shape.first, spent
    for _ in range(2 if spent else 1):
        best = max(best, softmax_fit(softmax, noise, selection, shape, known, best + cost) - cost)
        known, selection.counters[SIZE], cost = lines, lines, 0.0
    return best - by_table


@inner
def _by_wilks(workspace: Mixed, child: int, risk: float) -> tuple[float, float, float]:
    """The gain since the terms in `numbers[0]`, the surcharge on it, and about its error."""
    design, before, after = workspace.design, workspace.numbers[0], workspace.numbers[1]
    term, rows = design.lines[WARPED, child], design.rows[design.row_set[child]]
    _wilks_terms(workspace.selection, width_of(design, term), after)
    gain = surcharge = error = 0.0
    for place, column in enumerate(range(design.starts[term], design.starts[term + 1])):
        share, own = design.shares[column], design.risks[column] * risk
        nats = min(after[place] - before[place], share * (1 - math.log(share)))
        gain, surcharge = gain + max(rows * nats - own, 0.0), surcharge + own
        error += rows * nats * nats
    return gain, surcharge, error


@inner
def _wilks_terms(selection: Selection, indicators: int, nats: Floats) -> None:
    """What the chosen tell of each of the first listed columns, given the earlier ones, in nats a
    row and up to a constant. It is exact if the chosen are jointly normal."""
    size = selection.counters[SIZE]
    for place in range(indicators):
        nats[place] = -math.log(max(selection.variances[place], MIN_VARIANCE)) / 2
        choose(selection, place)
    unchoose(selection, size)
