"""What an operator may do, and the state that it acts on."""

import math
from typing import Any

import attrs

from edakit.arrays import Floats, Integers
from edakit.population import Population
from edakit.storage import stored


@stored("eda", version_1="edakit.algorithms.eda:Search")
@attrs.define
class Search:
    """An EDA's state in one run, as an operator's `adapt` sees and changes it."""

    model: Any
    distribution: Any
    prior: Floats
    population: Population | None = None
    selected: Population | None = None
    known: Population | None = None
    convergence: float = math.nan
    spreads: int = 0
    finished: bool = False
    memory: dict[str, Any] = attrs.Factory(dict)

    def marginals(self) -> Floats:
        probabilities: Floats = self.model.marginals(self.distribution)
        return probabilities

    def blend(self, variables: Integers, targets: Floats, share: float) -> None:
        """Move these variables' probabilities by `share` towards the rows of `targets`."""
        self.distribution = self.model.blend(self.distribution, variables, targets, share)

    def spread(self, variables: Integers, targets: Floats) -> None:
        """Reset these variables, and drop the survivors, who would pull the search back."""
        self.blend(variables, targets, 1.0)
        self.population = None
        self.spreads += 1
