"""The Model protocol, and the statistics that models share."""

from typing import Any, Protocol

import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.compiled import kernel
from edakit.spaces import Space


class Model(Protocol):
    """Settings only: what is learned is the `distribution`, which the run keeps.

    Probabilities are arrays of variables x labels. A model may add any of these:

    - `marginals(distribution)`: each variable's probabilities, for the convergence level.
    - `blend(distribution, variables, targets, share)`: the distribution with those variables
      moved by `share` towards their rows of `targets`, for operators that act on the model.
    - `inspect(distribution, space)`: what `result.model` holds, in place of the distribution.
    """

    def start(self, space: Space, prior: Floats, /) -> Any: ...

    def sample(self, distribution: Any, count: int, rng: np.random.Generator, /) -> Any: ...

    def update(
        self, distribution: Any, selected: Solutions, rng: np.random.Generator, /
    ) -> Any: ...


@kernel
def frequencies(solutions: Solutions, labels: int) -> Floats:
    """The share of the solutions that has each label, as variables x labels."""
    rows, variables = solutions.shape
    shares = np.zeros((variables, labels))
    for row in range(rows):
        for variable in range(variables):
            shares[variable, solutions[row, variable]] += 1
    for variable in range(variables):
        for label in range(labels):
            shares[variable, label] /= rows
    return shares


@kernel
def uncertainty(probabilities: Floats) -> Floats:
    """Each variable's chance of differing from its likeliest label."""
    chances = np.empty(len(probabilities))
    for variable in range(len(probabilities)):
        likeliest = 0.0
        for label in range(probabilities.shape[1]):
            likeliest = max(likeliest, probabilities[variable, label])
        chances[variable] = 1 - likeliest
    return chances


def convergence_level(probabilities: Floats, space: Space) -> float:
    """The mean uncertainty of the variables that have a choice: 0.5 for fair bits, 0 at the end."""
    return float(uncertainty(probabilities).sum()) / max(1, space.free)
