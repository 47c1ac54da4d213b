"""The multidimensional knapsack problem: instances, files, the exact optimum and the default."""

from problems.knapsack.exact import ExactInterrupted, Optimum
from problems.knapsack.instance import Knapsack, Packing

__all__ = ["ExactInterrupted", "Knapsack", "Optimum", "Packing"]
