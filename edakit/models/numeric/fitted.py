"""Gaussians that are fitted to the selected solutions: the models of UMDA, PBIL, EMNA and EGNA."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.checks import number, whole
from edakit.dag import Score, as_score
from edakit.dag.gaussian import GaussianScorer
from edakit.dag.greedy import arcs_of, greedy_parents
from edakit.dag.scores.base import rule_for_measurements
from edakit.models.deadline import check_time
from edakit.models.drawing.graph import draw_graph
from edakit.models.numeric.normal import FittedGaussian, Gaussian, Normal, check_correlated
from edakit.spaces import BoxSpace
from edakit.storage import stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class FromSelected(Gaussian, ABC):
    """The first generation is drawn evenly."""

    def sample(self, normal: Normal, count: int, rng: np.random.Generator) -> Solutions:
        if normal.is_even:
            return normal.cube.random(count, rng)
        draws = rng.standard_normal((count, len(normal.mean)))
        return normal.cube.from_unit(normal.mean + normal.steps(draws))

    def update(self, normal: Normal, selected: Solutions, rng: np.random.Generator) -> Normal:
        fitted = self.fit(normal, normal.cube.to_unit(selected))
        fitted.keep_margin()
        return fitted

    @abstractmethod
    def fit(self, normal: Normal, points: Floats) -> Normal:
        """A new distribution, from the old one and the selected points of the unit cube."""


@attrs.frozen
class IndependentGaussian(FromSelected):
    """A normal distribution for each variable, fitted to the selected solutions.

    Args:
        learning_rate: The weight of the selected solutions. Below 1, the new mean and variance are
            those of a mixture of them and the old model.
    """

    learning_rate: float = attrs.field(default=1.0, validator=number(0, 1, above=True))

    def fit(self, normal: Normal, points: Floats) -> Normal:
        rate, shift = self.learning_rate, points.mean(axis=0) - normal.mean
        variances = (1 - rate) * (normal.deviations**2 + rate * shift**2)
        variances += rate * points.var(axis=0)
        return Normal(normal.cube, normal.mean + rate * shift, np.sqrt(variances))


@attrs.frozen
class FullGaussian(FromSelected):
    """A multivariate normal with the mean and the covariance of the selected solutions.

    It needs many selected solutions for each variable.
    """

    def start(self, space: BoxSpace, prior: Solutions | None) -> Normal:
        check_correlated(self, space)
        return super().start(space, prior)

    def fit(self, normal: Normal, points: Floats) -> Normal:
        fitted = Normal(normal.cube, points.mean(axis=0), normal.deviations)
        centred = points - fitted.mean
        covariance = centred.T @ centred / len(points)
        check_time()
        fitted.set_covariance(covariance)
        return fitted


@stored("gaussian-network")
@attrs.define(kw_only=True)
class Network(Normal):
    parents: list[list[int]]


@attrs.frozen(eq=False)
class FittedGaussianNetwork(FittedGaussian):
    parents: list[list[int]]
    """For each variable."""

    @property
    def arcs(self) -> list[tuple[int, int]]:
        """(parent, child) pairs of variable indexes."""
        return arcs_of(self.parents)

    def plot(self, axes: "Axes | None" = None) -> "Figure":
        """Draws the graph, on `axes` or on a new figure, and returns the figure."""
        return draw_graph(self.names, self.arcs, axes)


def _as_score(given: str | Score) -> Score:
    score = as_score(given)
    rule_for_measurements(score, 2, 2)  # it refuses a score that is for categories
    return score


@attrs.frozen
class GaussianNetwork(FullGaussian):
    """A Bayesian network in which each variable is linear in its parents, with normal noise.

    Args:
        score: Arcs are added greedily for as long as they raise this score.
        max_parents: The most parents that a variable may have.
    """

    score: Score = attrs.field(default=as_score("bic"), converter=_as_score)
    max_parents: int | None = attrs.field(default=None, validator=whole(optional=True))

    def fit(self, normal: Normal, points: Floats) -> Network:
        rows, variables = points.shape
        most = max(1, min(self.max_parents or variables, variables, rows // 2))
        parents = greedy_parents(GaussianScorer(points, self.score), most, check_time)
        mean = points.mean(axis=0)
        centred, slopes = points - mean, np.zeros((variables, variables))
        for child, own in enumerate(parents):
            check_time()
            slopes[own, child] = np.linalg.lstsq(centred[:, own], centred[:, child])[0]
        noises = (centred - centred @ slopes).std(axis=0)
        effects = noises[:, None] * np.linalg.inv(np.eye(variables) - slopes)
        network = Network(normal.cube, mean, noises, parents=parents)
        check_time()
        network.set_covariance(effects.T @ effects)
        return network

    def inspect(self, normal: Normal, space: BoxSpace) -> FittedGaussianNetwork:
        fitted = super().inspect(normal, space)
        parents = normal.parents if isinstance(normal, Network) else [[] for _ in normal.mean]
        return FittedGaussianNetwork(**attrs.asdict(fitted, recurse=False), parents=parents)
