"""CMA-ES as published. The numbers are those of the equations in Hansen's tutorial of 2016."""

import math
from functools import lru_cache
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.checks import number
from edakit.context import Context
from edakit.models.numeric.cma import ranked_draws, sample_with_draws
from edakit.models.numeric.normal import (
    EVEN_DEVIATION,
    MIN_EIGENVALUE,
    Gaussian,
    Normal,
    check_correlated,
)
from edakit.population import Population, Proposal
from edakit.spaces import BoxSpace
from edakit.storage import stored


@stored("standard-cma")
@attrs.define(kw_only=True)
class Strategy(Normal):
    """The step size is a factor of all deviations.

    `root` is the symmetric root of the covariance, with each column divided by its scale.
    """

    covariance: Floats  # C
    scales: Floats  # the roots of C's diagonal, when `root` was made
    step_size_path: Floats  # p_sigma
    covariance_path: Floats  # p_c
    updates: int = 0

    def draws(self, steps: Floats) -> Floats:
        assert self.root is not None
        return np.asarray(np.linalg.solve(self.root.T, (steps / self.deviations).T).T)

    def decompose(self) -> None:
        """C's own size is arbitrary. It is kept at 1, so that a long run cannot underflow."""
        eigenvalues, axes = np.linalg.eigh(self.covariance)
        size = eigenvalues[-1]
        root = (axes * np.sqrt(np.maximum(eigenvalues / size, MIN_EIGENVALUE))) @ axes.T
        self.covariance, self.covariance_path = root @ root, self.covariance_path / math.sqrt(size)
        scales = np.sqrt(self.covariance.diagonal())
        self.deviations = self.deviations * math.sqrt(size) * scales / self.scales
        self.root, self.scales = root / scales, scales


class Parameters(NamedTuple):
    weights: Floats  # the positive ones
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float
    rank_mu_weights: Floats  # c_mu w_i


@lru_cache(64)
def _parameters(n: int, population: int, active: bool) -> Parameters:
    raw = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1))  # 49
    positive, negative = raw[: population // 2], raw[population // 2 :]
    positive, negative = positive / positive.sum(), negative / -negative.sum()
    mu_eff, negative_mu_eff = 1 / (positive @ positive), 1 / (negative @ negative)
    c_sigma = (mu_eff + 2) / (n + mu_eff + 5)  # 55
    d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)  # 56
    c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)  # 57
    c_mu = min(1 - c_1, 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))  # 58
    limits = c_mu + c_1, c_mu * (1 + 2 * negative_mu_eff / (mu_eff + 2)), (1 - c_1 - c_mu) / n
    weights = np.concatenate([c_mu * positive, (min(limits) if active else 0) * negative])  # 50-53
    return Parameters(positive, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu, weights)


@attrs.frozen
class StandardCMA(Gaussian):
    """The Gaussian model of CMA-ES as published, for up to 5,000 variables. `CMA` learns faster.

    Args:
        deviation: The first standard deviation, as a share of each variable's range.
        active: Whether the worse half of a generation has negative weights, or none.
    """

    deviation: float = attrs.field(default=0.2, validator=number(0, EVEN_DEVIATION, above=True))
    active: bool = attrs.field(default=True, validator=attrs.validators.instance_of(bool))
    former_defaults: ClassVar = {
        2: "A run of cma_es() or cat_cma() from that release resumes with accelerated=True"
    }

    def start(self, space: BoxSpace, prior: Solutions | None) -> Strategy:
        check_correlated(self, space)
        first, n = super().start(space, prior), len(space)
        normal = Strategy(
            first.cube,
            first.mean,
            self.deviation * space.spread,
            np.eye(n),
            covariance=np.eye(n),
            scales=np.ones(n),
            step_size_path=np.zeros(n),
            covariance_path=np.zeros(n),
        )
        normal.keep_margin()
        return normal

    def sample(self, normal: Strategy, count: int, rng: np.random.Generator) -> Proposal:
        return sample_with_draws(normal, normal.updates, count, rng)

    def update_from_generation(
        self, normal: Strategy, ranked: Population, selected: Population, context: Context
    ) -> Strategy:
        if len(ranked) < 2:
            return normal
        n = len(normal.mean)
        weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu, rank_mu = _parameters(
            n, len(ranked), self.active
        )
        mu, chi = len(weights), math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        z = ranked_draws(normal, ranked, selected, is_stale=ranked.memo[0, -1] != normal.updates)
        assert normal.root is not None
        y = z @ normal.root * normal.scales
        normal.updates += 1
        z_w = weights @ z[:mu]
        normal.mean = normal.mean + normal.steps(z_w)  # 42

        normal.step_size_path *= 1 - c_sigma
        normal.step_size_path += math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * z_w  # 43
        length = float(np.linalg.norm(normal.step_size_path)) / chi
        normal.deviations = normal.deviations * math.exp(c_sigma / d_sigma * (length - 1))  # 44

        path, decay = (1 - c_c) * normal.covariance_path, c_1 + rank_mu.sum()
        if length < (1.4 + 2 / (n + 1)) * math.sqrt(1 - (1 - c_sigma) ** (2 * normal.updates)):
            path += math.sqrt(c_c * (2 - c_c) * mu_eff) * weights @ y[:mu]  # 45, with h_sigma = 1
        else:
            decay -= c_1 * c_c * (2 - c_c)
        rank_mu = rank_mu * np.where(rank_mu < 0, n / ((z * z).sum(axis=1) + 1e-300), 1)  # 46
        normal.covariance = (1 - decay) * normal.covariance + (y.T * rank_mu) @ y  # 47
        normal.covariance += c_1 * np.outer(path, path)
        normal.covariance_path = path

        if normal.updates % max(1, int(1 / (10 * n * (c_1 + c_mu)))) == 0:  # appendix B.2
            normal.decompose()
        normal.keep_margin()
        return normal
