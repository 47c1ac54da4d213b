"""Which solutions the model learns from."""

from typing import Protocol

import attrs
import numpy as np

from edakit.checks import whole
from edakit.population import Population


class Selection(Protocol):
    def select(
        self, population: Population, count: int, rng: np.random.Generator, /
    ) -> Population: ...


@attrs.frozen
class Truncation:
    """The best. With `distinct`, one solution of each fitness, so copies cannot take over."""

    distinct: bool = False

    def select(self, population: Population, count: int, rng: np.random.Generator) -> Population:
        if self.distinct:
            population = population[np.unique(population.fitness, return_index=True)[1]]
        return population.best(count)


@attrs.frozen
class Tournament:
    """Each place goes to the best of `size` solutions drawn at random."""

    size: int = attrs.field(default=2, validator=whole())

    def select(self, population: Population, count: int, rng: np.random.Generator) -> Population:
        rivals = rng.integers(len(population), size=(count, self.size))
        return population[rivals[np.arange(count), population.fitness[rivals].argmax(axis=1)]]
