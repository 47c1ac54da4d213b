"""Which variables may bear on a measurement's spread."""

import math

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers
from edakit.dag.mixed.design import NONE
from edakit.dag.mixed.rows.noise import POOLED_ROWS, Noise
from edakit.dag.mixed.screening.blankets import Blankets
from edakit.dag.mixed.terms import Dictionary, Singles
from edakit.dag.mixed.variables import RAW, Category, Variable

BANDS = 4  # of a number's values
MAX_GROUPS = 16  # that screening tells apart
MAX_CAUSES = 8  # of one spread
MIN_GAIN = 0.1
"""In nats a row: what two equal groups gain when one has twice the other's deviation. Real tables
are full of smaller differences, which the fitted distributions follow."""
SCREENED_ROWS = 2000  # ample for such a gain
MAX_CELLS = 2**26  # of the rows that are kept


def plain_noise(dictionary: Dictionary) -> Noise:
    """Normal, and of one spread. It keeps no rows."""
    size, sets = len(dictionary.variables), len(dictionary.firsts)
    groups, by_set = np.empty((size, 0), np.uint8), np.empty((sets, 0), np.float32)
    sizes = [
        2 + each.lines[RAW].shape[1] if isinstance(each, Category) else 1 + BANDS
        for each in dictionary.variables
    ]
    causes, has_shape = np.empty((size, 0), np.int64), np.zeros(size, np.bool_)
    return Noise(causes, has_shape, dictionary.means, np.array(sizes), groups, by_set, by_set, 1.0)


def with_rows(dictionary: Dictionary) -> Noise:
    """As `plain_noise`, with the rows or an even sample of them."""
    rows = slice(
        None, None, math.ceil(len(dictionary.weights) * (1 + dictionary.starts[-1]) / MAX_CELLS)
    )
    weights = np.array([each.weights[rows] * each.is_own[rows] for each in dictionary.firsts])
    return plain_noise(dictionary)._replace(
        groups=np.array([_groups(each, rows) for each in dictionary.variables]),
        columns=dictionary.columns(dictionary.terms, rows).astype(np.float32),
        weights=(rows.step * weights).astype(np.float32),
        thinning=float(rows.step),
    )


def spread_causes(dictionary: Dictionary, blankets: Blankets, min_gain: float) -> Integers:
    """Look at the spreads of the residuals; and by categories, at those of the columns too."""
    variables, variable_of = dictionary.variables, dictionary.variable_of
    causes = np.full((len(variables), MAX_CAUSES), NONE)
    is_category = np.array([isinstance(each, Category) for each in variables])
    is_number = ~is_category[blankets.owners]
    children = blankets.owners[is_number]
    rows = slice(None, None, math.ceil(len(dictionary.weights) / SCREENED_ROWS))
    groups = np.array([_groups(each, rows) for each in variables]).clip(max=MAX_GROUPS)
    weights = np.array([each.weights[rows] * each.is_own[rows] for each in variables])[children]
    gains = _gains(blankets.residuals(dictionary)[is_number, rows], weights, groups)
    if is_category.any() and len(children):
        plain = np.vstack([variables[at].at(rows, variables[at].lines[RAW]) for at in children])
        own = _gains(plain, weights, groups[is_category])
        gains[:, is_category] = np.maximum(gains[:, is_category], own)
    for child in np.unique(children):
        own = gains[children == child].max(axis=0)
        least = MIN_GAIN * weights[children == child][0].sum()
        own[variable_of == variable_of[child]] = 0
        best = np.argsort(-own, kind="stable")[:MAX_CAUSES]
        best = best[own[best] > max(least, min_gain)]
        causes[child, : len(best)] = best
    return causes


def _groups(variable: Variable, rows: slice) -> NDArray[np.uint8]:
    """From 1, or 0 where it does not apply."""
    counts, levels = variable.basis.counts, variable.basis.levels
    if isinstance(variable, Category):
        groups = variable.ranks
    else:
        groups = (BANDS * (counts.cumsum() - counts / 2) / counts.sum()).astype(np.int64)
    is_first = np.diff(groups, prepend=-1) != 0
    places = np.searchsorted(np.append(levels[is_first], np.nan), variable.values[rows], "right")
    return np.asarray(np.append(groups[is_first] + 1, 0)[places - 1], np.uint8)


def _gains(responses: Singles | Floats, weights: Floats, groups: NDArray[np.uint8]) -> Floats:
    """Responses x variables: the gain from a variance for each group, about the group's mean."""
    powers = np.array([weights, weights * responses, weights * responses**2], np.float32)
    counts, squares, logs = np.zeros((3, len(responses), len(groups)), np.float32)
    for group in range(1, groups.max() + 1):
        count, first, second = powers @ (groups == group).T.astype(np.float32)
        own = (second - first**2 / np.maximum(count, 1e-9)).clip(0) + POOLED_ROWS * np.minimum(
            count, 1
        )
        counts, squares = counts + count, squares + own
        logs += count * np.log(np.maximum(own, 1e-9) / np.maximum(count, 1e-9))
    return np.asarray(counts * np.log((squares + 1e-9) / (counts + 1e-9)) - logs) / 2
