"""Increasing piecewise-linear maps, such as that of a column to its normal scores."""

from collections.abc import Iterable

import attrs
import numpy as np
from numpy.typing import ArrayLike

from edakit.arrays import Floats, Integers


def _as_knots(numbers: Iterable[float]) -> tuple[float, ...]:
    return tuple(map(float, numbers))


@attrs.frozen
class Warp:
    """A strictly increasing, piecewise-linear map that takes `values[i]` to `scores[i]`.

    The first and last pieces go on without end. `Warp()` is the identity. NaN stays NaN.

    >>> Warp(values=[0, 1, 101], scores=[-1, 0, 1]).forward([0.5, 51, 201])
    array([-0.5,  0.5,  2. ])
    """

    values: tuple[float, ...] = attrs.field(default=(0.0, 1.0), converter=_as_knots)
    scores: tuple[float, ...] = attrs.field(default=(0.0, 1.0), converter=_as_knots)

    def __attrs_post_init__(self) -> None:
        if len(self.values) != len(self.scores) or len(self.values) < 2:
            raise ValueError("a warp needs two or more values, and a score for each")
        knots = np.array([self.values, self.scores])
        if not (np.isfinite(knots).all() and (np.diff(knots) > 0).all()):
            raise ValueError("a warp's values and scores must be finite and strictly increasing")

    @property
    def is_identity(self) -> bool:
        return self.values == self.scores

    def forward(self, values: ArrayLike) -> Floats:
        return _mapped(values, self.values, self.scores)

    def inverse(self, scores: ArrayLike) -> Floats:
        return _mapped(scores, self.scores, self.values)

    def log_slope(self, values: ArrayLike) -> Floats:
        """What to add to the log density of the scores to get that of the values."""
        pieces, shares = locate(values, self.values)
        log_slopes = np.log(np.diff(self.scores)) - np.log(np.diff(self.values))
        return np.where(np.isnan(shares), np.nan, log_slopes[pieces])


def _mapped(points: ArrayLike, source: tuple[float, ...], target: tuple[float, ...]) -> Floats:
    return np.array(points, np.float64) if source == target else interpolate(points, source, target)


def locate(points: ArrayLike, knots: ArrayLike) -> tuple[Integers, Floats]:
    """The piece between two knots that holds each point, and how far along that piece it lies.

    The outer pieces go on without end, so a share can be below 0 or above 1.
    """
    points, knots = np.asarray(points, np.float64), np.asarray(knots)
    pieces = np.searchsorted(knots[1:-1], points, side="right")
    return pieces, (points - knots[pieces]) / np.diff(knots)[pieces]


def interpolate(points: ArrayLike, knots: ArrayLike, functions: ArrayLike) -> Floats:
    """A function at the points, from its values at the knots; or functions x points, from knots x
    functions. Each goes on along its end slopes."""
    (pieces, shares), heights = locate(points, knots), np.transpose(functions)
    return np.asarray(heights.take(pieces, -1) + shares * np.diff(heights).take(pieces, -1))
