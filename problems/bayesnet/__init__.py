"""Bayesian networks: learn one from a table, then look at it, test it and use it.

>>> import edakit as ek
>>> network = ek.optimize(StructureLearning(example_table()), seed=1).best
>>> ("Satisfaction", "Leaves") in network.edges
True
"""

from problems.bayesnet.comparison import Comparison, compare
from problems.bayesnet.examples import example_network, example_table
from problems.bayesnet.findings import Edge
from problems.bayesnet.formats import check_output
from problems.bayesnet.k2_ga import K2GA, k2_ga
from problems.bayesnet.network import Network
from problems.bayesnet.ordering.algorithm import order_search
from problems.bayesnet.problem import StructureLearning
from problems.bayesnet.resampling import Bootstrap, bootstrap
from problems.bayesnet.table import Table
from problems.bayesnet.transpose import TransposeMutation, pbil_tm

__all__ = [
    "K2GA",
    "Bootstrap",
    "Comparison",
    "Edge",
    "Network",
    "StructureLearning",
    "Table",
    "TransposeMutation",
    "bootstrap",
    "check_output",
    "compare",
    "example_network",
    "example_table",
    "k2_ga",
    "order_search",
    "pbil_tm",
]
