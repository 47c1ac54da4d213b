"""Akaike's information criterion: the log-likelihood, less 1 a parameter."""

from typing import ClassVar

import attrs

from edakit.checks import number
from edakit.dag.scores.base import Rule


@attrs.frozen
class AIC:
    """The log-likelihood, less `penalty` for each parameter."""

    name: ClassVar[str] = "aic"
    penalty: float = attrs.field(default=1.0, validator=number(0, 1e9, above=True))
    flexible: bool = attrs.field(default=False, kw_only=True)

    def rule(self, rows: float, variables: int) -> Rule:
        return Rule(parameter_cost=self.penalty, is_flexible=self.flexible)
