"""From a table of measurements and a score to the terms of a family's score."""

import math

import numpy as np

from edakit.arrays import Floats
from edakit.dag.gaussian.regression import Terms
from edakit.dag.scores import Score

OWN_PARAMETERS = 2  # an intercept and a variance
MIN_FREEDOM = 0.01  # with no rows to spare, a parent costs more than any fit can gain
MIN_MISFIT = 1e-6  # keeps the surcharge finite for a column that is all but constant


def score_terms(values: Floats, weights: Floats, score: Score) -> Terms:
    """A score with an edge cost means to keep chance edges out. Few rows and skewed columns make
    large chance correlations likelier, so they raise its costs by just enough to make up for that.
    """
    rows, variables = float(weights.sum()), values.shape[1]
    rule = score.rule(rows, variables)
    if rule.shared_prior or rule.cell_prior:
        raise ValueError(
            f"the score {score.name} is for categories only: choose another, or bin the "
            "measurements"
        )
    shares = weights / rows
    standard, deviations = standardise(values, shares)
    cost = rule.parameter_cost + rule.edge_cost
    steps, skews = np.full(variables, cost), np.zeros(variables)
    if rule.edge_cost:
        # A chance partial correlation is as large as a plain one on this many rows.
        steps *= rows / np.maximum(rows - 3 - np.arange(variables), MIN_FREEDOM)
        skews = _skews(standard, shares, rows, cost)
    standard *= np.sqrt(shares)[:, None]
    correlations = standard.T @ standard
    np.fill_diagonal(correlations, 1.0)
    varies = deviations > 0
    fits = -rows * (np.log(np.where(varies, deviations, 1)) + math.log(2 * math.pi * math.e) / 2)
    constants = np.where(varies, fits - OWN_PARAMETERS * rule.parameter_cost, 0.0)
    costs = np.append(0.0, steps.cumsum())
    return Terms(correlations, rows, constants, costs, skews, np.exp(-2 * steps / rows))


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


def _skews(standard: Floats, shares: Floats, rows: float, cost: float) -> Floats:
    """The factors of the surcharge on an edge between two skewed or heavy-tailed columns.

    The correlation of two independent normal columns passes `usual` about once in exp(cost)
    tables. By Bernstein's inequality, that of two columns like this one passes `needed` as seldom.
    """
    squares = standard * standard
    skewness = np.einsum("i,ij,ij->j", shares, squares, standard)
    kurtosis = np.einsum("i,ij,ij->j", shares, squares, squares)
    usual = math.sqrt(-math.expm1(-2 * cost / rows))
    needed = usual + np.maximum(skewness**2, kurtosis - 3) * cost / (3 * rows)
    surcharges = (1 - usual**2) / np.maximum(1 - needed**2, MIN_MISFIT)
    return np.sqrt(np.maximum(surcharges - 1, 0))
