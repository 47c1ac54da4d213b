"""A network's arcs by greedy search: the structures of EBNA-BIC and BOA."""

import attrs
import numpy as np

from edakit.arrays import Integers, Solutions
from edakit.checks import whole
from edakit.dag import Score, Scorer, as_score
from edakit.dag.greedy import greedy_parents
from edakit.models.deadline import check_time


@attrs.frozen
class GreedySearch:
    """From the empty graph, adds the arc that gains the most score, until none gains.

    Args:
        score: A score of Bayesian networks, or its name, such as "bic", "k2" or "bdeu".
        max_parents: The most parents of one variable. There are never more than about the
            binary logarithm of the number of selected solutions.
    """

    score: Score = attrs.field(default=as_score("bic"), converter=as_score)
    max_parents: int | None = attrs.field(default=None, validator=whole(optional=True))

    def learn(
        self, selected: Solutions, sizes: Integers, rng: np.random.Generator
    ) -> list[list[int]]:
        # BIC never pays for as many parent configurations as there are rows.
        most = min(self.max_parents or len(sizes), len(selected).bit_length() + 1)
        return greedy_parents(Scorer(selected, sizes, self.score), most, check_time)


@attrs.frozen
class GreedyBIC:
    """`GreedySearch` under BIC, with at most `max_parents` parents for each variable."""

    max_parents: int | None = attrs.field(default=None, validator=whole(optional=True))

    def learn(
        self, selected: Solutions, sizes: Integers, rng: np.random.Generator
    ) -> list[list[int]]:
        return GreedySearch("bic", self.max_parents).learn(selected, sizes, rng)
