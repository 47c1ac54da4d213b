"""The presets for real and whole numbers."""

from typing import Any

import attrs

from edakit.algorithms.eda import EDA
from edakit.algorithms.presets.settings import with_settings
from edakit.dag import Score
from edakit.models.numeric.cma import CMA, usual_population
from edakit.models.numeric.fitted import FullGaussian, GaussianNetwork
from edakit.models.numeric.standard_cma import StandardCMA
from edakit.operators.replacement import Elitist
from edakit.spaces import Space


def emna(**settings: Any) -> EDA:
    """The estimation of multivariate normal algorithm, at EBNA's sizes."""
    return with_settings(EDA(FullGaussian(), 3000, 1000, replacement=Elitist(1)), settings)


def egna(score: str | Score = "bic", **settings: Any) -> EDA:
    """The estimation of Gaussian network algorithm, with greedy search under the score."""
    return emna(**{"model": GaussianNetwork(score), **settings})


def cma_es(deviation: float = 0.2, *, accelerated: bool = False, **settings: Any) -> EDA:
    """One run of CMA-ES from the centre. The population is 4 + 3 ln n, unless it is given.

    Args:
        deviation: The first standard deviation, as a share of each variable's range.
        accelerated: Use `CMA`, the default search's faster model, in place of the published one.
        **settings: Any argument of `EDA`.
    """
    model = CMA(deviation) if accelerated else StandardCMA(deviation)
    kind = EDA if "population" in settings else SizedBySpace
    usual = kind(model, selected=1)
    algorithm = attrs.evolve(usual, **settings)
    if algorithm.population < 2:
        raise ValueError("population must be at least 2: CMA-ES learns from ranks")
    return algorithm


@attrs.frozen
class SizedBySpace(EDA):
    """An EDA with CMA-ES's usual population for the space."""

    def suited_to(self, space: Space, noisy: bool) -> EDA:
        return attrs.evolve(self, population=max(usual_population(space.free), self.selected))
