"""The preset for mixtures of numbers and labels."""

from typing import Any

from edakit.algorithms.eda import EDA
from edakit.algorithms.presets.numbers import cma_es
from edakit.models.mixed.product import Product
from edakit.models.numeric.cma import CMA
from edakit.models.numeric.standard_cma import StandardCMA


def cat_cma(deviation: float = 0.2, *, accelerated: bool = False, **settings: Any) -> EDA:
    """One run of CatCMA: CMA-ES without negative weights, beside a natural gradient on the labels.

    It takes the arguments of `cma_es`.
    """
    numbers = CMA(deviation) if accelerated else StandardCMA(deviation, active=False)
    return cma_es(**{"model": Product(numbers), **settings})
