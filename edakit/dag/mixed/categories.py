"""What parents tell of a category: by counting its rows, and by regressing its indicators."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner
from edakit.dag.mixed.design import MIN_VARIANCE
from edakit.dag.mixed.noise import Noise, fill_residuals
from edakit.dag.mixed.selection import SIZE, WIDTH, WORK, Selection, choose, regress, unchoose
from edakit.dag.mixed.terms import Dictionary, Singles
from edakit.dag.mixed.variables import Category

MAX_CELLS_A_ROW, MAX_CELLS = 64, 2**24  # a larger table costs more than any fit can gain
KNOTS, REACH = 128, 4  # along an index, and the deviations that they span at least, either way


class Counts(NamedTuple):
    codes: NDArray[np.uint16]  # variables x rows
    sizes: Integers  # 0 for a number
    weights: Floats  # row sets x rows
    is_counted: Flags  # row sets x variables: a category that applies to all the set's rows


class Tally(NamedTuple):
    """Scratch space."""

    keys: NDArray[np.uint32]  # by row
    cells: Floats  # zero between uses, as is the next
    totals: Floats
    seen: NDArray[np.uint32]


def counts_of(dictionary: Dictionary) -> Counts:
    variables, weights = dictionary.variables, dictionary.weights
    sizes = np.array([each.size if isinstance(each, Category) else 0 for each in variables])
    codes = np.zeros((len(variables), len(weights) * sizes.any()), np.uint16)
    for number in np.flatnonzero(sizes).tolist():
        codes[number] = np.nan_to_num(variables[number].values)
    sets = np.array([first.is_own for first in dictionary.firsts])
    absent = np.array([np.packbits(~each.applies) for each in variables])
    covers = ~np.array([(own & absent).any(axis=1) for own in np.packbits(sets, axis=1)])
    return Counts(codes, sizes, weights * sets, covers & (sizes > 0))


def new_tally(counts: Counts) -> Tally:
    rows = counts.codes.shape[1]
    cells = max(min(MAX_CELLS_A_ROW * rows, MAX_CELLS), 2**16)
    keys, seen = np.empty((2, rows + 1), np.uint32)
    return Tally(keys[:rows], np.zeros(cells), np.zeros(cells), seen)


@inner
def table_fit(
    counts: Counts, tally: Tally, row_set: int, child: int, parents: Integers
) -> tuple[float, float, float]:
    """Given the parents that are counted: the log-likelihood, the parameters, and those seen."""
    keys, size, weights = tally.keys, counts.sizes[child], counts.weights[row_set]
    cells, own = float(size), counts.codes[child]
    for row in range(len(keys)):
        keys[row] = own[row]
    for parent in parents:
        if counts.is_counted[row_set, parent]:
            if cells * counts.sizes[parent] <= len(tally.cells):
                codes, stride = counts.codes[parent], np.uint32(cells)
                for row in range(len(keys)):
                    keys[row] += stride * codes[row]
            cells = min(cells * counts.sizes[parent], 1e280)
    found = np.uint64(0)
    for row in range(len(keys)):
        key = tally.seen[found] = keys[row]
        found += np.uint64((tally.cells[key] == 0) & (weights[row] > 0))
        tally.cells[key] += weights[row]
    for key in tally.seen[:found]:
        tally.totals[key // size] += tally.cells[key]
    fit = seen = 0.0
    for key in tally.seen[:found]:
        count, total = tally.cells[key], tally.totals[key // size]
        fit += count * math.log(count) - (total * math.log(total) if total else 0.0)
        seen += min(count, 1.0) - min(total, 1.0)
        tally.cells[key] = tally.totals[key // size] = 0.0
    return fit, cells / size * (size - 1), seen


@inner
def wilks_terms(selection: Selection, indicators: int, nats: Floats) -> None:
    """What the chosen tell of each of the first listed columns, given the earlier ones, in nats a
    row and up to a constant. It is exact if the chosen are jointly normal."""
    size = selection.counters[SIZE]
    for place in range(indicators):
        nats[place] = -math.log(max(selection.variances[place], MIN_VARIANCE)) / 2
        choose(selection, place)
    unchoose(selection, size)


@inner
def information(
    noise: Noise, selection: Selection, row_set: int, shares: Floats, numbers: Floats, rows: Singles
) -> float:
    """A lower bound of what the chosen tell: each state's probability follows the regression of its
    indicator, in any way. The commonest state's indicator is what the others leave.

    `numbers` and `rows` are scratch space.
    """
    sums, coefficients, rest, index, is_rest = numbers[0], numbers[1], numbers[2], rows[0], rows[1]
    nats, weights, size = 0.0, noise.weights[row_set], selection.counters[SIZE]
    rest[:size], is_rest[:] = 0.0, 1.0
    for place, share in enumerate(shares):
        regress(selection, place, coefficients)
        deviation = math.sqrt(max(1 - selection.variances[place], MIN_VARIANCE))
        fill_residuals(noise, selection, row_set, 0.0, coefficients, deviation, index)
        signs = noise.columns[selection.columns[place]]
        nats += _told_by(weights, index, signs, sums)
        for number in range(size):
            rest[number] += math.sqrt(share * (1 - share)) * coefficients[number]
        for row in range(len(signs)):
            is_rest[row] *= signs[row] <= 0
    if len(shares) > 1:
        variance = MIN_VARIANCE
        for number in range(size):
            loadings, total = selection.lower[number * selection.counters[WIDTH] :], 0.0
            for place, share in enumerate(shares):
                total += math.sqrt(share * (1 - share)) * loadings[place]
            variance += total * total
        fill_residuals(noise, selection, row_set, 0.0, rest, math.sqrt(variance), index)
    selection.counters[WORK] += 3 * (len(shares) + 1) * len(index)
    return nats + _told_by(weights, index, is_rest, sums)


@inner
def _told_by(weights: Floats, index: Singles, signs: Singles, sums: Floats) -> float:
    """What a standardised index tells of the rows that have a positive sign, beyond chance: the
    sum over them of the log of their share at their index, over their share in all."""
    rows = 0.0
    for weight in weights:
        rows += weight
    density = min(rows**0.25 / 2, (KNOTS - 1) / (2 * REACH))  # of knots; blur and chance balance
    for cell in range(2 * KNOTS):
        sums[cell] = 0.0
    for row in range(len(index)):  # each is shared between two knots, which keeps all smooth
        point = min(max(KNOTS / 2 + density * index[row], 0.0), KNOTS - 1.001)
        lower = np.uint64(point)
        place, upper = lower + np.uint64(KNOTS * (signs[row] > 0)), weights[row] * (point - lower)
        sums[place] += weights[row] - upper
        sums[place + np.uint64(1)] += upper
    nats = marked = 0.0
    for knot in range(KNOTS):
        own = sums[KNOTS + knot]
        if own > 0:
            share = own / (own + sums[knot])
            nats += own * math.log(share) - min(own, 1.0) * (1 - share) / 3
            marked += own
    return nats - marked * math.log(marked / rows) if marked else 0.0


@inner
def entropy(shares: Floats) -> float:
    """The commonest state has the share that is left."""
    nats, rest = 0.0, 1.0
    for share in shares:
        nats, rest = nats - share * math.log(share), rest - share
    return nats - rest * math.log(rest)
