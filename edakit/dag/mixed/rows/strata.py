"""A regression and a variance in each stratum, which is a configuration of the parents' states.

This is the conditional Gaussian model of Lauritzen and Wermuth (1989).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import as_int64, inner
from edakit.compiled.vectors import Single, plus
from edakit.dag.mixed.design import MIN_VARIANCE, NONE, Design, width_of
from edakit.dag.mixed.rows.noise import POOLED_ROWS, Noise, fill_keys
from edakit.dag.mixed.terms import Singles

MAX_STRATA, MAX_LINES = 1024, 32
MIN_ROWS_A_COEFFICIENT = 5
STANDARD_ERRORS = 3  # by which a gain on a sample of the rows must exceed chance
MIN_PIVOT = 1e-6  # for each row; less is the rounding of single precision


class Strata(NamedTuple):
    divides: Flags  # by part; both parts of a measurement with a spike are lines
    # Scratch space.
    keys: NDArray[np.uint32]  # by row: its stratum
    order: NDArray[np.uint32]  # the rows, by stratum
    ends: NDArray[np.uint32]  # by stratum, in that order
    counts: Floats  # by stratum, as is the next
    squares: Floats
    columns: Integers  # the lines to regress on, and the response
    block: Singles  # the weights, and then those columns, x one stratum's rows
    products: Floats  # of the rows of the block


def new_strata(design: Design, noise: Noise) -> Strata:
    rows, width = noise.groups.shape[1], MAX_LINES + 2
    return Strata(
        design.is_category & (design.rests[design.variable_of] == NONE),
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint32),
        np.empty(MAX_STRATA + 1, np.uint32),
        np.empty(MAX_STRATA),
        np.empty(MAX_STRATA),
        np.empty(width, np.int64),
        np.empty((width, rows), np.float32),
        np.empty((width, width)),
    )


@inner
def strata_gain(
    strata: Strata,
    design: Design,
    noise: Noise,
    child: int,
    parents: Integers,
    scale: int,
) -> tuple[float, int]:
    """Over a plain normal distribution, less the cost of the further parameters; and the work."""
    rows, rule = design.rows[design.row_set[child]], design.rule
    lines, configurations = as_int64(0), 1.0
    for parent in parents:
        if strata.divides[parent]:
            configurations *= noise.sizes[parent] - 1
        elif width_of(design, design.lines[scale, parent]):
            strata.columns[min(lines, MAX_LINES)] = design.starts[design.lines[scale, parent]]
            lines += 1
    if lines > MAX_LINES or not 1 < configurations <= rows / (lines + 1) / MIN_ROWS_A_COEFFICIENT:
        return -math.inf, 0
    cells = fill_keys(noise, parents, strata.divides, as_int64(MAX_STRATA), strata.keys)
    if not cells:
        return -math.inf, 0
    strata.columns[lines] = design.starts[design.lines[scale, child]]
    weights = noise.weights[design.row_set[child]]
    _sort(strata, weights, cells)
    seen, all_squares, freedom = 0, 0.0, 0.0
    for cell in range(cells):
        order = strata.order[strata.ends[cell] : strata.ends[cell + 1]]
        if len(order):
            count, squares = _regress(strata, noise, weights, order, lines)
            strata.counts[seen], strata.squares[seen], seen = count, squares, seen + 1
            all_squares, freedom = all_squares + squares, freedom + max(count - lines - 1, 0.0)
    # At this variance, a stratum whose values all tie gains about what that tie is unlikely.
    least = max(design.tied_shares[child] ** 2, design.floors[scale, child], MIN_VARIANCE)
    cost = rule.parameter_cost * ((lines + 2) * configurations - 2)
    cost += rule.seen_cost * ((lines + 2) * seen - 2)
    gain = -cost * noise.thinning * (1 + design.alike[strata.columns[lines]] ** 2)
    # Its rival is fitted to all the rows, whose variance differs from a sample's by chance.
    gain -= STANDARD_ERRORS * math.sqrt(rows * (noise.thinning - 1) / 2)
    for number in range(seen):
        count, squares = strata.counts[number], strata.squares[number]
        pooled = squares + POOLED_ROWS * all_squares / freedom
        variance = max(pooled / (max(count - lines - 1, 0.0) + POOLED_ROWS), least)
        gain -= (count * (math.log(variance) - 1) + squares / variance) / 2
    return gain, (len(weights) + 8 * seen * lines) * (lines + 8) // 2


@inner
def _sort(strata: Strata, weights: Singles, cells: int) -> None:
    """The rows that have a weight, by their strata."""
    keys, ends = strata.keys, strata.ends
    for cell in range(cells + 1):
        ends[cell] = 0
    for row in range(len(keys)):
        ends[keys[row]] += weights[row] > 0
    for cell in range(cells):
        ends[cell + 1] += ends[cell]
    for row in range(len(keys) - 1, -1, -1):
        if weights[row] > 0:
            ends[keys[row]] -= 1
            strata.order[ends[keys[row]]] = row


@inner
def _regress(
    strata: Strata, noise: Noise, weights: Singles, order: NDArray[np.uint32], lines: int
) -> tuple[float, float]:
    """The weight of these rows, and their residual sum of squares."""
    block, products, count = strata.block, strata.products, Single(0)
    own_weights = block[-1]
    for at in range(len(order)):
        own_weights[at] = weights[order[at]]
        count = plus(count, own_weights[at])
    for one in range(lines + 1):
        own, column, total = block[one], noise.columns[strata.columns[one]], Single(0)
        for at in range(len(order)):
            own[at] = column[order[at]]
            total = plus(total, own_weights[at] * own[at])
        for at in range(len(order)):
            own[at] -= total / count
        for other in range(one + 1):
            earlier, total = block[other], Single(0)
            for at in range(len(order)):
                total = plus(total, own_weights[at] * own[at] * earlier[at])
            products[other, one] = total
    scale = products[lines, lines]
    for pivot in range(lines):
        pivots = products[pivot]
        for one in range(pivot + 1, lines + 1 if pivots[pivot] > MIN_PIVOT * count else 0):
            for other in range(one, lines + 1):
                products[one, other] -= pivots[one] * pivots[other] / pivots[pivot]
    return float(count), max(products[lines, lines], MIN_PIVOT * scale)
