"""Forward selection of terms, on a Cholesky factor that grows by a column at a time."""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, inner
from edakit.dag.mixed.design import MIN_VARIANCE, Design, shortage

MAX_CHOSEN = 640  # further columns are paid for, and not fitted
MIN_NOVELTY = 1e-5  # of an offered column's variance; less would take vast coefficients
WIDTH, SIZE, TERMS, ROW_SET, WORK = range(5)
FIRST, END, NEXT, LIMIT = range(4)  # places of a term on offer


class Selection(NamedTuple):
    """Some of the design's columns are *listed*, each at a place. Some of those are *chosen*."""

    matrices: Floats  # the design's covariances, and then their diagonals
    diagonals: Floats
    counters: Integers  # of the listed, the chosen and the terms on offer; WORK in nanoseconds
    columns: Integers  # by place
    chosen: Integers  # places
    lower: Floats  # chosen x places, flat
    variances: Floats  # by place, given the chosen
    covariances: Floats  # by place, with the response, given the chosen
    steps: Floats  # by chosen: its covariance with the response, in the factor's units
    offers: Integers  # terms x 4


def new_selection(design: Design) -> Selection:
    width = len(design.risks)
    most = min(width, MAX_CHOSEN) + 1
    return Selection(
        matrices=design.covariances,
        diagonals=np.diagonal(design.covariances, axis1=1, axis2=2).copy(),
        counters=np.zeros(5, np.int64),
        columns=np.empty(width, np.int64),
        chosen=np.empty(most, np.int64),
        lower=np.empty(most * width),
        variances=np.empty(width),
        covariances=np.zeros(width),
        steps=np.empty(most),
        offers=np.empty((len(design.owners), 4), np.int64),
    )


@inner
def clear(selection: Selection, row_set: int) -> None:
    selection.counters[WIDTH] = selection.counters[SIZE] = selection.counters[TERMS] = 0
    selection.counters[ROW_SET] = row_set


@inner
def list_columns(selection: Selection, first: int, end: int) -> None:
    """Only while nothing is chosen."""
    width = selection.counters[WIDTH]
    columns, variances = selection.columns[width:], selection.variances[width:]
    own = selection.diagonals[selection.counters[ROW_SET], first:end]
    for offset in range(len(own)):
        columns[offset], variances[offset] = first + offset, own[offset]
    selection.counters[WIDTH] = width + len(own)


@inner
def offer(selection: Selection, first: int, end: int) -> None:
    """Let `select` take the first few of these places."""
    term = selection.offers[selection.counters[TERMS]]
    term[FIRST], term[END] = first, end
    selection.counters[TERMS] += 1


@inner
def partial_covariances(selection: Selection, place: int, out: Floats) -> None:
    """Of one listed column with each, given the chosen."""
    width, size, lower = selection.counters[WIDTH], selection.counters[SIZE], selection.lower
    plain = selection.matrices[selection.counters[ROW_SET], selection.columns[place]]
    for index in range(width):
        out[index] = plain[np.uint64(selection.columns[index])]
    for row in range(0, size, 2):  # two rows a pass, which halves the loads and stores
        first, second = lower[row * width :], lower[min(row + 1, size - 1) * width :]
        weight, other_weight = first[place], second[place] if row + 1 < size else 0.0
        for index in range(width):
            out[index] -= weight * first[index] + other_weight * second[index]
    selection.counters[WORK] += 30 + 2 * size + width * (size + 8) // 12


@inner
def choose(selection: Selection, place: int) -> float:
    """Condition on a column, unless the chosen determine it. Gives what it explains."""
    width, size = selection.counters[WIDTH], selection.counters[SIZE]
    variances, covariances = selection.variances, selection.covariances
    if variances[place] <= MIN_VARIANCE or size == MAX_CHOSEN:
        return 0.0
    row, scale = selection.lower[size * width :], 1 / math.sqrt(variances[place])
    partial_covariances(selection, place, row)
    step = covariances[place] * scale
    for index in range(width):
        row[index] *= scale
        variances[index] -= row[index] * row[index]
        covariances[index] -= step * row[index]
    selection.chosen[size], selection.steps[size], selection.counters[SIZE] = place, step, size + 1
    return float(step * step)


@inner
def unchoose(selection: Selection, size: int) -> None:
    """Keep only the first `size` of the chosen."""
    width = selection.counters[WIDTH]
    for number in range(size, selection.counters[SIZE]):
        row, step = selection.lower[number * width :], selection.steps[number]
        for index in range(width):
            selection.variances[index] += row[index] * row[index]
            selection.covariances[index] += step * row[index]
    selection.counters[SIZE] = size


@inner
def regress(selection: Selection, place: int, coefficients: Floats) -> None:
    """The coefficients of the chosen in the regression of a listed column."""
    width, size = selection.counters[WIDTH], selection.counters[SIZE]
    for number in range(size - 1, -1, -1):
        row = selection.lower[number * width :]
        total = row[place]
        for later in range(number + 1, size):
            total -= row[selection.chosen[later]] * coefficients[later]
        coefficients[number] = total / row[selection.chosen[number]]


@inner
def precision(selection: Selection, number: int, scratch: Floats) -> float:
    """The inverse of the variance of one chosen column, given all the others."""
    width, lower, total = selection.counters[WIDTH], selection.lower, 0.0
    for later in range(number, selection.counters[SIZE]):
        place, entry = selection.chosen[later], 1.0 if later == number else 0.0
        for earlier in range(number, later):
            entry -= lower[np.uint64(earlier * width + place)] * scratch[np.uint64(earlier)]
        scratch[later] = entry / lower[later * width + place]
        total += scratch[later] ** 2
    return total


@inner
def select(
    design: Design,
    selection: Selection,
    response: int,
    rows: float,
    left: float,
    floor: float,
    term_cost: float,
    column_cost: float,
    most: int,
) -> tuple[float, float]:
    """Choose from the offers while that pays. Gives the variance left, and what it all cost.

    The response has the variance `left` and the selection's `covariances`, and the risks of the
    column `response`. Nothing is gained by leaving less than `floor`, and no term is begun
    once `most` columns are chosen.
    """
    offers, spent = selection.offers, 0.0
    for term in range(selection.counters[TERMS]):
        offers[term, NEXT], offers[term, LIMIT] = offers[term, FIRST], offers[term, END]
    while left > floor and selection.counters[SIZE] < most:
        term, end, cost = _best_offer(
            design, selection, response, rows, left, term_cost, column_cost
        )
        if term < 0:
            break
        size, after = selection.counters[SIZE], left
        for place in range(offers[term, NEXT], end):
            if selection.variances[place] > MIN_NOVELTY:
                after -= choose(selection, place)
        if rows / 2 * math.log(left / max(after, floor)) > cost:
            left, spent, offers[term, NEXT] = after, spent + cost, end
        else:
            unchoose(selection, size)
            offers[term, LIMIT] = end - 1
    return left, spent


@inner
def _best_offer(
    design: Design,
    selection: Selection,
    response: int,
    rows: float,
    left: float,
    term_cost: float,
    column_cost: float,
) -> tuple[int, int, float]:
    """A term, the end of the places to take from it, and their cost. It takes a term's columns
    as uncorrelated, which they are until others are chosen."""
    variances, covariances, offers = selection.variances, selection.covariances, selection.offers
    risk, alike, rate = design.risks[response], design.alike[response], rows / 2 / left
    coefficient_cost = column_cost * shortage(design, rows, selection.counters[SIZE])
    best, best_term, best_end, best_cost = 0.0, -1, 0, 0.0
    for term in range(selection.counters[TERMS]):
        gain = highest_risk = 0.0
        cost = term_cost if offers[term, NEXT] == offers[term, FIRST] else 0.0
        for place in range(np.uint64(offers[term, NEXT]), np.uint64(offers[term, LIMIT])):
            if variances[place] > MIN_NOVELTY:
                column = np.uint64(selection.columns[place])
                gain += rate * covariances[place] ** 2 / variances[place]
                cost += coefficient_cost
                highest_risk = max(highest_risk, design.risks[column])
                total = cost * (1 + alike * design.alike[column]) + risk * highest_risk
                if gain - total > best:
                    best, best_term = gain - total, term
                    best_end, best_cost = as_int64(place) + 1, total
    selection.counters[WORK] += 20 + 2 * (selection.counters[WIDTH] + selection.counters[TERMS])
    return best_term, best_end, best_cost
