"""Residual variances, from Cholesky factors that keep what the last family had in common."""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import inner

MIN_RESIDUAL = 1e-8  # of a column's mean square; with less, the earlier columns determine it
TINY = 1e-300


class Factors(NamedTuple):
    """Several factors. Each belongs to one matrix, or is forgotten before it serves another."""

    lengths: Integers
    columns: Integers  # factors x places
    lower: Floats  # factors x places x places
    inverses: Floats  # of the diagonal; 0 for a column that earlier ones determine
    log_residuals: Floats  # of each column's variance given the earlier ones


def new_factors(count: int, places: int) -> Factors:
    return Factors(
        lengths=np.zeros(count, np.int64),
        columns=np.empty((count, places), np.int64),
        lower=np.empty((count, places, places)),
        inverses=np.empty((count, places)),
        log_residuals=np.empty((count, places)),
    )


@inner
def log_residual(
    factors: Factors,
    factor: int,
    products: Floats,
    stride: int,
    columns: Integers,
    last: int,
) -> float:
    """The log determinant of the `last` few columns' covariance, given the others.

    `products` is a flat matrix, of which the lower triangle is read.
    """
    known, lower = factors.columns[factor], factors.lower[factor]
    inverses, logs = factors.inverses[factor], factors.log_residuals[factor]
    shared = 0
    while shared < min(factors.lengths[factor], len(columns)) and known[shared] == columns[shared]:
        shared += 1
    for place in range(shared, len(columns)):
        column, row = columns[place], lower[place]
        square = residual = products[column * stride + column]
        for earlier in range(place):
            other, above = known[earlier], lower[earlier]
            product = products[max(column, other) * stride + min(column, other)]
            for index in range(earlier):
                product -= row[index] * above[index]
            row[earlier] = product * inverses[earlier]
            residual -= row[earlier] * row[earlier]
        least = MIN_RESIDUAL * square + TINY
        known[place], logs[place] = column, math.log(max(residual, least))
        inverses[place] = 1 / math.sqrt(residual) if residual > least else 0.0
    factors.lengths[factor], total = len(columns), 0.0
    for place in range(len(columns) - last, len(columns)):
        total += logs[place]
    return total


@inner
def sum_of_effects(
    factors: Factors, factor: int, products: Floats, stride: int, coefficients: Floats
) -> float:
    """In the regression of the factor's last column, the mean squares of its terms, added up."""
    lower, last, total = factors.lower[factor], factors.lengths[factor] - 1, 0.0
    for place in range(last - 1, 0, -1):  # by back substitution; place 0 is the constant
        coefficient, column = lower[last, place], factors.columns[factor, place]
        for later in range(place + 1, last):
            coefficient -= lower[later, place] * coefficients[later]
        coefficients[place] = coefficient * factors.inverses[factor, place]
        total += coefficients[place] ** 2 * products[column * stride + column]
    return total
