"""What columns add to a category's table: the likelihood of a softmax with an intercept for each
cell, and a slope for each column and each state but the commonest.

It is maximised by L-BFGS (Nocedal 1980), from the table itself. The columns are centred in each
stratum and made uncorrelated, so the first step is close to Newton's and few more are needed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats
from edakit.compiled import inner
from edakit.compiled.vectors import Single, exp, log, plus
from edakit.dag.mixed.rows.noise import Noise
from edakit.dag.mixed.selection import ROW_SET, SIZE, WIDTH, WORK, Selection
from edakit.dag.mixed.terms import Singles

MAX_CELLS = 2**15  # of the table
BLOCK_ROWS = 512  # their log-odds stay in the processor's cache
CENTRED_ROWS = 32  # of a stratum, on average; any centre gives the same fit, if not as soon
MEMORY, MAX_STEPS = 6, 20
TOLERANCE = 0.2  # in nats for each state, which is small beside a coefficient's cost
HOPE = 4  # a fit seldom gains more times what its next step promises
TRACE = 1e-3  # of a row at the overall mean, which centres a stratum that has no other
EMPTY = -100.0  # the intercept of a cell with no rows
POINT, TRIAL, GRADIENT, TRIAL_GRADIENT, DIRECTION, PLAIN, CURVATURE, MOVES = range(8)
CHANGES = MOVES + MEMORY  # of the gradient, in the latest moves


class Softmax(NamedTuple):
    """Scratch space."""

    keys: NDArray[np.uint32]  # by row: its stratum
    vectors: Floats  # each is (the strata, and then the columns) x states, flat
    centres: Floats  # columns x strata, flat
    block: Singles  # (the states and two more) x BLOCK_ROWS
    loadings: Floats  # by move, and then the scale of steps


class Shape(NamedTuple):
    child: int
    states: int
    strata: int
    first: int  # of the selection's chosen columns; the strata stand for the earlier ones


def new_softmax(noise: Noise, columns: int) -> Softmax:
    states = int(noise.sizes.max())
    return Softmax(
        np.empty(noise.groups.shape[1], np.uint32),
        np.empty((CHANGES + MEMORY, MAX_CELLS + states * columns)),
        np.empty((1 + columns) * MAX_CELLS // 2),
        np.empty((states + 2, BLOCK_ROWS), np.float32),
        np.empty(MEMORY + 1),
    )


@inner
def start_at_table(softmax: Softmax, noise: Noise, selection: Selection, shape: Shape) -> float:
    """Gives the table's log-likelihood."""
    child, states, strata, _ = shape
    point, counts = softmax.vectors[POINT], softmax.vectors[CURVATURE]
    weights, codes = noise.weights[selection.counters[ROW_SET]], noise.groups[child]
    for at in range((strata + 1) * states):
        counts[at] = 0.0
    for row in range(len(weights)):
        counts[softmax.keys[row] * states + max(codes[row] - 1, 0)] += weights[row]
    fit, spreads, totals = 0.0, counts[strata * states :], softmax.vectors[PLAIN, :states]
    totals[:] = 0.0
    for start in range(0, strata * states, states):
        total = counts[start : start + states].sum()
        for state in range(states):
            count = counts[start + state]
            point[start + state] = math.log(count / total) if count else EMPTY
            fit, totals[state] = fit + count * point[start + state], totals[state] + count
            spreads[state] += count * (1 - count / total) if count else 0.0
            counts[start + state] = count or math.inf
    for state in range(states):  # a state's rows, less those that the table is sure of
        spreads[state] = 0.5 + spreads[state] / max(1 - totals[state] / totals.sum(), 1e-9)
    softmax.loadings[MEMORY] = 1.0
    selection.counters[WORK] += 2 * len(weights) + 10 * strata * states
    return fit


@inner
def softmax_fit(
    softmax: Softmax, noise: Noise, selection: Selection, shape: Shape, known: int, wanted: float
) -> float:
    """The greatest log-likelihood, or some lower one if that would not reach what is `wanted`.

    It goes on from the last fit, in the first `known` of the chosen columns.
    """
    vectors, states, size = softmax.vectors, shape.states, selection.counters[SIZE]
    count = states * (shape.strata + size - shape.first)
    point, trial = vectors[POINT, :count], vectors[TRIAL, :count]
    gradient, trial_gradient = vectors[GRADIENT, :count], vectors[TRIAL_GRADIENT, :count]
    direction = vectors[DIRECTION, :count]
    _centre(softmax, noise, selection, shape, known)
    for at in range(count):
        point[at] = point[at] if at < count - states * (size - known) else 0.0
        direction[at] = gradient[at] = 0.0
    fit, moves, promised = -math.inf, 0, 0.0
    for _ in range(MAX_STEPS):
        for at in range(count):
            trial[at] = point[at] + direction[at]
        tried = _fit_and_gradient(softmax, noise, selection, shape)
        if not tried > fit:  # step back, to the top of a parabola
            shrink = max(promised / (2 * promised + fit - tried), 0.1)
            promised *= shrink
            for at in range(count):
                direction[at] *= shrink
        else:
            move, change = vectors[MOVES + moves % MEMORY], vectors[CHANGES + moves % MEMORY]
            if _dot(direction, gradient) > _dot(direction, trial_gradient):
                for at in range(count):
                    move[at] = direction[at]
                    point[at] = change[at] = gradient[at] - trial_gradient[at]
                _precondition(softmax, shape, point, 1.0)
                softmax.loadings[MEMORY] = _dot(direction, change) / _dot(point, change)
                moves += 1
            for at in range(count):
                point[at] = trial[at]
                direction[at] = gradient[at] = trial_gradient[at]
            _quasi_newton(softmax, shape, direction, moves)
            fit, promised = tried, _dot(direction, gradient) / 2
        if promised < TOLERANCE * (states - 1) or fit + HOPE * promised < wanted:
            break
    return fit


@inner
def _centre(softmax: Softmax, noise: Noise, selection: Selection, shape: Shape, known: int) -> None:
    weights, strata = noise.weights[selection.counters[ROW_SET]], shape.strata
    means = noise.means[selection.counters[ROW_SET]]
    step, totals = 1 + len(weights) // (CENTRED_ROWS * (strata + 8)), softmax.vectors[PLAIN]
    for number in range(known, selection.counters[SIZE]):
        column = selection.columns[selection.chosen[number]]
        centres = softmax.centres[(number - shape.first) * strata :]
        for key in range(strata):
            totals[key], centres[key] = TRACE, TRACE * means[column]
        for row in range(0, len(weights), step):
            totals[softmax.keys[row]] += weights[row]
            centres[softmax.keys[row]] += weights[row] * noise.columns[column, row]
        for key in range(strata):
            centres[key] /= totals[key]


@inner
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for at in range(len(one)):
        total += one[at] * other[at]
    return total


@inner
def _precondition(softmax: Softmax, shape: Shape, vector: Floats, scale: float) -> None:
    """Multiply by about the inverse of the information, as it is at the table."""
    counts, cells = softmax.vectors[CURVATURE], shape.strata * shape.states
    for at in range(cells):
        vector[at] *= scale / counts[at]
    for start in range(cells, len(vector), shape.states):
        own = vector[start : start + shape.states]
        commonest = own[1:].sum() / counts[cells]
        for state in range(1, shape.states):
            own[state] = scale * (own[state] / counts[cells + state] + commonest)


@inner
def _quasi_newton(softmax: Softmax, shape: Shape, direction: Floats, moves: int) -> None:
    """Turn a gradient into a step, by the two-loop recursion."""
    oldest, count = max(moves - MEMORY, 0), len(direction)
    for number in range(moves - 1, oldest - 1, -1):
        slot = number % MEMORY
        move, change = softmax.vectors[MOVES + slot, :count], softmax.vectors[CHANGES + slot]
        loading = softmax.loadings[slot] = _dot(move, direction) / _dot(move, change)
        for at in range(count):
            direction[at] -= loading * change[at]
    _precondition(softmax, shape, direction, softmax.loadings[MEMORY])
    for number in range(oldest, moves):
        slot = number % MEMORY
        move, change = softmax.vectors[MOVES + slot, :count], softmax.vectors[CHANGES + slot]
        loading = softmax.loadings[slot] - _dot(direction, change) / _dot(move, change)
        for at in range(count):
            direction[at] += loading * move[at]


@inner
def _fit_and_gradient(softmax: Softmax, noise: Noise, selection: Selection, shape: Shape) -> float:
    """At the trial point."""
    _, states, strata, first = shape
    size, width = selection.counters[SIZE] - first, selection.counters[WIDTH]
    rows = len(softmax.keys)
    plain, gradient = softmax.vectors[PLAIN], softmax.vectors[TRIAL_GRADIENT]
    lower, chosen = selection.lower[first * width :], selection.chosen[first:]
    for at in range(states * (strata + size)):
        plain[at], gradient[at] = softmax.vectors[TRIAL, at], 0.0
    for number in range(size - 1, -1, -1):  # to the coefficients of the columns as they are
        own = plain[states * (strata + number) :]
        for state in range(1, states):
            own[state] /= lower[number * width + chosen[number]]
        for other in range(strata + number):
            loading = _loading(softmax, selection, shape, other, number)
            others = plain[states * other :]
            for state in range(1, states):
                others[state] -= loading * own[state]
    fit = 0.0
    for start in range(0, rows, BLOCK_ROWS):
        fit += _add_block(softmax, noise, selection, shape, start)
    for number in range(size):  # and the gradient back
        own = gradient[states * (strata + number) :]
        for other in range(strata + number):
            loading = _loading(softmax, selection, shape, other, number)
            others = gradient[states * other :]
            for state in range(1, states):
                own[state] -= loading * others[state]
        for state in range(1, states):
            own[state] /= lower[number * width + chosen[number]]
    by_row = size + 12 + 10 * (strata > 1)
    selection.counters[WORK] += states * ((strata + size) * (size + 20) + rows * by_row // 10)
    return fit


@inner
def _loading(
    softmax: Softmax, selection: Selection, shape: Shape, other: int, number: int
) -> float:
    """Of a column, on a stratum or on an earlier column's novel part."""
    if other < shape.strata:
        return float(softmax.centres[number * shape.strata + other])
    row = (shape.first + other - shape.strata) * selection.counters[WIDTH]
    return float(selection.lower[row + selection.chosen[shape.first + number]])


@inner
def _add_block(
    softmax: Softmax, noise: Noise, selection: Selection, shape: Shape, start: int
) -> float:
    """The log-likelihood of some rows. It adds their share to the gradient."""
    child, states, strata, first = shape
    weights = noise.weights[selection.counters[ROW_SET], start : start + BLOCK_ROWS]
    codes, keys, rows = noise.groups[child, start:], softmax.keys[start:], len(weights)
    plain, gradient = softmax.vectors[PLAIN], softmax.vectors[TRIAL_GRADIENT]
    highest, totals = softmax.block[states], softmax.block[states + 1]
    chosen = selection.chosen[first : selection.counters[SIZE]]
    for row in range(rows):
        highest[row], totals[row] = -math.inf, 0
    for state in range(states):
        odds, intercepts, code = softmax.block[state], plain[state:], np.uint8(state + 1)
        if strata == 1:
            odds[:] = intercepts[0]
        else:
            for row in range(rows):
                odds[row] = intercepts[keys[row] * np.uint32(states)]
        for number in range(len(chosen) if state else 0):
            column = noise.columns[selection.columns[chosen[number]], start:]
            slope = Single(plain[states * (strata + number) + state])
            for row in range(rows):
                odds[row] += slope * column[row]
        for row in range(rows):
            highest[row] = max(highest[row], odds[row])
            totals[row] += odds[row] * Single(codes[row] == code)
    fit = Single(0)
    for row in range(rows):
        fit, totals[row] = plus(fit, weights[row] * (totals[row] - highest[row])), 0
    for state in range(states):
        odds = softmax.block[state]
        for row in range(rows):
            odds[row] = exp(odds[row] - highest[row])
            totals[row] += odds[row]
    for row in range(rows):
        fit, totals[row] = plus(fit, -weights[row] * log(totals[row])), Single(1) / totals[row]
    for state in range(states):
        errors, sums = softmax.block[state], gradient[state:]
        code, total = np.uint8(state + 1), Single(0)
        for row in range(rows):
            errors[row] = weights[row] * (Single(codes[row] == code) - errors[row] * totals[row])
            total = plus(total, errors[row])
        if strata == 1:
            sums[0] += total
        else:
            for row in range(rows):
                sums[keys[row] * np.uint32(states)] += errors[row]
        for number in range(len(chosen) if state else 0):
            column, total = noise.columns[selection.columns[chosen[number]], start:], Single(0)
            for row in range(rows):
                total = plus(total, errors[row] * column[row])
            gradient[states * (strata + number) + state] += total
    return float(fit)
