"""The default score: cheap parameters, and a cost for choosing an edge among many.

BIC pays for every cell of a table, though most cells of a real network's tables are empty, and so
it misses edges. It pays nothing for the choice of an edge, and so it invents others.
"""

import math
from typing import ClassVar

import attrs

from edakit.checks import number
from edakit.dag.scores.base import Rule

# Chosen for the least structural Hamming distance on samples of the standard networks. The optimum
# is flat, so they are round numbers.
PARAMETER_COST = 0.2  # with much less, parents are added until every row has its own cell
SEEN_COST = 1.5
VARIABLES_WEIGHT = 1.5  # the best of many chance edges gains more, the more variables there are
ROWS_WEIGHT = 0.25  # so that chance edges die out as the rows grow

FEW_ROWS = 75
"""A parameter costs 1 more on this many rows. A short table has few cells to see, so their cost
alone would let independent columns be joined."""


@attrs.frozen
class Sparse:
    """The log-likelihood, less `penalty` times a cost for each edge, parameter and cell seen."""

    name: ClassVar[str] = "sparse"
    penalty: float = attrs.field(default=1.0, validator=number(0, 1e9, above=True))
    flexible: bool = attrs.field(default=True, kw_only=True)

    def rule(self, rows: float, variables: int) -> Rule:
        rows = max(rows, 1)
        edge_cost = VARIABLES_WEIGHT * math.log(variables) + ROWS_WEIGHT * math.log(rows)
        return Rule(
            parameter_cost=self.penalty * (PARAMETER_COST + FEW_ROWS / rows),
            edge_cost=self.penalty * edge_cost,
            seen_cost=self.penalty * SEEN_COST,
            is_flexible=self.flexible,
        )
