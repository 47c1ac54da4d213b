"""The distribution that all Gaussian models learn, and what they all do with it."""

import copy
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.models.convergence import FULL_RESET
from edakit.models.drawing.intervals import draw_intervals
from edakit.spaces import BoxSpace, Mixed
from edakit.spaces.cube import Cube
from edakit.storage import stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Deviations, as shares of a variable's range.
EVEN_DEVIATION = 12**-0.5  # and the most that a model has
MIN_DEVIATION = 1e-15  # a few roundings
COLLAPSED = 1e-14

MIN_EIGENVALUE = 1e-15  # of a correlation matrix
RIM = 0.01  # around the cube; a mean out there gives the bound itself in most samples
MARGIN = 0.3  # the fewest variables of a sample, on average, that leave their bound or their cell
MAX_CORRELATED = 5000  # variables, at 200 MB a matrix


@stored("normal")
@attrs.define
class Normal:
    """A normal distribution in the unit cube. What falls outside is evaluated on the surface."""

    cube: Cube
    mean: Floats
    deviations: Floats
    root: Floats | None = None
    """The symmetric square root of the correlations; None for independent variables."""
    is_even: bool = False
    """Whether it stands for the even distribution, whose mean and deviations it has."""

    def steps(self, draws: Floats) -> Floats:
        """Standard normal draws as steps from the mean."""
        return self.deviations * (draws if self.root is None else draws @ self.root)

    def draws(self, steps: Floats) -> Floats:
        """The inverse of `steps`."""
        scaled = steps / self.deviations
        return np.asarray(scaled if self.root is None else np.linalg.solve(self.root, scaled.T).T)

    def set_covariance(self, covariance: Floats) -> Floats:
        """Returns the eigenvalues of the correlations, lowest first."""
        self.deviations = np.sqrt(np.maximum(covariance.diagonal(), MIN_DEVIATION**2))
        correlations = covariance / self.deviations / self.deviations[:, None]
        np.fill_diagonal(correlations, 1.0)
        eigenvalues, axes = np.linalg.eigh(correlations)
        eigenvalues = np.maximum(eigenvalues, MIN_EIGENVALUE)
        self.root = (axes * np.sqrt(eigenvalues)) @ axes.T
        return np.asarray(eigenvalues)

    def keep_margin(self) -> None:
        """Leave each variable a chance of leaving its bound, or its whole number."""
        reach = _reach(len(self.mean))
        least = self.cube.cells(self.mean) / (2 * reach) if self.cube.has_cells else 0.0
        self.deviations = np.minimum(
            np.maximum(self.deviations, least + MIN_DEVIATION), EVEN_DEVIATION
        )
        lowest, highest = self.cube.inner_ends
        slack = reach * self.deviations
        lowest, highest = np.maximum(lowest - slack, -RIM), np.minimum(highest + slack, 1 + RIM)
        self.mean = np.minimum(np.maximum(self.mean, lowest), highest)


@cache
def _reach(variables: int) -> float:
    """So many deviations to either side hold all but a variable's part of the margin."""
    return NormalDist().inv_cdf(1 - MARGIN / variables / 2)


@attrs.frozen(eq=False)
class FittedGaussian:
    """The mean as a solution, and each deviation as a share of its variable's range."""

    mean: Any
    deviations: Floats
    correlations: Floats | None
    """None for independent variables."""
    names: Sequence[object] = attrs.field(repr=False)
    """What `plot` calls the variables."""
    point: Floats = attrs.field(repr=False)
    """The mean, as shares of the ranges."""

    def likeliest(self) -> Any:
        """The mean, kept within the bounds and rounded where numbers are whole."""
        return copy.deepcopy(self.mean)

    def plot(self, axes: "Axes | None" = None) -> "Figure":
        """Draws each mean and spread, on `axes` or on a new figure, and returns the figure."""
        return draw_intervals(self.names, self.point, self.deviations, axes)


def check_correlated(model: object, space: BoxSpace) -> None:
    if len(space) > MAX_CORRELATED:
        raise ValueError(
            f"{type(model).__name__} takes at most {MAX_CORRELATED:,} variables, "
            f"not {len(space):,}: use IndependentGaussian or CMA"
        )


def names_of(space: BoxSpace) -> Sequence[object]:
    """The variables' names if each has one of its own, and else their positions."""
    if isinstance(space, Mixed) and len(space.names) == len(space):
        return space.paths
    return range(len(space))


class Gaussian:
    """What is left to a subclass is the update. A prior is the code of the first mean."""

    serves: ClassVar[tuple[type, ...]] = (BoxSpace,)

    def start(self, space: BoxSpace, prior: Solutions | None) -> Normal:
        cube = Cube.of_numbers(space, self)
        deviations = EVEN_DEVIATION * cube.spread
        if prior is None:
            return Normal(cube, np.full(len(cube), 0.5), deviations, is_even=True)
        [mean] = cube.to_unit(cube.check(np.asarray(prior)[None], "the prior"))
        return Normal(cube, mean, deviations)

    def convergence_level(self, normal: Normal, space: BoxSpace) -> float:
        """The mean deviation, scaled so that an even distribution has the level of fair bits."""
        varying = normal.cube.varying
        deviation = float(normal.deviations[varying].sum()) / max(1, len(varying))
        return 0.0 if deviation < COLLAPSED else FULL_RESET * min(deviation / EVEN_DEVIATION, 1)

    def reset_to_level(
        self, normal: Normal, prior: Solutions | None, level: float, rng: np.random.Generator
    ) -> Normal:
        """Independent variables around the same mean; at the full level, the start."""
        spread = self.start(normal.cube, prior)
        if level < FULL_RESET:
            spread.mean, spread.is_even = np.clip(normal.mean, 0, 1), False
            spread.deviations = np.full_like(spread.mean, EVEN_DEVIATION * level / FULL_RESET)
            spread.keep_margin()
        return spread

    def mode(self, normal: Normal, space: BoxSpace) -> Solutions:
        return normal.cube.from_unit(normal.mean).astype(space.dtype)

    def inspect(self, normal: Normal, space: BoxSpace) -> FittedGaussian:
        correlations = None if normal.root is None else normal.root.T @ normal.root
        mean = space.decode(self.mode(normal, space))
        return FittedGaussian(
            mean, normal.deviations.copy(), correlations, names_of(space), normal.mean.copy()
        )
