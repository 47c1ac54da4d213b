"""Scores on a table of measurements, each a linear function of its parents plus normal noise.

Beside the scorer, a search may use its `Regression`, to change a family one parent at a time.
"""

from edakit.dag.gaussian.regression import (
    CHILD,
    SIZE,
    WORK,
    Regression,
    Terms,
    addition_merit,
    new_regression,
    regression_score,
    removal_merit,
    restart,
    toggle_parent,
)
from edakit.dag.gaussian.scorer import GaussianScorer
from edakit.dag.gaussian.terms import standardise

__all__ = [
    "CHILD",
    "SIZE",
    "WORK",
    "GaussianScorer",
    "Regression",
    "Terms",
    "addition_merit",
    "new_regression",
    "regression_score",
    "removal_merit",
    "restart",
    "standardise",
    "toggle_parent",
]
