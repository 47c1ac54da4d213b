"""Dependences between two columns that a straight line would miss."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats
from edakit.dag.mixed.parts import Parts
from edakit.dag.scores import Rule

# What the order of a column's states may miss of its link with another column, before it is given
# up. Rating scales bend a little, and are still best scored as numbers.
MAX_MISSED_SHARE = 1 / 3  # of the link
MAX_MISSED_VARIANCE = 0.03  # of the other column


def order_suffices(own: Parts, others: Sequence[Parts], weights: Floats, rule: Rule) -> bool:
    """Whether an ordered column's parts tell nearly as much of every other column as its states.

    Both are measured as explained sums of squares, which are on the scale of chi-squared.
    """
    if own.number is None:
        return False
    lines = own.number.standard[1]
    _, states = np.unique(np.where(own.codes == own.size - 1, lines, np.inf), return_inverse=True)
    totals = np.bincount(states, weights)
    # Orthonormal over the states: the constant, the number, and the spike if there is one.
    kept = [totals, np.bincount(states, weights * lines), np.bincount(states, weights * own.codes)]
    basis = np.linalg.qr(np.column_stack(kept[: own.size + 1]) / np.sqrt(totals)[:, None])[0]
    saved = len(totals) - basis.shape[1]
    for other in others:
        sums = _sums_by_state(states, len(totals), other, weights) / np.sqrt(totals)[:, None]
        _, *found = ((basis.T @ sums) ** 2).sum(axis=1)
        missed = ((sums - basis @ (basis.T @ sums)) ** 2).sum()
        parameters = saved * (other.size - 1 if other.number is None else 1)
        cost = parameters * (rule.parameter_cost + rule.seen_cost) + rule.edge_cost
        allowed = MAX_MISSED_SHARE * (missed + sum(found)), MAX_MISSED_VARIANCE * weights.sum()
        if missed > max(2 * cost, *allowed) and saved:
            return False
    return True


def _sums_by_state(states: NDArray[Any], size: int, other: Parts, weights: Floats) -> Floats:
    """Of the other column's number; or of its indicators, scaled as in Pearson's statistic."""
    if other.number is not None:
        return np.bincount(states, weights * other.number.standard[1], size)[:, None].astype(float)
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
        values = np.where(part.codes == part.size - 1, part.number.standard[0], -np.inf)
        order = np.argsort(values)
        values, in_order = values[order], codes[order]
        steps = in_order[1:] != in_order[:-1]
        is_function = ~steps[values[1:] == values[:-1]].any(axis=0)
        costs = (np.count_nonzero(steps, axis=0) + 1) * step_costs
        fits[counted, index] = np.where(is_function, -costs, -np.inf)
    return fits
