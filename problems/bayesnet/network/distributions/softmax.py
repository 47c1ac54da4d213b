"""A category given numbers, or given more parents than a table could bear."""

from collections.abc import Sequence

import attrs
import numpy as np

from edakit.arrays import Floats
from edakit.dag import draw_states
from problems.bayesnet.network.distributions.terms import Sum


@attrs.frozen(unsafe_hash=False)
class Softmax:
    """The log odds of the states are the outputs of a sum."""

    log_odds: Sum

    def check(self, size: int, parent_sizes: Sequence[int]) -> None:
        if not size:
            raise ValueError("must be that of a measurement")
        self.log_odds.check(size, parent_sizes)

    def probabilities(self, given: Floats) -> Floats:
        return np.exp(log_softmax(self.log_odds.at(given)))

    def log_probability(self, values: Floats, given: Floats) -> Floats:
        return log_softmax(self.log_odds.at(given))[np.arange(len(values)), values.astype(np.int64)]

    def draw(self, uniforms: Floats, given: Floats) -> Floats:
        states = draw_states(self.probabilities(given), np.arange(len(given)), uniforms)
        return states.astype(np.float64)


def log_softmax(log_odds: Floats) -> Floats:
    by_state = np.array(log_odds.T, order="C")  # NumPy is slow to reduce along short rows
    by_state -= by_state.max(axis=0)
    by_state -= np.log(np.exp(by_state).sum(axis=0))
    return by_state.T
