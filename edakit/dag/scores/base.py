"""What a score is."""

from typing import NamedTuple, Protocol, runtime_checkable


class Rule(NamedTuple):
    """A family scores its fit less its costs, in nats.

    With no prior, the fit is the greatest log-likelihood. With one, it is the logarithm of the
    marginal likelihood under a Dirichlet prior, which only categories have.
    """

    parameter_cost: float = 0.0
    edge_cost: float = 0.0
    """A score that has one aims at the true graph. So on measurements its costs are also raised
    where chance correlations run high."""
    shared_prior: float = 0.0
    """A pseudo-count that is shared out over all cells of a family's table."""
    cell_prior: float = 0.0
    """A pseudo-count for each cell."""
    seen_cost: float = 0.0
    """A further cost for each parameter that the rows bear on. In a table, those are the cells that
    have rows, less the parent configurations that have rows."""
    is_flexible: bool = False
    """The family of models, whatever their costs. A flexible one has curves, interactions, any
    shape and spread, and uses the order of states. The other has the textbook's straight lines."""
    is_rough: bool = False
    """Whether to score a mixed table by covariances and counts alone, with only the smoothest
    curves. That is many times quicker, and finds much the same edges, but not their directions."""

    def for_kernels(self) -> "Rule":
        """A cost that is an integer would make them compile again."""
        *costs, is_flexible, is_rough = self
        return Rule._make([*map(float, costs), bool(is_flexible), bool(is_rough)])


@runtime_checkable
class Score(Protocol):
    """A name, and a rule for each size of table."""

    @property
    def name(self) -> str: ...

    def rule(self, rows: float, variables: int, /) -> Rule:
        """The score on a table of this size."""


def is_flexible(score: Score) -> bool:
    """Whether the score is for flexible models, as its `Rule` says."""
    return score.rule(1000, 10).is_flexible  # any size will do at which a rule is defined


def rule_for_measurements(score: Score, rows: float, variables: int) -> Rule:
    rule = score.rule(rows, variables)
    if rule.shared_prior or rule.cell_prior:
        raise ValueError(
            f"the score {score.name} is for categories only: choose another, or bin the "
            "measurements with bins="
        )
    return rule
