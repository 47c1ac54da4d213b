"""The multidimensional knapsack problem: instances, files, the exact optimum and the default."""

from problems.knapsack.exact import Optimum
from problems.knapsack.instance import Knapsack, Packing

__all__ = ["Knapsack", "Optimum", "Packing"]
