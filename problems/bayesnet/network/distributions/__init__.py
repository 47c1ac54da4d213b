"""The distribution of one variable given its parents, one file a kind."""

from typing import TypeAlias

from problems.bayesnet.data.skips import NOT_APPLICABLE
from problems.bayesnet.network.distributions.base import Distribution
from problems.bayesnet.network.distributions.measurement import Gate, Measurement
from problems.bayesnet.network.distributions.softmax import Softmax
from problems.bayesnet.network.distributions.table import ProbabilityTable
from problems.bayesnet.network.distributions.terms import Axis, Sum, Term
from problems.bayesnet.network.distributions.unknown import UnknownTable

__all__ = [
    "NOT_APPLICABLE",
    "Axis",
    "Category",
    "Distribution",
    "Gate",
    "Measurement",
    "ProbabilityTable",
    "Softmax",
    "Sum",
    "Term",
    "UnknownTable",
]

Category: TypeAlias = ProbabilityTable | Softmax | UnknownTable
