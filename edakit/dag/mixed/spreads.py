"""What parents tell of a measurement's spread.

This takes a pass over the rows, so it is scored only where screening finds a wide difference.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner
from edakit.dag.mixed.blankets import Blankets, Singles
from edakit.dag.mixed.design import NONE
from edakit.dag.mixed.selection import SIZE, WORK, Selection
from edakit.dag.mixed.terms import Dictionary
from edakit.dag.mixed.variables import RAW, Category, Variable

BANDS, MAX_GROUPS = 4, 16  # of a number's values, and of a category's states
MAX_CAUSES = 8  # of one spread
MIN_GAIN = 0.1
"""In nats a row: what two equal groups gain when one has twice the other's deviation. Real tables
are full of smaller differences, which the fitted distributions follow."""
SCREENED_ROWS = 2000  # ample for such a gain
MAX_CELLS = 2**26  # of the rows that are kept
POOLED_ROWS = 3  # a group's variance is drawn to the common one as if by so many rows


class Spreads(NamedTuple):
    causes: Integers  # variables x MAX_CAUSES, padded with NONE
    # Of all the rows, or of an even sample that stands for them; none if there are no causes.
    groups: NDArray[np.uint8]  # variables x rows
    columns: Singles  # columns x rows
    weights: Floats  # row sets x rows


def no_spreads(dictionary: Dictionary) -> Spreads:
    size, sets = len(dictionary.variables), len(dictionary.firsts)
    rows = np.empty((size, 0), np.uint8), np.empty((0, 0), np.float32), np.empty((sets, 0))
    return Spreads(np.full((size, MAX_CAUSES), NONE), *rows)


def find_spreads(dictionary: Dictionary, blankets: Blankets, min_gain: float) -> Spreads:
    """Look at the spreads of the residuals; and by categories, at those of the columns too."""
    variables, spreads = dictionary.variables, no_spreads(dictionary)
    is_category = np.array([isinstance(each, Category) for each in variables])
    is_number = ~is_category[blankets.owners]
    children = blankets.owners[is_number]
    rows = slice(None, None, math.ceil(len(dictionary.weights) / SCREENED_ROWS))
    groups = np.array([_groups(each, rows) for each in variables])
    weights = np.array([each.weights[rows] * each.applies[rows] for each in variables])[children]
    gains = _gains(blankets.residuals(dictionary)[is_number, rows], weights, groups)
    responses, columns = np.nonzero(blankets.coefficients[is_number])
    for owners in dictionary.owners[columns].T:  # a number that moves the mean has its edge anyway
        gains[responses, owners] *= is_category[owners]
    if is_category.any() and len(children):
        plain = np.vstack([variables[at].at(rows, variables[at].lines[RAW]) for at in children])
        own = _gains(plain, weights, groups[is_category])
        gains[:, is_category] = np.maximum(gains[:, is_category], own)
    for child in np.unique(children):
        own, least = (
            gains[children == child].max(axis=0),
            MIN_GAIN * weights[children == child][0].sum(),
        )
        own[child] = 0
        best = np.argsort(-own, kind="stable")[:MAX_CAUSES]
        best = best[own[best] > max(least, min_gain)]
        spreads.causes[child, : len(best)] = best
    if (spreads.causes == NONE).all():
        return spreads
    step = math.ceil(len(dictionary.weights) * dictionary.starts[-1] / MAX_CELLS)
    rows = slice(None, None, step)
    weights = np.array([each.weights[rows] * each.applies[rows] for each in dictionary.firsts])
    return spreads._replace(
        groups=np.array([_groups(each, rows) for each in variables]),
        columns=dictionary.columns(dictionary.terms, rows).astype(np.float32),
        weights=step * weights,
    )


def _groups(variable: Variable, rows: slice) -> NDArray[np.uint8]:
    """From 1, or 0 where it does not apply."""
    counts, levels = variable.basis.counts, variable.basis.levels
    if isinstance(variable, Category):
        groups = np.argsort(np.argsort(-counts, kind="stable")).clip(max=MAX_GROUPS - 2)
    else:
        groups = (BANDS * (counts.cumsum() - counts / 2) / counts.sum()).astype(np.int64)
    places = np.searchsorted(levels, variable.values[rows])
    return np.asarray(np.append(groups + 1, 0)[places], np.uint8)


def _gains(responses: Singles | Floats, weights: Floats, groups: NDArray[np.uint8]) -> Floats:
    """Responses x variables: the gain from a variance for each group, about the group's mean."""
    powers = np.array([weights, weights * responses, weights * responses**2], np.float32)
    counts, squares, logs = np.zeros((3, len(responses), len(groups)))
    for group in range(1, groups.max() + 1):
        count, first, second = powers @ (groups == group).T.astype(np.float32)
        own = (second - first**2 / np.maximum(count, 1e-9)).clip(0) + POOLED_ROWS * np.minimum(
            count, 1
        )
        counts, squares = counts + count, squares + own
        logs += count * np.log(np.maximum(own, 1e-9) / np.maximum(count, 1e-9))
    return np.asarray(counts * np.log((squares + 1e-9) / (counts + 1e-9)) - logs) / 2


@inner
def spread_gain(
    spreads: Spreads,
    selection: Selection,
    child: int,
    row_set: int,
    is_parent: Flags,
    coefficients: Floats,
    costs: tuple[float, float],
    least: float,
    residuals: Singles,
    sums: Floats,
) -> float:
    """For the regression of the first listed column on the chosen, with these coefficients.

    Each cause that pays multiplies the variance by a factor for each of its groups. The `costs`
    are those of a cause and of a group, and no group's variance falls below the `least`.
    """
    weights, own = spreads.weights[row_set], spreads.columns[selection.columns[0]]
    for row in range(len(own)):
        residuals[row] = own[row]
    for number in range(selection.counters[SIZE]):
        column = spreads.columns[selection.columns[selection.chosen[number]]]
        coefficient = np.float32(coefficients[number])
        for row in range(len(own)):
            residuals[row] -= coefficient * column[row]
    selection.counters[WORK] += len(own) * (selection.counters[SIZE] + 8) // 8
    rows = mean = total = 0.0
    for row in range(len(own)):
        rows, mean = rows + weights[row], mean + weights[row] * residuals[row]
    for row in range(len(own)):
        residuals[row] = (residuals[row] - np.float32(mean / rows)) ** 2
    counts, squares = sums[:MAX_GROUPS], sums[MAX_GROUPS : 2 * MAX_GROUPS]
    for cause in spreads.causes[child]:
        if cause == NONE or not is_parent[cause]:
            continue
        groups, pooled = spreads.groups[cause], 0.0
        for group in range(MAX_GROUPS):
            counts[group] = squares[group] = 0.0
        for row in range(len(own)):
            counts[groups[row]] += weights[row]
            squares[groups[row]] += weights[row] * residuals[row]
        for group in range(MAX_GROUPS):
            pooled += squares[group] / rows
        selection.counters[WORK] += 3 * len(own)
        gain, floor = costs[1] - costs[0], min(least / pooled, 1.0)
        for group in range(MAX_GROUPS):
            relative = squares[group] / pooled
            squares[group] = max((relative + POOLED_ROWS) / (counts[group] + POOLED_ROWS), floor)
            gain -= (counts[group] * (math.log(squares[group]) - 1) + relative / squares[group]) / 2
            gain -= costs[1] * (counts[group] > 0)
        if gain > 0:
            total += gain
            for row in range(len(own)):
                residuals[row] /= np.float32(squares[groups[row]])
    return total
