"""The scorer for measurements."""

import math

import numpy as np
from numpy.typing import ArrayLike

from edakit.arrays import Floats, Integers
from edakit.compiled import implements, inner
from edakit.dag import scorer
from edakit.dag.gaussian.regression import (
    WORK,
    Regression,
    Terms,
    extended_score,
    new_regression,
    regression_score,
    restart,
    toggle_parent,
)
from edakit.dag.gaussian.terms import score_terms
from edakit.dag.scores import Score, as_score


class GaussianScorer(scorer.FamilyScorer):
    """Scores families and graphs on a table of measurements, in nats; higher is better.

    `values` is rows x variables. A row's weight is the number of observations that it stands for,
    and may be a fraction. If the columns were transformed, `log_slopes` has each one's weighted
    sum of log derivatives, which keeps the likelihood in the original units.

    >>> values = [[0.0, 0.1], [1.0, 0.9], [2.0, 2.2], [3.0, 2.8]]
    >>> scorer = GaussianScorer(values, score="aic")
    >>> round(scorer.family(1, [0]) - scorer.family(1, []), 2)
    7.01
    """

    def __init__(
        self,
        values: ArrayLike,
        score: str | Score = "bic",
        weights: ArrayLike | None = None,
        log_slopes: ArrayLike = 0.0,
    ) -> None:
        values = np.asarray(values, np.float64)
        if values.ndim != 2 or values.size == 0 or not np.isfinite(values).all():
            raise ValueError("values must be rows x variables of finite numbers, and not empty")
        weights = np.ones(len(values)) if weights is None else np.asarray(weights, np.float64)
        is_valid = weights.shape == (len(values),) and weights.min() >= 0
        if not (is_valid and 0 < weights.sum() < math.inf):
            raise ValueError("weights must be a number a row, none negative, not all zero")
        if not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        super().__init__(values.shape[1], float(weights.sum()))
        terms = score_terms(values, weights, as_score(score))
        self.terms: Terms = terms._replace(constants=terms.constants + np.asarray(log_slopes))

    def new_workspace(self) -> Regression:
        return new_regression(self.terms, self.variables)

    @property
    def extension_work(self) -> int:
        return 500 + 20 * self.variables


@inner
def _fit(regression: Regression, child: int, parents: Integers) -> None:
    restart(regression, child)
    for parent in parents:
        toggle_parent(regression, parent)


@implements(scorer.family_score, Regression)
def family_score(workspace: Regression, child: int, parents: Integers) -> float:
    _fit(workspace, child, parents)
    return regression_score(workspace)


@implements(scorer.extension_scores, Regression)
def extension_scores(workspace: Regression, child: int, parents: Integers, scores: Floats) -> int:
    before = workspace.counters[WORK]
    _fit(workspace, child, parents)
    for variable in range(len(scores)):
        scores[variable] = extended_score(workspace, variable)
    for parent in parents:
        scores[parent] = -math.inf
    scores[child] = -math.inf
    return int(workspace.counters[WORK] - before) + len(scores) * (20 + len(parents) ** 2)


@implements(scorer.family_work, Regression)
def family_work(workspace: Regression) -> int:
    return 500 + 3 * len(workspace.variances)  # three parents
