"""Fitting a linear Gaussian: on which scale, and with which lines of their own."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats, Integers
from problems.bayesnet.data.warps import Warp
from problems.bayesnet.network.distributions.gaussian import Conditions, Line, LinearGaussian
from problems.bayesnet.network.distributions.predictor import (
    Design,
    Predictor,
    standardised,
    warped,
)
from problems.bayesnet.network.distributions.profile import Profile

RIDGE = 1e-10  # a row; it only settles what duplicated or constant parents leave open
MIN_SD = 1e-6  # of the column's own, so that an exact relation has a finite density
MIN_SD_IN_STEPS = 1 / 12  # of the last decimal: an exact relation survives rounding in a sample
KNOT_COST = 1.0  # in nats, about what a warp gains by following the chance in its rows
SHAPING_COST = 3.0  # parents stay as they are, which reads best, unless the odds are 20 to 1
# States get lines of their own where that pays by BIC, and by so much more that it matters.
MIN_GAIN = 0.02  # nats a row
MIN_SPARE_ROWS = 20  # for such a line, beyond its coefficients
MAX_SPLIT_STATES = 32
MAX_CONDITIONS = 3


class _Fit(NamedTuple):
    line: Line
    logs: Floats
    """The weighted log-likelihood of each of its rows, but for a constant."""
    freedom: int


def fit_gaussian(
    values: Floats,
    profile: Profile,
    given: Floats,
    parent_sizes: Sequence[int],
    weights: Floats,
    predictors: Sequence[Predictor],
) -> LinearGaussian:
    """The best by BIC of the predictors, the plainest first, each with and without the warp."""
    designs = [predictor.design(given, weights) for predictor in predictors]
    fits = []
    for warp in dict.fromkeys([Warp(), profile.warp]):
        scores, centre, spread = standardised(warped(warp, values), weights)
        log_slope = float(weights @ warp.log_slope(values) / weights.sum()) - math.log(spread)
        step = 0 if profile.decimals is None else 10.0**-profile.decimals * math.exp(log_slope)
        min_sd = max(MIN_SD, MIN_SD_IN_STEPS * step)
        for predictor, design in zip(predictors, designs, strict=True):
            regression = _Regression(design, scores, weights, given, parent_sizes, min_sd)
            rows = np.arange(len(values))
            lines, worth = regression.refined(regression.fit(rows, ()), rows)
            restored = tuple(_restored(line, design, centre, spread) for line in lines)
            bounds = _bounds(profile, warp, is_exact=all(line.sd == min_sd for line in lines))
            gaussian = LinearGaussian(
                predictor, restored, warp, *bounds, profile.decimals, profile.typical
            )
            worth += weights.sum() * log_slope - KNOT_COST * len(warp.values)
            fits.append((gaussian, worth - SHAPING_COST * (predictor is not predictors[0])))
    return max(fits, key=lambda fit: fit[1])[0]


def _bounds(profile: Profile, warp: Warp, is_exact: bool) -> tuple[float, float]:
    """A warp is known only where there is data. A straight line goes on, but keeps the sign."""
    if not warp.is_identity or profile.lowest == profile.highest:
        return profile.lowest, profile.highest
    if profile.lowest < 0:
        return -math.inf, math.inf
    is_skewed = not profile.warp.is_identity  # its lower tail would then give zeros that none had
    return profile.lowest if is_skewed and not is_exact else 0.0, math.inf


def _restored(line: Line, design: Design, centre: float, spread: float) -> Line:
    coefficients = design.restore(line.coefficients) * spread
    coefficients[0] += centre
    if not np.isfinite(coefficients).all():
        raise ValueError("two measurements differ in scale by over 1e300: change the units of one")
    return Line(coefficients, line.sd * spread, line.when)


@attrs.frozen
class _Regression:
    """Weighted least squares of standardised scores."""

    design: Design
    scores: Floats
    weights: Floats
    given: Floats
    parent_sizes: Sequence[int]
    min_sd: float

    def fit(self, rows: Integers, when: Conditions) -> _Fit:
        matrix, scores, weights = self.design.matrix[rows], self.scores[rows], self.weights[rows]
        coefficients = _least_squares(matrix, scores, weights)
        squares = (scores - matrix @ coefficients) ** 2
        freedom = self.design._replace(matrix=matrix).freedom(weights)
        spare = weights.sum() - freedom
        # With no row to spare, a perfect fit says nothing, and the column's own spread stands.
        variance = weights @ squares / spare if spare >= 1 else float(self.scores.any())
        sd = max(math.sqrt(variance), self.min_sd)
        logs = -weights * (squares / sd**2 / 2 + math.log(sd))
        return _Fit(Line(coefficients, sd, when), logs, freedom)

    def worth(self, fit: _Fit) -> float:
        return float(fit.logs.sum()) - (fit.freedom + 1) * math.log(1 + self.weights.sum()) / 2

    def refined(self, shared: _Fit, rows: Integers) -> tuple[list[Line], float]:
        """The lines for these rows, and their BIC: the shared one, or those of a split by state."""
        when = shared.line.when
        splits = [
            self.split(shared, rows, parent)
            for parent, size in enumerate(self.parent_sizes)
            if 1 < size <= MAX_SPLIT_STATES
            and parent not in dict(when)
            and len(when) < MAX_CONDITIONS
        ]
        worth, parent, parts = max(splits, key=lambda split: split[0], default=(-math.inf, 0, []))
        if not parts or worth < self.worth(shared) + MIN_GAIN * self.weights[rows].sum():
            return [shared.line], self.worth(shared)
        lines = [shared.line] if len(parts) < self.parent_sizes[parent] else []
        for fit, own_rows in parts:
            own_lines, own_worth = self.refined(fit, own_rows)
            lines += own_lines
            worth += own_worth - self.worth(fit)
        return lines, worth

    def split(
        self, shared: _Fit, rows: Integers, parent: int
    ) -> tuple[float, int, list[tuple[_Fit, Integers]]]:
        """A line for each of the parent's states that has rows enough. Others keep the shared."""
        codes, parts = self.given[rows, parent], []
        is_left = np.ones(len(rows), bool)
        for state in range(self.parent_sizes[parent]):
            own_rows = rows[codes == state]
            if self.weights[own_rows].sum() >= shared.freedom + MIN_SPARE_ROWS:
                parts.append((self.fit(own_rows, (*shared.line.when, (parent, state))), own_rows))
                is_left &= codes != state
        worth = sum(self.worth(fit) for fit, _ in parts)
        if is_left.any():
            worth += self.worth(shared._replace(logs=shared.logs[is_left]))
        return worth, parent, parts


def _least_squares(matrix: Any, scores: Floats, weights: Floats) -> Floats:
    weighted = matrix * (weights / weights.sum())[:, None]
    gram, moments = weighted.T @ matrix, weighted.T @ scores
    ridge = np.full(len(moments), RIDGE)
    ridge[0] = 0
    if isinstance(gram, np.ndarray):
        return np.asarray(np.linalg.solve(gram + np.diag(ridge), moments))
    from scipy.sparse import diags, linalg  # slow to load

    return np.asarray(linalg.spsolve((gram + diags(ridge)).tocsc(), moments))
