"""What parents tell of a child's number, and what their numbers tell of its state."""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import as_int64, inner
from edakit.dag.counting.data import Data
from edakit.dag.mixed.embedding import MAX_INDICATORS, NO_NUMBER, Embedding
from edakit.dag.mixed.factors import (
    MIN_RESIDUAL,
    Factors,
    log_residual,
    new_factors,
    sum_of_effects,
)
from edakit.dag.mixed.parts import RAW, WARPED

MAX_PARENT_COLUMNS = 256  # further parents are paid for, and not fitted
MAX_GROUP_CELLS = 2**17  # of all groups' products together, which fit the processor's cache
NEARLY_EXACT = 1e-3  # of the child's variance, left unexplained
POOLED_ROWS = 3  # a group's variance is drawn to the common one as if by so many rows

# The factors. Those for RAW and WARPED come first.
GIVEN_STATES, GIVEN_ALL, LOCAL = range(2, 5)


class Scratch(NamedTuple):
    factors: Factors
    columns: Integers
    row_sets: Integers  # by scale: the rows whose products its factor was made from
    group_of: Integers  # by row
    inputs: Floats  # of one row
    products: Floats  # of a few columns, for each group of rows
    squares: Floats  # each group's residual sum of squares
    max_fits: Floats  # by scale, for the family last given to `additive_fit`
    work: Integers  # one number: rough nanoseconds so far


def new_scratch(embedding: Embedding) -> Scratch:
    places = min(embedding.columns, MAX_PARENT_COLUMNS + MAX_INDICATORS + 1)
    return Scratch(
        factors=new_factors(LOCAL + 1, places),
        columns=np.empty(places, np.int64),
        row_sets=np.zeros(2, np.int64),
        group_of=np.empty(len(embedding.weights), np.int64),
        inputs=np.empty(places),
        products=np.empty(MAX_GROUP_CELLS),
        squares=np.empty(MAX_GROUP_CELLS // 4),
        max_fits=np.zeros(2),
        work=np.zeros(1, np.int64),
    )


@inner
def _list_columns(embedding: Embedding, parents: Integers, numbers: bool, columns: Integers) -> int:
    """The constant, then the parents' indicators, with their `numbers` if asked; how many."""
    columns[0], count = 0, 1
    for parent in parents:
        width = embedding.indicators[parent] + numbers * (embedding.number_of[parent] != NO_NUMBER)
        for offset in range(width):
            columns[count], count = embedding.first_column[parent] + offset, count + 1
    return count


@inner
def state_gain(embedding: Embedding, scratch: Scratch, child: int, parents: Integers) -> float:
    """What the parents' numbers add to their states: -N/2 times the log of Wilks's lambda.

    It is the gain in likelihood if the numbers are normal within each state, so it takes them
    warped. On the raw scale a skewed number would seem to tell more than it does.
    """
    states, gain, stride = embedding.indicators[child], 0.0, embedding.columns
    for factor in range(GIVEN_STATES, GIVEN_ALL + 1):
        count = _list_columns(embedding, parents, factor == GIVEN_ALL, scratch.columns)
        for offset in range(states):
            scratch.columns[count + offset] = embedding.first_column[child] + offset
        products, columns = embedding.products[0, WARPED], scratch.columns[: count + states]
        left = log_residual(scratch.factors, factor, products, stride, columns, states)
        gain += left if factor == GIVEN_STATES else -left
        scratch.work[0] += (states + 1) * (30 + len(columns) ** 2 // 2)
    return float(embedding.rows / 2 * max(gain, 0.0))


@inner
def _add_products(
    embedding: Embedding,
    data: Data,
    scratch: Scratch,
    child: int,
    parents: Integers,
    groups: int,
    width: int,
) -> None:
    """For each configuration of the parents' states, sum the products of a constant, the parents'
    numbers and the child's. The rows at the child's spike are left out."""
    products, group_of, weights = scratch.products, scratch.group_of, embedding.weights
    numbers, inputs, count = embedding.numbers[RAW], scratch.inputs, 0
    products[: groups * width * width] = 0.0
    group_of[:] = 0
    for parent in parents:
        codes, size = data.codes[parent], data.sizes[parent]
        if size > 1:
            for row in range(len(codes)):
                group_of[row] = group_of[row] * size + codes[row]
        if embedding.number_of[parent] != NO_NUMBER:
            scratch.columns[count], count = embedding.number_of[parent], count + 1
    scratch.columns[count], inputs[0] = embedding.number_of[child], 1.0
    codes, numbered = data.codes[child], data.sizes[child] - 1
    for row in range(len(codes)):
        if codes[row] == numbered:
            start = group_of[row] * width * width
            products[np.uint64(start)] += weights[row]
            for first in range(1, width):
                inputs[first] = numbers[np.uint64(scratch.columns[first - 1]), row]
                weighted = weights[row] * inputs[first]
                for second in range(first + 1):
                    products[np.uint64(start + first * width + second)] += weighted * inputs[second]
    share = embedding.number_rows[embedding.number_of[child]] / embedding.rows
    by_row = 1 + share * (width + 2) ** 2 / 4
    scratch.work[0] += int(len(codes) * by_row) + groups * (30 + width**2) * width


@inner
def _group_squares(scratch: Scratch, group: int, width: int) -> float:
    """The residual sum of squares of the last column, from `_add_products`."""
    for place in range(width):
        scratch.columns[place] = place
    scratch.factors.lengths[LOCAL] = 0
    products, columns = scratch.products[group * width * width :], scratch.columns[:width]
    factor, last = as_int64(LOCAL), as_int64(1)
    return math.exp(log_residual(scratch.factors, factor, products, width, columns, last))


@inner
def additive_fit(
    embedding: Embedding, scratch: Scratch, scale: int, child: int, parents: Integers
) -> float:
    """The log-likelihood of the child's number as a linear function of the parents' columns."""
    number, row_set = embedding.number_of[child], embedding.row_set[child]
    if scratch.row_sets[scale] != row_set:
        scratch.row_sets[scale], scratch.factors.lengths[scale] = row_set, 0
    count = _list_columns(embedding, parents, True, scratch.columns)
    scratch.columns[count] = embedding.first_column[child] + embedding.indicators[child]
    products, columns = embedding.products[row_set, scale], scratch.columns[: count + 1]
    log_variance = log_residual(
        scratch.factors, scale, products, embedding.columns, columns, as_int64(1)
    )
    scratch.work[0] += 80 + len(columns) ** 2
    alone, half_rows = embedding.log_likelihoods[scale, number], embedding.number_rows[number] / 2
    scratch.max_fits[scale] = embedding.max_fits[number]
    if log_variance < math.log(NEARLY_EXACT):
        # Large terms that cancel lower the limit, which is then the same whichever of the
        # relation's variables is the child.
        effects = sum_of_effects(
            scratch.factors, scale, products, embedding.columns, scratch.inputs
        )
        limit = min(embedding.max_fits[number], alone - half_rows * math.log(2 * MIN_RESIDUAL))
        scratch.max_fits[scale] = limit - half_rows * math.log((1 + effects) / 2)
    return float(min(alone - half_rows * log_variance, scratch.max_fits[scale]))


@inner
def grouped_fit(
    embedding: Embedding,
    data: Data,
    scratch: Scratch,
    child: int,
    parents: Integers,
    groups: int,
    coefficients: int,
) -> tuple[float, float, int]:
    """The log-likelihood with a regression for each configuration of the parents' states: with one
    variance, and with a variance for each. Also how many configurations have rows.

    It follows the family's `additive_fit`, whose limit it shares.
    """
    number, width = embedding.number_of[child], coefficients + 1
    _add_products(embedding, data, scratch, child, parents, groups, width)
    all_squares, all_freedom, seen = 0.0, 0.0, 0
    for group in range(groups):
        rows = scratch.products[group * width * width]
        scratch.squares[group] = _group_squares(scratch, group, width) if rows else 0.0
        all_squares += scratch.squares[group]
        all_freedom += max(rows - coefficients, 0.0)
        seen += rows > 0
    # At this variance, a group whose values all tie gains about what that tie is unlikely.
    least = max(embedding.tied_shares[number] ** 2, MIN_RESIDUAL)
    pooled, fit = all_squares / all_freedom, embedding.log_likelihoods[RAW, number]
    for group in range(groups):
        rows, squares = scratch.products[group * width * width], scratch.squares[group]
        freedom = max(rows - coefficients, 0.0)
        variance = max((squares + POOLED_ROWS * pooled) / (freedom + POOLED_ROWS), least)
        fit -= (rows * (math.log(variance) - 1) + squares / variance) / 2
    rows, max_fit = embedding.number_rows[number], scratch.max_fits[RAW]
    common = embedding.log_likelihoods[RAW, number] - rows / 2 * math.log(all_squares / rows)
    return min(common, max_fit), min(fit, max_fit), seen
