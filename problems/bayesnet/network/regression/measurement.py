"""Fitting a measurement: its scale, its mean, its spread, its shape and its bounds."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats
from edakit.dag import KNOT_COST, Warp, standardise
from problems.bayesnet.network.distributions import Measurement
from problems.bayesnet.network.distributions.measurement import warped
from problems.bayesnet.network.regression.design import Design, sample_of
from problems.bayesnet.network.regression.profile import (
    MIN_SHARED_ROWS,
    Profile,
    warp_of,
)
from problems.bayesnet.network.regression.selection import (
    FLAT,
    ROUNDS,
    Regression,
    Slopes,
)

SEARCHED_ROWS = 2000  # for each round; the chosen terms are fitted to all rows
WARP_COST = 0.01  # in nats a row; on its own scale a mean reads best, and is unbiased
MIN_SD = 1e-6  # of the column's own, so that an exact relation has a finite density
MIN_SD_IN_STEPS = 1 / 12  # of the grid: an exact relation survives rounding in a sample
MIN_SPILT_SHARE = 0.001  # of the rows; less may be the misfit of a tail
MAX_NORMAL_SCORE = 37.0  # the normal tail underflows beyond it


def fit_measurement(
    values: Floats,
    profile: Profile,
    given: Floats,
    parents: Sequence[Profile],
    weights: Floats,
    rounds: int = ROUNDS,
) -> Measurement:
    """With no gate: the values hold no special one.

    Curves and products are sought in so many rounds, if the profile is flexible.
    """
    if not len(values):  # these rows had only special values, so the column's others stand in
        values, weights, parents = profile.rest.levels, profile.rest.counts, []
        given = np.empty((len(values), 0))
    rows = sample_of(len(values), rounds * SEARCHED_ROWS if profile.is_flexible else len(values))
    design, fits = Design(given[rows], parents), []
    for warp in dict.fromkeys([Warp(), profile.warp]):
        fit = _Fit(profile, warp, design, values[rows], weights[rows])
        if profile.is_flexible and rounds > 1:  # with one round, lines decide on the scale
            fit.improve(1)
        else:
            fit.fit_shape()
        fits.append(fit)
        if fit.is_exact or (design.lines and fit.is_plain):
            break
    best = fits[0] if len(fits) == 1 else max(fits, key=_Fit.worth)
    if profile.is_flexible and rounds == 1:
        best.improve(1)
    elif best.mean.has_grown or best.spread.has_grown:
        best.improve(rounds // 2)
        best.improve(1)
    if len(design.given) < len(given):
        best.take(Design(given, parents), values, weights)
        best.improve(0)
    return best.measurement()


def exact_sum(
    values: Floats, profile: Profile, given: Floats, parents: Sequence[Profile], weights: Floats
) -> Measurement | None:
    """If the values are a sum of their parents' lines, even where they are at their spike."""
    plain = attrs.evolve(profile, is_flexible=False)
    fit = _Fit(plain, Warp(), Design(given, parents), values, weights)
    return fit.measurement() if fit.is_exact and np.ptp(values) else None


class _Fit:
    """The mean, log spread and shape of the standardised scores on one scale."""

    def __init__(
        self, profile: Profile, warp: Warp, design: Design, values: Floats, weights: Floats
    ) -> None:
        self.profile, self.warp, self.shape = profile, warp, Warp()
        scores = warped(warp, values)
        standard, (deviation,) = standardise(scores[:, None], weights / weights.sum())
        self.centre, self.unit = scores[0] - standard[0, 0] * deviation, float(deviation) or 1.0
        step = profile.grid[0] if warp.is_identity else 0
        self.min_sd, self.sd = max(MIN_SD, MIN_SD_IN_STEPS * step / self.unit), 1.0
        self.mean, self.spread = Regression(design), Regression(design)
        self.spread.keep((), FLAT)
        for block in [(), *design.lines]:
            is_shrunk = profile.is_flexible and design.is_sparse(block)
            self.mean.keep(block, 1.0 if is_shrunk else FLAT, is_shrunk)
        self._take(values, weights)
        self._fit_mean(0)

    def take(self, design: Design, values: Floats, weights: Floats) -> None:
        self.mean.move_to(design)
        self.spread.move_to(design)
        self._take(values, weights)

    def _take(self, values: Floats, weights: Floats) -> None:
        self.values, self.weights = values, weights
        # On its own scale a value counts as it is, which gives least squares' very line.
        points = values[None] if self.warp.is_identity else self.profile.unrounded(values)
        self.points = self._standard(points)

    def _standard(self, values: Floats) -> Floats:
        return np.asarray((warped(self.warp, values) - self.centre) / self.unit)

    @property
    def is_exact(self) -> bool:
        return self.sd <= self.min_sd

    @property
    def is_plain(self) -> bool:
        return self.shape.is_identity and not (self.mean.has_grown or self.spread.has_grown)

    def improve(self, rounds: int) -> None:
        """The mean, the spread and the shape in turn, with so many rounds of new blocks."""
        self._fit_mean(0 if self.is_exact else rounds)
        if self.profile.is_flexible and not self.is_exact:
            self._fit_spread(rounds)
        self.fit_shape()

    def fit_shape(self) -> None:
        if self.profile.is_flexible and not self.is_exact:
            points = self.points
            if self.warp.is_identity:
                steps = self.values + np.array([[-0.5], [0.5]]) * self.profile.grid[0]
                points = self._standard(self.profile.unrounded(self.values, steps))
            # The rows that a mean was fitted to lie nearer to it than new ones will.
            spreads = self.spreads * math.sqrt(max(1 - self.mean.freedom / self.weights.sum(), 0.1))
            self.shape = warp_of((points - self.means) / spreads, self.weights)

    def _fit_mean(self, rounds: int) -> None:
        scores, relative = self.points.mean(axis=0), np.exp(self.spread.fitted[0])
        for number in range(rounds + ROUNDS):
            sd = self.sd
            precisions = self.weights / np.maximum(sd * relative, self.min_sd) ** 2
            has_grown = _least_squares(self.mean, scores, precisions, number < rounds)
            self.means = self.mean.fitted[0]
            self._fit_sd()
            is_tuned = any(effect.is_tuned for effect in self.mean.effects.values())
            is_settled = not is_tuned or self.sd > 0.9 * sd
            if self.is_exact or (is_settled and not (has_grown and number + 1 < rounds)):
                break

    def _fit_spread(self, rounds: int) -> None:
        """By an estimating equation in log(1 + |residual|), which outliers hardly move."""
        sizes = np.sqrt(((self.points - self.means) ** 2).mean(axis=0)) + self.min_sd
        shares, logs = self.weights / self.weights.sum(), self.spread.fitted[0]
        for number in range(max(rounds, 2)):
            ratios = sizes / np.exp(logs)
            ratios /= shares @ ratios
            errors = np.log1p(ratios)
            errors = (errors - shares @ errors) / (shares @ (ratios / (1 + ratios)))
            precisions = self.weights / max(shares @ errors**2, 1e-3)
            _least_squares(self.spread, logs + errors, precisions, number < rounds)
            if not self.spread.has_grown:
                break
            logs = self.spread.fitted[0]
        self._fit_sd()

    def _fit_sd(self) -> None:
        relative = np.exp(self.spread.fitted[0])
        squares = self.weights @ (((self.points - self.means) / relative) ** 2).mean(axis=0)
        spare = self.weights.sum() - self.mean.freedom
        # With no row to spare, a perfect fit says nothing, and the column's own spread stands.
        self.sd = math.sqrt(squares / spare) if spare > 0.99 else float(self.points.any())
        self.spreads = np.maximum(self.sd * relative, self.min_sd)

    def _normals(self, values: Floats) -> Floats:
        """Where values lie in each row's distribution, as normal scores."""
        return warped(self.shape, (self._standard(values) - self.means) / self.spreads)

    def worth(self) -> float:
        """The log-likelihood of the values as they were rounded, less the cost of the freedom."""
        sliver = MIN_SD * np.ptp(self.profile.typical)  # for values that are on no grid
        ends = self.profile.cells(self.values) + np.array([[-sliver], [sliver]])
        low, high = self._normals(ends).clip(-MAX_NORMAL_SCORE, MAX_NORMAL_SCORE)
        chances = abs(np.diff(scipy.special.ndtr(np.where(low > 0, -1, 1) * [low, high]), axis=0))
        knots = len(self.warp.values) + len(self.shape.values)
        freedom = self.mean.freedom + self.spread.freedom + KNOT_COST * knots
        logs = np.log(chances[0] + 1e-300) - (0 if self.warp.is_identity else WARP_COST)
        return float(self.weights @ logs) - freedom

    def _bounds(self) -> tuple[float, float]:
        """The sign stays. An end of the data is a bound if the fit would often pass it."""
        rest, (step, origin) = self.profile.rest, self.profile.grid
        lowest, highest = rest.levels[[0, -1]].tolist()
        if lowest == highest:
            return lowest, highest
        floor, ceiling = -math.inf if lowest < 0 else 0.0, math.inf if highest > 0 else 0.0
        if not self.profile.is_flexible:
            return floor, ceiling
        if lowest > 0 and not self.is_exact:
            floor = origin or step or min(lowest / 2, 1e-3 * self.profile.typical[0])
        if any(part.is_curved for block in self.mean.effects if len(block) > 1 for part in block):
            # A surface can run far off at pairs of values that no row has.
            floor, ceiling = max(floor, 2 * lowest - highest), min(ceiling, 2 * highest - lowest)
        (low, _), (_, high) = self.profile.cells(np.array([lowest, highest]))
        normals = self._normals(np.array([[low], [high]])) * [[1], [-1]]
        most = max(MIN_SHARED_ROWS, MIN_SPILT_SHARE * self.weights.sum())
        spills = scipy.special.ndtr(normals) @ self.weights > most
        # So is one at which the values stop without thinning out, as the days of a month do.
        enough = max(MIN_SHARED_ROWS if self.mean.design.lines else 2, rest.counts.mean() / 2)
        spills |= (rest.counts[[0, -1]] >= enough) & (not self.is_exact)
        # An end that few rows share is rounded outwards, so that no sample copies it.
        digits = 2 - math.ceil(math.log10(highest - lowest))
        ends = np.array([math.floor(lowest * 10.0**digits), math.ceil(highest * 10.0**digits)])
        is_shared = self.profile.is_shared[[0, -1]] | (step >= 10.0**-digits)
        ends = np.where(is_shared, [lowest, highest], ends / 10.0**digits)
        if (spike := self.profile.spike) is not None:  # the rest stays on its own side
            gap = step or min(abs(lowest - spike), abs(highest - spike)) / 2
            floor = max(floor, min(spike + gap, lowest)) if spike < lowest else floor
            ceiling = min(ceiling, max(spike - gap, highest)) if spike > highest else ceiling
        ends = np.where(spills, ends.clip(floor, ceiling), [floor, ceiling])
        return float(ends[0]), float(ends[1])

    def measurement(self) -> Measurement:
        profile, design = self.profile, self.mean.design
        mean = {block: own * self.unit for block, own in self.mean.coefficients.items()}
        mean[()] = mean[()] + self.centre
        spread = self.spread.coefficients
        if self.is_exact:
            spread = {(): 0 * spread[()]}
        spread[()] = spread[()] + math.log(max(self.sd, self.min_sd) * self.unit)
        return Measurement(
            design.sum_of(mean),
            design.sum_of(spread, is_level_beyond=True),
            self.warp,
            self.shape,
            None,
            *self._bounds(),
            *profile.grid,
            data_range=profile.basis.levels[[0, -1]],
            typical=profile.typical,
            levels=() if self.is_exact else profile.levels,
        )


def _least_squares(
    regression: Regression, targets: Floats, precisions: Floats, may_grow: bool
) -> bool:
    def slopes(fitted: Floats) -> Slopes:
        first = precisions * (targets - fitted)
        return Slopes(-float(first[0] @ (targets - fitted[0])) / 2, first, precisions[None])

    return regression.step(slopes, may_grow, is_quadratic=True)
