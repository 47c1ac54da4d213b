"""What a score is."""

from typing import NamedTuple, Protocol, runtime_checkable


class Rule(NamedTuple):
    """A family scores its fit less its costs, in nats.

    With no prior, the fit is the greatest log-likelihood. With one, it is the logarithm of the
    marginal likelihood under a Dirichlet prior, which only categories have.
    """

    parameter_cost: float = 0.0
    edge_cost: float = 0.0
    """A score that has one aims at the true graph. So on measurements it also gets warped columns,
    and a higher cost where chance correlations run high. With 0, the fit is the textbook one."""
    shared_prior: float = 0.0
    """A pseudo-count that is shared out over all cells of a family's table."""
    cell_prior: float = 0.0
    """A pseudo-count for each cell."""
    seen_cost: float = 0.0
    """A further cost for each parameter that the rows bear on. In a table, those are the cells that
    have rows, less the parent configurations that have rows. A table of measurements alone has no
    use for it."""


@runtime_checkable
class Score(Protocol):
    """Only `Sparse` and its subclasses also use the order of states, and get flexible fitted
    distributions: warps, spikes and smoothing by the counts."""

    @property
    def name(self) -> str: ...

    def rule(self, rows: float, variables: int, /) -> Rule:
        """The score on a table of this size."""


def rule_for_measurements(score: Score, rows: float, variables: int) -> Rule:
    rule = score.rule(rows, variables)
    if rule.shared_prior or rule.cell_prior:
        raise ValueError(
            f"the score {score.name} is for categories only: choose another, or bin the "
            "measurements with bins="
        )
    return rule
