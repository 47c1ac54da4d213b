"""Fitting a measurement: its scale, its mean, its spread, its shape and its bounds."""

import functools
import math
from collections.abc import Sequence

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats
from edakit.dag import KNOT_COST, Warp, standardise
from problems.bayesnet.network.distributions import Measurement
from problems.bayesnet.network.regression.design import Design, sample_of
from problems.bayesnet.network.regression.matching import heaps_of, matched
from problems.bayesnet.network.regression.profile import MIN_SHARED_ROWS, Profile
from problems.bayesnet.network.regression.selection import FLAT, ROUNDS, Regression, Slopes

SEARCHED_ROWS = 2000  # for the scale, and then for each round; the terms are fitted to all rows
WARP_COST = 0.01  # in nats a row; on its own scale a mean reads best, and is unbiased
MIN_SD = 1e-6  # of the column's own, so that an exact relation has a finite density
MIN_SD_IN_STEPS = 1 / 12  # of the grid: an exact relation survives rounding in a sample
MIN_SPILT_SHARE = 0.001  # of the rows; less may be the misfit of a tail
SIDES = np.array([[-1], [1]])
DRAWS_A_ROW, MIN_DRAWS, MAX_DRAWS = 4, 10_000, 100_000


def fit_measurement(
    values: Floats,
    profile: Profile,
    given: Floats,
    parents: Sequence[Profile],
    weights: Floats,
    rounds: int = ROUNDS,
) -> Measurement:
    """With no gate: the values hold no special one.

    Curves and products are sought in so many rounds, if the profile is flexible. One round is for
    filling blanks: lines then decide on the scale, and the fit has no heaps.
    """
    if not len(values):  # these rows had only special values, so the column's others stand in
        values, weights, parents = profile.rest.levels, profile.rest.counts, []
        given = np.empty((len(values), 0))

    @functools.cache
    def sample(most: int) -> tuple[Design, Floats, Floats]:
        rows = sample_of(np.zeros(len(values), np.int64), most)
        return Design(given[rows], parents), values[rows], weights[rows]

    if not profile.is_flexible:
        return _Fit(profile, Warp(), *sample(len(values))).measurement()
    few, more = (min(each * SEARCHED_ROWS, len(values)) for each in (1, rounds))
    fits = []
    for warp in dict.fromkeys([Warp(), profile.warp]):
        fits.append(fit := _Fit(profile, warp, *sample(few)))
        if rounds > 1:
            fit.improve(1)
        else:
            fit.fit_shape()
        if fit.is_exact or (fit.mean.design.lines and fit.shape.is_identity and not fit.has_grown):
            break
    best = fits[0] if len(fits) == 1 else max(fits, key=_Fit.worth)
    if rounds == 1:
        best.improve(1)
    elif few < more or best.has_grown:
        best.refit(*sample(more), rounds // 2)
    if few < len(values) or (rounds > 1 and (best.has_grown or not best.warp.is_identity)):
        best.refit(*sample(len(values)), 0)
    own = best.measurement()
    if rounds == 1 or best.is_exact or not profile.is_shared.any():
        return own
    draws = best.warp.inverse(best.draws())
    return attrs.evolve(own, heaps=heaps_of(own, profile, draws, values, weights))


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
        scores = warp.forward(values)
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

    def refit(self, design: Design, values: Floats, weights: Floats, rounds: int) -> None:
        """Go on with these rows, on a scale that is matched to the fit so far."""
        if design is not self.mean.design:
            self.mean.move_to(design)
            self.spread.move_to(design)
            self._take(values, weights)
            self._fit_sd()
        if design.lines and not (self.warp.is_identity or self.is_exact):
            # Normal scores suit only a fit whose draws are normal when all rows are taken together.
            scores = self.centre + self.unit * self.points
            self.warp = matched(self.warp, scores, self.draws(), weights)
            self._take(values, weights)
        self.improve(rounds)

    def _take(self, values: Floats, weights: Floats) -> None:
        self.values, self.weights = values, weights
        # On its own scale a value counts as it is, which gives least squares' very line.
        points = values[None] if self.warp.is_identity else self.profile.unrounded(values)
        self.points = self._standard(points)

    def _standard(self, values: Floats) -> Floats:
        return np.asarray((self.warp.forward(values) - self.centre) / self.unit)

    @property
    def is_exact(self) -> bool:
        return self.sd <= self.min_sd

    @property
    def has_grown(self) -> bool:
        return self.mean.has_grown or self.spread.has_grown

    def improve(self, rounds: int) -> None:
        """The mean, the spread and the shape in turn, with so many rounds of new blocks."""
        self._fit_mean(0 if self.is_exact else rounds)
        if not self.is_exact:
            self._fit_spread(rounds)
        self.fit_shape()

    def fit_shape(self) -> None:
        if not self.is_exact:
            points = self._standard(self.profile.unrounded(self.values))
            # The rows that a mean was fitted to lie nearer to it than new ones will.
            spreads = self.spreads * math.sqrt(max(1 - self.mean.freedom / self.weights.sum(), 0.1))
            self.shape = self.profile.warp_of((points - self.means) / spreads, self.weights)

    def _fit_mean(self, rounds: int) -> None:
        scores, relative = self.points.mean(axis=0), np.exp(self.spread.fitted[0])
        for number in range(rounds + ROUNDS):
            sd = self.sd
            precisions = self.weights / np.maximum(sd * relative, self.min_sd) ** 2
            has_grown = _least_squares(self.mean, scores, precisions, number < rounds)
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
        self.means, relative = self.mean.fitted[0], np.exp(self.spread.fitted[0])
        squares = self.weights @ (((self.points - self.means) / relative) ** 2).mean(axis=0)
        spare = self.weights.sum() - self.mean.freedom
        # With no row to spare, a perfect fit says nothing, and the column's own spread stands.
        self.sd = math.sqrt(squares / spare) if spare > 0.99 else float(self.points.any())
        self.spreads = np.maximum(self.sd * relative, self.min_sd)

    def draws(self) -> Floats:
        """Scores from the rows' distributions, which a lattice spreads more evenly than chance."""
        order = np.lexsort([self.spreads, self.means])
        reached = self.weights[order].cumsum()
        steps = np.arange(0.5, int(np.clip(DRAWS_A_ROW * reached[-1], MIN_DRAWS, MAX_DRAWS)))
        rows = order[reached.searchsorted(steps * reached[-1] / len(steps))]
        residuals = self.shape.inverse(scipy.special.ndtri(steps * scipy.constants.golden % 1))
        standard = self.means[rows] + self.spreads[rows] * residuals
        return np.asarray(self.centre + self.unit * standard)

    def _normals(self, values: Floats) -> Floats:
        """Where values lie in each row's distribution, as normal scores."""
        return self.shape.forward((self._standard(values) - self.means) / self.spreads)

    def worth(self) -> float:
        """The log-likelihood of the values as they were rounded, less the cost of the freedom."""
        sliver = MIN_SD * np.ptp(self.profile.typical)  # for values that are on no grid
        low, high = self._normals(self.values + SIDES * (self.profile.grid[0] / 2 + sliver))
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
            floor = origin or step or 10.0 ** math.floor(math.log10(lowest) - 2)
        normals = -SIDES * self._normals(rest.levels[[0, -1], None] + SIDES * step / 2)
        most = max(MIN_SHARED_ROWS, MIN_SPILT_SHARE * self.weights.sum())
        spills = scipy.special.ndtr(normals) @ self.weights > most
        # So is one at which the values stop without thinning out, as the days of a month do.
        enough = max(MIN_SHARED_ROWS if self.mean.design.lines else 2, rest.counts.mean() / 2)
        spills |= (rest.counts[[0, -1]] >= enough) & (not self.is_exact)
        if (spike := self.profile.spike) is not None:  # the rest stays on its own side
            gap = step or min(abs(lowest - spike), abs(highest - spike)) / 2
            floor = max(floor, min(spike + gap, lowest)) if spike < lowest else floor
            ceiling = min(ceiling, max(spike - gap, highest)) if spike > highest else ceiling
        ends = np.where(spills, rest.knots[[0, -1]].clip(floor, ceiling), [floor, ceiling])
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
            data_range=profile.basis.knots[[0, -1]],
            typical=profile.typical,
        )


def _least_squares(
    regression: Regression, targets: Floats, precisions: Floats, may_grow: bool
) -> bool:
    def slopes(fitted: Floats) -> Slopes:
        first = precisions * (targets - fitted)
        return Slopes(-float(first[0] @ (targets - fitted[0])) / 2, first, precisions[None])

    return regression.step(slopes, may_grow, is_quadratic=True)
