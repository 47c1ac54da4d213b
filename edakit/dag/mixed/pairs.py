"""Dependences between two columns that a straight line would miss."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats
from edakit.dag.mixed.parts import RAW, WARPED, Parts
from edakit.dag.scores import Rule

MAX_MISSED_VARIANCE = 0.03
"""The share of another column's variance that the order of a column's states may miss, before the
order is given up. Rating scales bend by less than this, and are best scored as numbers."""


def order_suffices(own: Parts, others: Sequence[Parts], weights: Floats, rule: Rule) -> bool:
    """Whether an ordered column's rank tells nearly as much of every other column as its states.

    Both are measured as explained sums of squares, which are on the scale of chi-squared.
    """
    if own.number is None:
        return False
    ranks, states = np.unique(own.number.standard[WARPED], return_inverse=True)
    totals, rows = np.bincount(states, weights), weights.sum()
    for other in others:
        sums = _sums_by_state(states, len(ranks), other, weights)
        by_states = (sums**2 / totals[:, None]).sum()
        by_line = (sums.sum(axis=0) ** 2 + (ranks @ sums) ** 2).sum() / rows
        parameters = (len(ranks) - 2) * (other.size - 1 if other.number is None else 1)
        cost = parameters * (rule.parameter_cost + rule.seen_cost) + rule.edge_cost
        if by_states - by_line > max(2 * cost, MAX_MISSED_VARIANCE * rows):
            return False
    return True


def _sums_by_state(states: NDArray[Any], size: int, other: Parts, weights: Floats) -> Floats:
    """Of the other column's number; or of its indicators, scaled as in Pearson's statistic."""
    if other.number is not None:
        return np.bincount(states, weights * other.number.standard[WARPED], size)[:, None].astype(
            float
        )
    cells = np.bincount(states * other.size + other.codes, weights, size * other.size)
    table = cells.reshape(size, other.size)
    shares = table.sum(axis=0) / table.sum()
    return np.asarray(table[:, shares > 0] / np.sqrt(shares[shares > 0]))


def step_fits(parts: Sequence[Parts]) -> NDArray[np.float32]:
    """Variables x numbers: the fit of each variable's state as a step function of each number.

    The rows are then certain, and each step costs what it takes to name its place and its state.
    So an age band follows from age, and leaves nothing for another parent to explain.
    """
    counted = [variable for variable, part in enumerate(parts) if part.size > 1]
    numbered = [part for part in parts if part.number is not None]
    fits = np.full((len(parts), len(numbered)), -np.inf, np.float32)
    if not counted:
        return fits
    codes = np.column_stack([parts[variable].codes for variable in counted])
    step_costs = math.log(len(codes)) + np.log([parts[variable].size for variable in counted])
    for index, part in enumerate(numbered):
        assert part.number is not None
        values = np.where(part.codes == part.size - 1, part.number.standard[RAW], -np.inf)
        order = np.argsort(values)
        values, in_order = values[order], codes[order]
        steps = in_order[1:] != in_order[:-1]
        is_function = ~steps[values[1:] == values[:-1]].any(axis=0)
        costs = (np.count_nonzero(steps, axis=0) + 1) * step_costs
        fits[counted, index] = np.where(is_function, -costs, -np.inf)
    return fits
