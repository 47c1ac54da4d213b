"""The *outputs* that these searches model: the value, and then the constraints.

Each is counted in its own unit, the typical difference between two random solutions.
"""

import numpy as np

from edakit.arrays import Floats
from edakit.population import CONSTRAINTS, VALUE, VIOLATION, Population

MAX_CELLS = 2**22  # in a model's table
OUTLIER = 30.0  # units; a failure or a huge penalty teaches no more than such a loss


def has_room(moves: int) -> bool:
    return 2 * moves <= MAX_CELLS


def units_of(sample: Population, moves: int) -> Floats:
    """Powers of two, which lose no digits. Constraints that are too many are taken as one sum."""
    width = 1 + sample.constraints.shape[1]
    outputs = outputs_of(sample, np.ones(width if moves * width <= MAX_CELLS else 2))
    gaps = abs(np.diff(outputs[sample.is_usable], axis=0)).T
    return np.exp2(np.log2([np.median(own[own > 0]) if own.any() else 1 for own in gaps]).round())


def outputs_of(population: Population, units: Floats) -> Floats:
    """A row for each solution, which is all NaN if that is of no use."""
    table, outputs = population.outcomes, np.empty((len(population), len(units)))
    is_apart = table.shape[1] == 1 + len(units)
    outputs[:, 0] = table[:, VALUE]
    outputs[:, 1:] = table[:, CONSTRAINTS:] if is_apart else table[:, VIOLATION, None]
    outputs[~population.is_usable] = np.nan
    return outputs / units


def better_of(best: Population | None, population: Population) -> Population | None:
    """The best usable solution: `best` itself, unless the population has a better one."""
    row = int(population.fitness.argmax())
    if best is not None and population.fitness[row] <= best.fitness[0]:
        return best
    return top if (top := population[row : row + 1]).is_usable[0] else best
