"""The Bayesian information criterion: the log-likelihood, less ln(rows) / 2 a parameter."""

import math
from typing import ClassVar

import attrs

from edakit.checks import number
from edakit.dag.scores.base import Rule


@attrs.frozen
class BIC:
    """The log-likelihood, less `penalty` times ln(rows) / 2 for each parameter."""

    name: ClassVar[str] = "bic"
    penalty: float = attrs.field(default=1.0, validator=number(0, 1e9, above=True))
    flexible: bool = attrs.field(default=False, kw_only=True)

    def rule(self, rows: float, variables: int) -> Rule:
        return Rule(parameter_cost=self.penalty * math.log(rows) / 2, is_flexible=self.flexible)
