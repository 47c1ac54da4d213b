"""Bayesian networks: learn one from a table, then look at it, test it and use it.

>>> network = learn(example_table(), seed=1)
>>> ("Satisfaction", "Leaves") in network.edges
True
"""

from typing import TYPE_CHECKING, Any

from edakit.compiled import add_kernel_list
from problems.bayesnet.comparison import Comparison, compare
from problems.bayesnet.data.table import Table, TableWarning
from problems.bayesnet.effects import Contrast, Effect, effect
from problems.bayesnet.examples import example_network, example_table, write_example_clinic
from problems.bayesnet.files import check_output
from problems.bayesnet.inference.answers import AnswerWarning, Chances, Estimate, Joint
from problems.bayesnet.inference.asking import ImpossibleEvidence
from problems.bayesnet.inference.influence import Influence
from problems.bayesnet.interface import Network
from problems.bayesnet.learning.k2_ga import K2GA, k2_ga
from problems.bayesnet.learning.problem import StructureLearning
from problems.bayesnet.learning.resampling import Bootstrap, bootstrap
from problems.bayesnet.learning.shortcut import learn
from problems.bayesnet.learning.transpose import TransposeMutation, pbil_tm
from problems.bayesnet.network.findings import Edge
from problems.bayesnet.network.findings.checks import Check
from problems.bayesnet.ordering.algorithm import order_search

if TYPE_CHECKING:
    from problems.bayesnet.classifier.estimator import NetworkClassifier as NetworkClassifier

# Without NetworkClassifier, so that `import *` does not need scikit-learn.
__all__ = [
    "K2GA",
    "AnswerWarning",
    "Bootstrap",
    "Chances",
    "Check",
    "Comparison",
    "Contrast",
    "Edge",
    "Effect",
    "Estimate",
    "ImpossibleEvidence",
    "Influence",
    "Joint",
    "Network",
    "StructureLearning",
    "Table",
    "TableWarning",
    "TransposeMutation",
    "bootstrap",
    "check_output",
    "compare",
    "effect",
    "example_network",
    "example_table",
    "k2_ga",
    "learn",
    "order_search",
    "pbil_tm",
    "write_example_clinic",
]

add_kernel_list(__file__)


def __getattr__(name: str) -> Any:
    if name != "NetworkClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from problems.bayesnet.classifier.estimator import NetworkClassifier

    return NetworkClassifier
