"""What a measurement's residuals gain from a spread that varies, and from a shape of their own.

Without the shape, a straight relation with skewed noise would seem to run backwards, as its reverse
is curved. Both take a pass over the rows, so they are scored only where screening calls for them.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import as_int64, inner
from edakit.dag.mixed.design import NONE
from edakit.dag.mixed.selection import SIZE, WORK, Selection
from edakit.dag.mixed.terms import Singles

POOLED_ROWS = 3  # a group's variance is drawn to the common one as if by so many rows
BINS, BINS_A_DEVIATION = 512, 32
SCORES = np.arange(-2.5, 3, 0.5)  # between these, the residuals' normal scores are taken as linear
SHARES = np.array([NormalDist().cdf(score) for score in SCORES])
MAX_SCORE = 4.0  # past it the tails are exponential, or a few rows would decide


class Noise(NamedTuple):
    causes: Integers  # parts x some: those that may bear on its spread, padded with NONE
    has_shape: Flags  # by part
    means: Floats  # row sets x columns
    sizes: Integers  # by part: its groups, and 1 for the rows to which it does not apply
    # Of all the rows, or of an even sample that stands for them.
    groups: NDArray[np.uint8]  # parts x rows: from 1, bands or states from the commonest on
    columns: Singles  # columns x rows
    weights: Singles  # row sets x rows
    thinning: float  # the rows for which each one stands; chance gains so many times as much


@inner
def fill_residuals(
    noise: Noise,
    selection: Selection,
    row_set: int,
    coefficients: Floats,
    deviation: float,
    residuals: Singles,
) -> None:
    """Of the first listed column: centred, and in units of the deviation."""
    own, scale = noise.columns[selection.columns[0]], np.float32(1 / deviation)
    mean = noise.means[row_set, selection.columns[0]]
    for number in range(selection.counters[SIZE]):
        column = selection.columns[selection.chosen[number]]
        mean -= coefficients[number] * noise.means[row_set, column]
    for row in range(len(own)):
        residuals[row] = (own[row] - np.float32(mean)) * scale
    for number in range(selection.counters[SIZE]):
        own = noise.columns[selection.columns[selection.chosen[number]]]
        coefficient = np.float32(coefficients[number]) * scale
        for row in range(len(own)):
            residuals[row] -= coefficient * own[row]
    selection.counters[WORK] += len(own) * (selection.counters[SIZE] + 1) // 12


@inner
def fill_keys(
    noise: Noise, parents: Integers, divides: Flags, most: int, keys: NDArray[np.uint32]
) -> int:
    """Give each row its stratum by the parents that divide, and count the strata; or 0 if there
    would be more than the `most`."""
    strata = as_int64(1)
    for parent in parents:
        strata = min(strata * noise.sizes[parent], most + 1) if divides[parent] else strata
    if strata > most:
        return 0
    for row in range(len(keys)):
        keys[row] = 0
    for parent in parents:
        groups, size = noise.groups[parent], np.uint32(noise.sizes[parent])
        for row in range(len(keys) if divides[parent] else 0):
            keys[row] = keys[row] * size + groups[row]
    return strata


@inner
def spread_gain(
    groups: NDArray[np.uint8],
    size: int,
    weights: Singles,
    least: float,
    costs: tuple[float, float],
    residuals: Singles,
    sums: Floats,
) -> float:
    """From a variance for each group, none below the `least`. If that pays, the residuals are
    divided by their deviations.

    The `costs` are those of the whole and of each further group.
    """
    counts, squares = sums[:size], sums[size:]
    for group in range(size):
        counts[group] = squares[group] = 0.0
    for row in range(len(groups)):
        counts[groups[row]] += weights[row]
        squares[groups[row]] += weights[row] * residuals[row] ** 2
    gain = costs[1] - costs[0]
    for group in range(size):
        variance = max((squares[group] + POOLED_ROWS) / (counts[group] + POOLED_ROWS), least)
        gain -= counts[group] * math.log(variance) / 2 + costs[1] * (counts[group] > 0)
        gain += squares[group] * (1 - 1 / variance) / 2
        squares[group] = 1 / math.sqrt(variance)
    if gain <= 0:
        return 0.0
    for row in range(len(groups)):
        residuals[row] *= np.float32(squares[groups[row]])
    return gain


@inner
def shape_gain(weights: Singles, residuals: Singles, step: float, scratch: Floats) -> float:
    """In nats a row, over a standard normal on the same rows, from warping them to normal.

    They are blurred by the `step` to which the values were rounded, or its lumps would count.
    """
    masses, reached, by_rows = scratch[:BINS], scratch[BINS : 2 * BINS + 1], 0.0
    for place in range(BINS):
        masses[place] = 0.0
    for row in range(len(residuals)):  # each is shared between two bins, which keeps all smooth
        point = BINS / 2 + BINS_A_DEVIATION * residuals[row]
        by_rows += weights[row] * residuals[row] ** 2 / 2
        if not 0 <= point < BINS - 1:
            by_rows -= weights[row] * abs(residuals[row])  # the nats of an exponential tail
            point = 0.0 if point < 0 else BINS - 1.001
        lower = np.uint64(point)
        masses[lower] += weights[row] * (1 + lower - point)
        masses[lower + np.uint64(1)] += weights[row] * (point - lower)
    rows = 0.0
    for mass in masses:
        rows += mass
    reach, reached[0] = int(min(step * BINS_A_DEVIATION / 2 + 0.5, BINS)), 0.0
    for passes_left in range(2 if reach else 0, -1, -1):
        for place in range(BINS):
            reached[place + 1] = reached[place] + masses[place]
        for place in range(BINS if passes_left else 0):
            masses[place] = reached[min(place + reach + 1, BINS)] - reached[max(place - reach, 0)]
    quantiles, place = scratch[2 * BINS + 1 :], 0  # in bins
    for number in range(len(SHARES)):
        wanted = SHARES[number] * reached[BINS]
        while place < BINS - 1 and reached[place + 1] < wanted:
            place += 1
        quantiles[number] = place + (wanted - reached[place]) / masses[place]
    total, piece = 0.0, 0
    for number in range(len(SHARES) - 1):
        slope = (SCORES[number + 1] - SCORES[number]) / (quantiles[number + 1] - quantiles[number])
        mass = (SHARES[number + 1] if number + 2 < len(SHARES) else 1) - (
            SHARES[number] if number else 0
        )
        total += mass * reached[BINS] * math.log(slope * BINS_A_DEVIATION)
        while piece < BINS and (piece + 0.5 < quantiles[number + 1] or number + 2 == len(SHARES)):
            score = abs(SCORES[number] + slope * (piece + 0.5 - quantiles[number]))
            within = min(score, MAX_SCORE)
            total, piece = total - masses[piece] * within * (score - within / 2), piece + 1
    return float(total / reached[BINS] + by_rows / rows)


@inner
def has_cause(noise: Noise, child: int, is_parent: Flags) -> bool:
    found = False
    for cause in noise.causes[child]:
        found |= cause != NONE and is_parent[cause]
    return found
