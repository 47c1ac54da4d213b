"""A measurement given anything: a mean, a spread and a shape, behind a gate for special values."""

import math
from collections.abc import Iterable, Sequence

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats
from edakit.dag import Warp
from problems.bayesnet.data.skips import NOT_APPLICABLE
from problems.bayesnet.network.distributions.base import as_floats
from problems.bayesnet.network.distributions.softmax import Softmax
from problems.bayesnet.network.distributions.terms import Sum

MAX_DECIMALS = 6
OUTLIER_REACH = 10  # times the range of the other rows
_EPSILON = 2.0**-53  # a uniform of exactly 0 or 1 would give an infinite value


def _as_pairs(pairs: Iterable[Iterable[float]]) -> tuple[tuple[float, ...], ...]:
    return tuple(map(as_floats, pairs))


@attrs.frozen(unsafe_hash=False)
class Gate:
    """Chooses one of some special values, or with its softmax's last option any other value."""

    values: tuple[float, ...] = attrs.field(converter=as_floats)
    """A spike, such as 0, or `NOT_APPLICABLE`, or both."""
    softmax: Softmax

    def check(self, parent_sizes: Sequence[int]) -> None:
        self.softmax.check(len(self.values) + 1, parent_sizes)
        if not 0 < len({value for value in self.values if value > -math.inf}) == len(self.values):
            raise ValueError("must have one or more distinct values in its gate")

    @staticmethod
    def options_of(specials: Sequence[float], values: Floats) -> Floats:
        """The option that each value belongs to, in a gate with these special values."""
        options = np.full(len(values), float(len(specials)))
        for option, special in enumerate(specials):
            options[values == special] = option
        return options


@attrs.frozen(unsafe_hash=False)
class Measurement:
    """Unless the gate gives a special value, it is, for a standard normal z:

        warp.inverse(mean(parents) + exp(log_spread(parents)) * shape.inverse(z))

    So both warps go forward from values to scores, as a column's warp does.
    """

    mean: Sum
    log_spread: Sum
    warp: Warp = attrs.field(factory=Warp)
    shape: Warp = attrs.field(factory=Warp)
    gate: Gate | None = None
    floor: float = -math.inf
    ceiling: float = math.inf
    """A value that is drawn beyond these is moved to them. The density ignores them."""
    step: float = 0.0
    origin: float = 0.0
    """Samples are rounded to the origin plus a whole number of steps, unless the step is 0."""
    data_range: tuple[float, ...] = attrs.field(default=(-math.inf, math.inf), converter=as_floats)
    """The lowest and the highest number that it was fitted to."""
    typical: tuple[float, ...] = attrs.field(default=(), converter=as_floats)
    """A low, a middle and a high value."""
    heaps: tuple[tuple[float, ...], ...] = attrs.field(default=(), converter=_as_pairs)
    """Pairs of a drawn number and the one to which a sample moves it, before the steps. The map is
    linear between pairs, and moves nothing beyond them. It piles numbers on common values."""

    @property
    def specials(self) -> tuple[float, ...]:
        return self.gate.values if self.gate else ()

    @property
    def can_skip(self) -> bool:
        return NOT_APPLICABLE in self.specials

    @property
    def is_linear_gaussian(self) -> bool:
        """Whether it is normal about a sum of lines, for each of its parents' states."""
        return (
            self.gate is None
            and self.warp.is_identity
            and self.shape.is_identity
            and all(term.is_straight for term in self.mean.terms)
            and not any(axis.knots for axis in self.log_spread.axes)
        )

    def check(self, size: int, parent_sizes: Sequence[int]) -> None:
        if size:
            raise ValueError("must be that of a category")
        self.mean.check(1, parent_sizes)
        self.log_spread.check(1, parent_sizes)
        if self.gate:
            self.gate.check(parent_sizes)
        if not (math.inf > self.floor <= self.ceiling > -math.inf):
            raise ValueError("must have numbers as its floor and ceiling, the floor no higher")
        if not (len(self.data_range) == 2 and self.data_range[0] <= self.data_range[1]):
            raise ValueError("must have a lowest and a highest value as the range of its data")
        if not all(map(math.isfinite, self.typical)):
            raise ValueError("must have finite numbers as its typical values")
        if not (0 <= self.step < math.inf and math.isfinite(self.origin)):
            raise ValueError("must have a finite step of 0 or more, and a finite origin")
        is_map = all(len(pair) == 2 for pair in self.heaps) and np.isfinite(self.heaps).all()
        if not (is_map and (np.diff(self.heaps, axis=0) >= 0).all()):
            raise ValueError("must have pairs of finite numbers as its heaps, which never fall")

    def moments(self, given: Floats) -> tuple[Floats, Floats]:
        """The mean and the spread of each row, on the warped scale."""
        return self.mean.at(given)[:, 0], np.exp(self.log_spread.at(given)[:, 0])

    def log_probability(self, values: Floats, given: Floats) -> Floats:
        if not self.gate:
            return self._log_density(values, given)
        options = Gate.options_of(self.specials, values)
        logs, rest = (
            self.gate.softmax.log_probability(options, given),
            options == len(self.specials),
        )
        logs[rest] += self._log_density(values[rest], given[rest])
        return logs

    def _log_density(self, values: Floats, given: Floats) -> Floats:
        means, spreads = self.moments(given)
        with np.errstate(over="ignore"):
            residuals = (self.warp.forward(values) - means) / spreads
            logs: Floats = -(self.shape.forward(residuals) ** 2 + math.log(2 * math.pi)) / 2
        for warp, points in (self.warp, values), (self.shape, residuals):
            if not warp.is_identity:
                logs += warp.log_slope(points)
        return logs - np.log(spreads)

    def draw(self, uniforms: Floats, given: Floats) -> Floats:
        """The special values take the lowest uniforms, in their order."""
        if not self.gate:
            return self.quantile(uniforms, given)
        reached = self.gate.softmax.probabilities(given)[:, :-1].cumsum(axis=1)
        options = (uniforms[:, None] > reached).sum(axis=1)
        values, rest = np.append(self.specials, np.nan)[options], options == len(self.specials)
        special = reached[rest, -1]
        values[rest] = self.quantile((uniforms[rest] - special) / (1 - special), given[rest])
        return np.asarray(values)

    def quantile(self, shares: Floats, given: Floats) -> Floats:
        """Among the values that are not special, and before rounding."""
        means, spreads = self.moments(given)
        normals = scipy.special.ndtri(shares.clip(_EPSILON, 1 - _EPSILON))
        scores = means + spreads * self.shape.inverse(normals)
        return self.warp.inverse(scores).clip(self.floor, self.ceiling)

    def rounded(self, values: Floats) -> Floats:
        """Values as the data would record them."""
        recorded = self._on_steps(_moved(values, self.heaps))
        return np.where(np.isin(values, self.specials), values, recorded)

    def _on_steps(self, values: Floats) -> Floats:
        if not self.step:
            return values
        nearest = self.origin + np.rint((values - self.origin) / self.step) * self.step
        decimals = decimals_of(np.array([self.step, self.origin]))
        return (nearest if decimals is None else nearest.round(decimals)) + 0.0  # not -0.0

    def cumulative(self, cuts: Floats, given: Floats) -> Floats:
        """Rows x cuts: the probability that the rounded value is a number up to the finite cut."""
        nearest, (means, spreads) = self._on_steps(cuts), self.moments(given)
        limits = nearest + np.where(nearest > cuts, -self.step, self.step) / 2
        limits = _moved(limits, [pair[::-1] for pair in self.heaps])
        residuals = (self.warp.forward(limits) - means[:, None]) / spreads[:, None]
        shares = scipy.special.ndtr(self.shape.forward(residuals))
        shares = np.where(cuts >= self.ceiling, 1, shares * (cuts >= self.floor))
        if not self.gate:
            return shares
        chances = self.gate.softmax.probabilities(given)
        passed = np.less_equal.outer(self.specials, cuts)
        return np.asarray(chances[:, :-1] @ passed + chances[:, -1:] * shares)

    @property
    def usual_range(self) -> tuple[float, float]:
        """Unbounded, but on a side where the data had an outlier so far out that it alone would
        decide a mean. The warp's outermost knots lie beyond the data."""
        if len(self.warp.values) < 6:
            return -math.inf, math.inf
        _, lowest, low, *_, high, highest, _ = self.warp.values
        reach, spikes = OUTLIER_REACH * (high - low), set(self.specials) - {NOT_APPLICABLE}
        return (
            min([low, *spikes]) if low - lowest > reach else -math.inf,
            max([high, *spikes]) if highest - high > reach else math.inf,
        )


def _moved(values: Floats, pairs: Sequence[Sequence[float]]) -> Floats:
    if not pairs:
        return values
    sources, targets = np.transpose(pairs)
    is_within = (sources[0] <= values) & (values <= sources[-1])
    return np.where(is_within, np.interp(values, sources, targets), values)


def decimals_of(levels: Floats) -> int | None:
    for decimals in range(MAX_DECIMALS + 1):
        if np.array_equal(levels.round(decimals), levels):
            return decimals
    return None
