"""The scores that have names: the default, and the four of the textbooks."""

import math
from collections.abc import Callable
from typing import ClassVar

import attrs

from edakit.checks import number
from edakit.dag.scores.base import Rule, Score

# The default score has cheap parameters, and a cost for choosing an edge among many. BIC pays for
# every cell of a table, though most cells of a real network's tables are empty, and so it misses
# edges. It pays nothing for the choice of an edge, and so it invents others.
# These were chosen for the least structural Hamming distance on samples of the standard networks.
# The optimum is flat, so they are round numbers.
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


@attrs.frozen
class BIC:
    """The log-likelihood, less `penalty` times ln(rows) / 2 for each parameter."""

    name: ClassVar[str] = "bic"
    penalty: float = attrs.field(default=1.0, validator=number(0, 1e9, above=True))
    flexible: bool = attrs.field(default=False, kw_only=True)

    def rule(self, rows: float, variables: int) -> Rule:
        return Rule(parameter_cost=self.penalty * math.log(rows) / 2, is_flexible=self.flexible)


@attrs.frozen
class AIC:
    """The log-likelihood, less `penalty` for each parameter."""

    name: ClassVar[str] = "aic"
    penalty: float = attrs.field(default=1.0, validator=number(0, 1e9, above=True))
    flexible: bool = attrs.field(default=False, kw_only=True)

    def rule(self, rows: float, variables: int) -> Rule:
        return Rule(parameter_cost=self.penalty, is_flexible=self.flexible)


@attrs.frozen
class BDeu:
    """The marginal likelihood, with `equivalent_sample_size` prior rows spread over each table."""

    name: ClassVar[str] = "bdeu"
    equivalent_sample_size: float = attrs.field(default=1.0, validator=number(0, 1e300, above=True))

    def rule(self, rows: float, variables: int) -> Rule:
        return Rule(shared_prior=self.equivalent_sample_size)


@attrs.frozen
class K2:
    """The marginal likelihood, with a prior count of 1 in every cell."""

    name: ClassVar[str] = "k2"

    def rule(self, rows: float, variables: int) -> Rule:
        return Rule(cell_prior=1.0)


SCORES: dict[str, Callable[[float, float], Score]] = {
    "sparse": lambda penalty, equivalent_sample_size: Sparse(penalty),
    "bic": lambda penalty, equivalent_sample_size: BIC(penalty),
    "aic": lambda penalty, equivalent_sample_size: AIC(penalty),
    "bdeu": lambda penalty, equivalent_sample_size: BDeu(equivalent_sample_size),
    "k2": lambda penalty, equivalent_sample_size: K2(),
}


def as_score(
    score: str | Score, *, penalty: float = 1.0, equivalent_sample_size: float = 1.0
) -> Score:
    """The score of this name, with these settings; or the object itself."""
    if isinstance(score, str) and score in SCORES:
        made = SCORES[score](penalty, equivalent_sample_size)
        takes_penalty = made != SCORES[score](1.0, equivalent_sample_size)
    elif isinstance(score, Score) and not isinstance(score, type):
        made, takes_penalty = score, False
    else:
        raise ValueError(
            f"score must be one of {', '.join(SCORES)}, or an object with a name and a rule, "
            f"not {score!r}"
        )
    if penalty != 1 and not takes_penalty:
        raise ValueError(f"penalty does not apply to the score {made.name}")
    return made
