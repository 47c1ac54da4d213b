"""The score of a measurement: a regression on its parents' lines, and on those of their curves and
products that pay, with the spread and shape of its noise."""

import math

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, inner
from edakit.dag.columns import KNOT_COST
from edakit.dag.mixed.design import NONE, Design, is_edge
from edakit.dag.mixed.rows.noise import (
    BINS,
    SCORES,
    fill_residuals,
    has_cause,
    shape_gain,
    spread_gain,
)
from edakit.dag.mixed.rows.strata import strata_gain
from edakit.dag.mixed.selection import MAX_CHOSEN, SIZE, WORK, Selection, choose, regress
from edakit.dag.mixed.workspace import NEARLY_EXACT, Mixed, list_family, select_terms

MAX_BENDING = 0.025
"""In nats a row. Rounding to a few values bends even a straight relation, and unequally in its two
directions. So the coarser a child is, the more a curve must gain."""


@inner
def number_gain(workspace: Mixed, child: int, parents: Integers, scale: int) -> float:
    """What the parents add, on this scale, to the score of a normal distribution."""
    design, selection, coefficients = workspace.design, workspace.selection, workspace.numbers[1]
    _, lined, cost, risk = list_family(workspace, child, parents, scale)
    rows, floor = design.rows[design.row_set[child]], design.floors[scale, child]
    for place in range(1, lined):
        choose(selection, place)
    term_cost = design.term_cost + rows * min(_step(design, child) ** 4 / 12, MAX_BENDING)
    spent = select_terms(
        workspace, as_int64(0), as_int64(1), floor, term_cost, as_int64(MAX_CHOSEN)
    )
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
def _step(design: Design, child: int) -> float:
    """About that between its values, in deviations, as the share of the commonest shows."""
    return float(design.tied_shares[child] * math.sqrt(2 * math.pi))


@inner
def _noise_gain(workspace: Mixed, child: int, variance: float) -> float:
    """Each cause of the spread that pays scales the residuals. Then their shape may pay."""
    design, noise = workspace.design, workspace.noise
    selection, residuals = workspace.selection, workspace.residuals
    row_set, scratch, deviation = design.row_set[child], workspace.numbers[0], math.sqrt(variance)
    fill_residuals(noise, selection, row_set, workspace.numbers[1], deviation, residuals)
    inflation = noise.thinning * (1 + design.alike[selection.columns[0]] ** 2)
    costs = inflation * design.term_cost, inflation * design.coefficient_cost
    # A density narrower than the step would gain more than a tie is unlikely.
    step, weights = _step(design, child) / deviation, noise.weights[row_set]
    gain = 0.0
    for cause in noise.causes[child]:
        if cause != NONE and workspace.is_parent[cause]:
            least = min(step**2 / (2 * math.pi), 1.0)
            gain += spread_gain(
                noise.groups[cause], noise.sizes[cause], weights, least, costs, residuals, scratch
            )
            selection.counters[WORK] += 2 * len(residuals)
    if noise.has_shape[child]:
        by_shape = design.rows[row_set] * shape_gain(weights, residuals, step, scratch)
        gain += max(by_shape - inflation * KNOT_COST * len(SCORES), 0.0)
        selection.counters[WORK] += 2 * len(residuals) + 4 * BINS
    return gain


@inner
def score_by_strata(workspace: Mixed, child: int, parents: Integers, scale: int) -> float:
    """A measurement's score with a regression for each configuration of its parents' states."""
    design = workspace.design
    gain, work = strata_gain(workspace.strata, design, workspace.noise, child, parents, scale)
    workspace.selection.counters[WORK] += work
    own = design.lines[scale, child]
    for parent in parents:
        gain -= design.rule.edge_cost * is_edge(design, child, parent)
        gain -= design.term_risks[own] * design.term_risks[design.lines[scale, parent]]
    return float(design.constants[scale, child] + gain - design.term_cost)


@inner
def _cancellation(selection: Selection, coefficients: Floats) -> float:
    """An exact relation gets the noise that it would have if each of its variables had the least.
    That makes it worth the same whichever of them is the child."""
    total = 1.0
    for number in range(selection.counters[SIZE]):
        total += coefficients[number] ** 2
    return total / 2
