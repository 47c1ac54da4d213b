"""Scores on a plain array of measurements."""

import numpy as np
from numpy.typing import ArrayLike

from edakit.dag.mixed.scorer import MixedScorer
from edakit.dag.scores.base import Score


class GaussianScorer(MixedScorer):
    """Scores families and graphs on a table of measurements, in nats; higher is better.

    `values` is rows x variables. A row's weight is the number of observations that it stands for,
    and may be a fraction.

    >>> values = [[0.0, 0.1], [1.0, 0.9], [2.0, 2.2], [3.0, 2.8]]
    >>> scorer = GaussianScorer(values, score="aic")
    >>> round(scorer.family(1, [0]) - scorer.family(1, []), 2)
    7.01
    """

    def __init__(
        self, values: ArrayLike, score: str | Score = "bic", weights: ArrayLike | None = None
    ) -> None:
        values = np.asarray(values, np.float64)
        if values.ndim != 2 or values.size == 0 or not np.isfinite(values).all():
            raise ValueError("values must be rows x variables of finite numbers, and not empty")
        sizes = np.zeros(values.shape[1], np.int64)
        super().__init__(np.broadcast_to(sizes, values.shape), sizes, values, score, weights)
