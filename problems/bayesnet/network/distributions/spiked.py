"""A measurement with a spike, such as many zeros: a hurdle model."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.network.distributions.gaussian import LinearGaussian
from problems.bayesnet.network.distributions.softmax import Softmax


@attrs.frozen(unsafe_hash=False)
class Spiked:
    """It is exactly `value` in the first state of `hurdle`, and follows `rest` in the second."""

    value: float
    hurdle: Softmax
    rest: LinearGaussian

    def check(self, size: int, parent_sizes: Sequence[int]) -> None:
        self.hurdle.check(2, parent_sizes)
        self.rest.check(size, parent_sizes)
        if not math.isfinite(self.value):
            raise ValueError("must have its spike at a finite number")

    def chance(self, given: Floats) -> Floats:
        """The probability of the spike."""
        return self.hurdle.probabilities(given)[:, 0]

    def log_probability(self, values: Floats, given: Floats) -> Floats:
        is_other = values != self.value
        logs = self.hurdle.log_probability(is_other.astype(np.float64), given)
        logs[is_other] += self.rest.log_probability(values[is_other], given[is_other])
        return logs

    def draw(self, uniforms: Floats, given: Floats) -> Floats:
        chance, values = self.chance(given), np.full(len(given), self.value)
        others = uniforms > chance
        beyond = (uniforms - chance)[others] / (1 - chance[others])
        values[others] = self.rest.draw(beyond, given[others])
        return values

    @property
    def usual_range(self) -> tuple[float, float]:
        low, high = self.rest.usual_range
        return min(low, self.value), max(high, self.value)

    def rounded(self, values: Floats) -> Floats:
        return np.where(values == self.value, values, self.rest.rounded(values))

    def cumulative(self, cuts: Floats, given: Floats) -> Floats:
        chance = self.chance(given)[:, None]
        return chance * (cuts >= self.value) + (1 - chance) * self.rest.cumulative(cuts, given)
