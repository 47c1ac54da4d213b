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
# is flat: a fifth more or less of any one of them does about as well.
PARAMETER_COST = 0.25  # with less, parents are added until each row has a configuration to itself
SEEN_COST = 1.5
VARIABLES_WEIGHT = 1.5  # the best of many chance edges gains more, the more variables there are
ROWS_WEIGHT = 0.25  # so that chance edges die out as the rows grow


@attrs.frozen
class Sparse:
    name: ClassVar[str] = "sparse"
    penalty: float = attrs.field(default=1.0, validator=number(0, 1e9, above=True))

    def rule(self, rows: float, variables: int) -> Rule:
        edge_cost = VARIABLES_WEIGHT * math.log(variables) + ROWS_WEIGHT * math.log(max(rows, 1))
        return Rule(
            parameter_cost=self.penalty * PARAMETER_COST,
            edge_cost=self.penalty * edge_cost,
            seen_cost=self.penalty * SEEN_COST,
        )
