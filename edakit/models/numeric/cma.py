"""The update of CMA-ES, with negative weights and diagonal acceleration.

The formulas are those of Akimoto and Hansen's dd-CMA. The step size is a factor of all deviations,
and the evolution paths are kept in the space of the standard normal draws.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.checks import number, whole
from edakit.context import Context
from edakit.models.numeric.normal import EVEN_DEVIATION, MAX_CORRELATED, RIM, Gaussian, Normal
from edakit.population import Population, Proposal
from edakit.spaces import BoxSpace
from edakit.storage import stored

FLAT_WIDENING = 1.4  # of the deviations, after a generation whose values are all equal
# These two slow the papers' updates, which finds better optima of rugged functions.
DAMPING = 1.6  # of the step size in large populations
MIN_DIAGONAL_DAMPING = 2.0  # where there are correlations too
# A generation that was sampled some updates ago repeats a part of their steps.
LAG_DAMPING = 0.6  # for each of them
LAG_BIAS = 0.1  # by which that lengthens the step size's path
STEP_SIZE, FULL, DIAGONAL = range(3)  # what each evolution path serves


def usual_population(variables: int) -> int:
    return 4 + int(3 * math.log(max(variables, 1)))


@stored("cma")
@attrs.define(kw_only=True)
class Adapting(Normal):
    paths: Floats
    path_variances: Floats
    """What each path's variance would be without selection. It grows from 0 to 1."""
    pending: Floats | None
    """The relative change to the covariance that `root` does not hold yet."""
    pending_rate: float = 0.0
    diagonal_damping: float = 1.0
    updates: int = 0


class Rates(NamedTuple):
    """Of one covariance update, the full or the diagonal one."""

    rank_one: float  # c_1
    weights: Floats  # c_mu w_i
    total: float  # c_1 + c_mu
    decay: float  # c_mu times the sum of the weights


class Constants(NamedTuple):
    weights: Floats  # the positive ones
    fading: Floats  # 1 - c, for each path
    gains: Floats  # sqrt(c (2 - c) mu_eff)
    step_size_rate: float  # c_sigma / d_sigma
    expected_length: float  # chi_n
    full: Rates
    diagonal: Rates


@lru_cache(64)
def _constants(variables: int, population: int) -> Constants:
    n = variables
    raw = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
    positive, negative = raw[: population // 2], raw[population // 2 :]
    positive, negative = positive / positive.sum(), negative / -negative.sum()
    mu_eff, negative_mu_eff = 1 / (positive @ positive), 1 / (negative @ negative)

    def rates(parameters: float) -> Rates:
        c_1 = 1 / (2 * (parameters / n + 1) * (n + 1) ** 0.75 + mu_eff / 2)
        c_mu = min(1 - c_1, c_1 * (mu_eff + 1 / mu_eff - 2 + population / (2 * population + 10)))
        stays_positive = (1 - c_1 - c_mu) / (n * c_mu)
        share = min(1 + c_1 / c_mu, 1 + 2 * negative_mu_eff / (mu_eff + 2), stays_positive)
        weights = c_mu * np.concatenate([positive, share * negative])
        return Rates(c_1, weights, c_1 + c_mu, float(weights.sum()))

    full, diagonal = rates(n * (n + 1) / 2), rates(n)
    c_sigma = (mu_eff + 2) / (n + mu_eff + 5)
    d_sigma = 1 + c_sigma + 2 * max(0, DAMPING * math.sqrt((mu_eff - 1) / (n + 1)) - 1)
    c = np.array([c_sigma, *(math.sqrt(mu_eff * each.rank_one) / 2 for each in (full, diagonal))])
    chi = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
    gains = np.sqrt(c * (2 - c) * mu_eff)
    return Constants(positive, 1 - c, gains, c_sigma / d_sigma, chi, full, diagonal)


@attrs.frozen
class CMA(Gaussian):
    """The Gaussian model of CMA-ES with diagonal acceleration, which the default search uses.

    It weighs the whole generation by rank, and ignores the selection.

    Args:
        deviation: The first standard deviation, as a share of each variable's range.
        max_correlated: With more variables than this, it learns no correlations, and its time and
            memory are linear in their number.
    """

    deviation: float = attrs.field(default=0.2, validator=number(0, EVEN_DEVIATION, above=True))
    max_correlated: int = attrs.field(default=200, validator=[whole(0), number(0, MAX_CORRELATED)])

    def start(self, space: BoxSpace, prior: Solutions | None) -> Adapting:
        first, n = super().start(space, prior), len(space)
        is_full = n <= self.max_correlated
        normal = Adapting(
            first.cube,
            first.mean,
            self.deviation * space.spread,
            np.eye(n) if is_full else None,
            paths=np.zeros((3, n)),
            path_variances=np.zeros(3),
            pending=np.zeros((n, n)) if is_full else None,
            diagonal_damping=MIN_DIAGONAL_DAMPING if is_full else 1.0,
        )
        normal.keep_margin()
        return normal

    def sample(self, normal: Adapting, count: int, rng: np.random.Generator) -> Proposal:
        return sample_with_draws(normal, normal.updates, count, rng)

    def update_from_generation(
        self, normal: Adapting, ranked: Population, selected: Population, context: Context
    ) -> Adapting:
        if len(ranked) < 2:
            return normal
        n = len(normal.mean)
        constants = _constants(n, len(ranked))
        lag = abs(normal.updates - int(ranked.memo[0, -1]))
        draws = ranked_draws(normal, ranked, selected)
        shift = constants.weights @ draws[: len(constants.weights)]
        trust = 1 / (1 + LAG_DAMPING * lag)
        normal.mean = normal.mean + trust * normal.steps(shift)
        excess = _extend_paths(normal, shift, constants) - LAG_BIAS * lag / (1 + lag)
        growth = math.exp(min(trust * constants.step_size_rate * excess, 1))
        if ranked.fitness[0] == ranked.fitness[-1]:
            growth = FLAT_WIDENING
        normal.deviations = normal.deviations * growth
        _adapt_covariance(normal, draws, constants)
        normal.keep_margin()
        normal.updates += 1
        return normal


def sample_with_draws(
    normal: Normal, updates: int, count: int, rng: np.random.Generator
) -> Proposal:
    """The memo's rows hold the draws, the solution as sampled, and the number of updates."""
    draws = rng.standard_normal((count, len(normal.mean)))
    points = normal.mean + normal.steps(draws)
    if abs(points - 0.5).max() > 0.5 + RIM:
        points = _mirrored(points)
        draws = _likely(normal.draws(points - normal.mean))
    solutions = normal.cube.from_unit(points)
    born = np.full((count, 1), updates)
    return Proposal(solutions, np.concatenate([draws, solutions, born], axis=1))


def _mirrored(points: Floats) -> Floats:
    """Points beyond the rim, reflected in it. On the surface they would make a plateau."""
    inside = points.clip(-RIM, 1 + RIM)
    return np.asarray((2 * inside - points).clip(-RIM, 1 + RIM))


def _likely(draws: Floats) -> Floats:
    """Draws that were worked out from points, cut to a length that chance could give."""
    n = draws.shape[1]
    longest = math.sqrt(n) + 2 * n / (n + 2)
    lengths = np.sqrt((draws * draws).sum(axis=1, keepdims=True))
    return np.asarray(draws * (longest / np.maximum(lengths, longest)))


def ranked_draws(
    normal: Normal, ranked: Population, selected: Population, is_stale: bool = False
) -> Floats:
    """The draws behind the solutions, best first.

    A repaired or mutated solution gets the draws that would have given it, within a likely length.
    So does a survivor or a known solution that beats the generation, in place of the worst, and
    every solution of a stale generation, which an earlier distribution gave.
    """
    n, solutions = len(normal.mean), ranked.solutions
    draws, changed = ranked.memo[:, :n], (ranked.memo[:, n:-1] != solutions) | is_stale
    if selected.fitness[0] > ranked.fitness[0]:
        solutions = np.vstack([selected.solutions[0], solutions[:-1]])
        draws, changed = np.roll(draws, 1, axis=0), np.vstack([np.ones(n, bool), changed[:-1]])
    if changed.any():
        rows = changed.any(axis=1)
        actual = normal.cube.to_unit(solutions[rows]) - normal.mean
        steps = np.where(changed[rows], actual, normal.steps(draws[rows]))
        draws[rows] = _likely(normal.draws(steps))
    return np.asarray(draws)


def _extend_paths(normal: Adapting, shift: Floats, constants: Constants) -> float:
    """Returns by how much the step size's path is longer than a random one, relatively."""
    fading, n = constants.fading, len(shift)
    paths = fading[:, None] * normal.paths + constants.gains[:, None] * shift
    variances = 1 - fading * fading * (1 - normal.path_variances)
    square, variance = float(paths[STEP_SIZE] @ paths[STEP_SIZE]), float(variances[STEP_SIZE])
    # While the step size races up, the covariance must not stretch as well (h_sigma).
    kept = 3 if square < (2 + 4 / (n + 1)) * n * variance else 1
    normal.paths[:kept], normal.path_variances[:kept] = paths[:kept], variances[:kept]
    return math.sqrt(square) / constants.expected_length - math.sqrt(variance)


def _adapt_covariance(normal: Adapting, draws: Floats, constants: Constants) -> None:
    n, squares = draws.shape[1], draws * draws
    # Draws of negative weight count as if of the usual length, so no variance can turn negative.
    scales = n / (squares.sum(axis=1) + 1e-300)
    scales[: len(constants.weights)] = 1

    rates, path = constants.diagonal, normal.paths[DIAGONAL]
    change = (rates.weights * scales) @ squares + rates.rank_one * path * path
    change -= rates.decay + rates.rank_one * normal.path_variances[DIAGONAL]
    normal.deviations *= np.exp(change / (2 * normal.diagonal_damping))
    if normal.pending is None:
        return

    rates, path = constants.full, normal.paths[FULL]
    normal.pending += (draws.T * (rates.weights * scales)) @ draws
    normal.pending += rates.rank_one * path * path[:, None]
    normal.pending.flat[:: n + 1] -= rates.decay + rates.rank_one * normal.path_variances[FULL]
    normal.pending_rate += rates.total
    # The decomposition is the costly step, so it waits for as much change as is safe.
    if (normal.pending_rate + rates.total) * n > 1:
        assert normal.root is not None
        factor = normal.root * normal.deviations
        normal.pending.flat[:: n + 1] += 1
        eigenvalues = normal.set_covariance(factor.T @ normal.pending @ factor)
        axis_ratio = math.sqrt(eigenvalues[-1] / eigenvalues[0])
        normal.diagonal_damping = MIN_DIAGONAL_DAMPING * max(1, axis_ratio - 1)
        normal.pending, normal.pending_rate = np.zeros((n, n)), 0.0
