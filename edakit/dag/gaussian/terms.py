"""From a table of measurements and a score to the terms of a family's score."""

import math

import numpy as np

from edakit.arrays import Floats
from edakit.dag.gaussian.regression import Terms
from edakit.dag.scores.base import Score, rule_for_measurements

OWN_PARAMETERS = 2  # an intercept and a variance
MIN_FREEDOM = 0.01  # with no rows to spare, a parent costs more than any fit can gain
# Among unrelated columns the best of all pairs competes for an edge, not the best of one column's.
# With this factor on the default's cost, about one such table in 50 gets an edge.
LONE_FACTOR = 4 / 3
MAX_LOG_SURCHARGE = 30.0  # more than even an exact fit gains
MAX_TAILS_A_ROW = 0.4  # from here on, a column varies in one or two rows, which prove nothing
BLOCK = 256  # rows of the correlations that are compared at once


def score_terms(values: Floats, weights: Floats, score: Score) -> Terms:
    """A score with an edge cost means to keep chance edges out, so its cost is raised wherever
    chance correlations run higher: with few rows, and between skewed or lone columns.
    """
    rows, variables = float(weights.sum()), values.shape[1]
    rule = rule_for_measurements(score, rows, variables)
    shares = weights / rows
    standard, deviations = standardise(values, shares)
    tails = _tails(standard, shares) if rule.edge_cost else None
    standard *= np.sqrt(shares)[:, None]
    correlations = standard.T @ standard
    np.fill_diagonal(correlations, 1.0)
    cost = rule.parameter_cost + rule.edge_cost
    steps, risks = np.full(variables, cost), np.zeros(variables)
    if tails is not None:
        # A chance partial correlation is about as large as a plain one on this many rows.
        freedom = np.maximum(rows - 3 - np.arange(variables), MIN_FREEDOM)
        steps *= rows / freedom
        risks = _risks(correlations, tails / math.sqrt(rows), cost, freedom[0])
        risks[tails >= MAX_TAILS_A_ROW * rows] = math.exp(MAX_LOG_SURCHARGE / 2)
    varies = deviations > 0
    fits = -rows * (np.log(np.where(varies, deviations, 1)) + math.log(2 * math.pi * math.e) / 2)
    constants = np.where(varies, fits - OWN_PARAMETERS * rule.parameter_cost, 0.0)
    costs = np.append(0.0, steps.cumsum())
    return Terms(correlations, rows, constants, costs, risks, np.exp(-2 * steps / rows))


def standardise(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The columns with mean 0 and variance 1, or all 0 if constant; and their deviations.

    The rows' `shares` add up to 1.
    """
    standard = values - values[0]
    scales = np.maximum(standard.max(axis=0), -standard.min(axis=0))
    standard /= np.where(scales > 0, scales, 1)  # so that no square overflows
    standard -= shares @ standard
    deviations = np.sqrt(np.einsum("i,ij,ij->j", shares, standard, standard))
    standard /= np.where(deviations > 0, deviations, 1)
    return standard, deviations * scales


def _tails(standard: Floats, shares: Floats) -> Floats:
    """Squared skewness or excess kurtosis, whichever is more: about 0 for a normal column."""
    squares = standard * standard
    skewness = np.einsum("i,ij,ij->j", shares, squares, standard)
    kurtosis = np.einsum("i,ij,ij->j", shares, squares, squares)
    return np.asarray(np.maximum(skewness**2, kurtosis - 3))


def _risks(correlations: Floats, skews: Floats, cost: float, freedom: float) -> Floats:
    """For each column, the root of the surcharge on an edge between two columns like it.

    `skews` is the skewness of their chance correlation. By Bernstein's inequality, it is to pass
    the raised threshold as seldom as that of normal columns passes the usual one. A *lone* column
    is one that has no correlation high enough for `LONE_FACTOR` times the cost.
    """

    def risks_at(wanted: float) -> Floats:
        raised = (math.sqrt(2 * wanted) + skews * wanted / 3) ** 2 / 2
        return np.sqrt(np.expm1(np.clip(2 * (raised - cost) / freedom, 0, MAX_LOG_SURCHARGE)))

    strict, is_lone = risks_at(LONE_FACTOR * cost), np.empty(len(skews), np.bool_)
    for start in range(0, len(skews), BLOCK):
        block = slice(start, start + BLOCK)
        misfits = (1 - correlations[block] ** 2) * (1 + np.outer(strict[block], strict))
        np.fill_diagonal(misfits[:, block], 1.0)
        is_lone[block] = misfits.min(axis=1) >= math.exp(-2 * cost / freedom)
    return np.where(is_lone, strict, risks_at(cost))
