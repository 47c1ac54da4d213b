"""Splitting each column into the part that is counted and the part that is regressed."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats
from edakit.dag.gaussian import standardise

MIN_SPIKE_SHARE = 0.1  # of the rows
MIN_SPIKE_RATIO = 3  # to the next commonest value; rounding alone makes no such peak

RAW, WARPED = range(2)  # the scales of a number


class Warp(Protocol):
    """An increasing transform of a measurement."""

    def forward(self, values: Floats, /) -> Floats: ...

    def log_slope(self, values: Floats, /) -> Floats: ...


FitWarp: TypeAlias = Callable[[Floats, Floats], Warp]
"""From a column and its rows' weights, to the warp that brings it nearest to normal."""


class Number(NamedTuple):
    """A measurement on two scales, as it was given and as it is warped."""

    standard: Floats  # scales x rows, with mean 0 and variance 1; 0 at a spike
    log_likelihoods: Floats  # by scale, with no parents
    rows: float  # those that are not at a spike
    tied_share: float  # of those rows, the share that the commonest value has
    max_fit: float
    """Parents can tell no more than which value each row has. A density knows no such limit, and
    would reward an exact fit to a few tied values without end."""


class Parts(NamedTuple):
    """A category has states, and a plain measurement has one state and a number.

    A measurement with a spike has both: state 0 at the spike, and state 1 with a number elsewhere.
    """

    codes: NDArray[np.uint16]
    size: int
    number: Number | None

    @property
    def has_spike(self) -> bool:
        return self.size > 1 and self.number is not None


def category_parts(codes: NDArray[Any], size: int, weights: Floats) -> Parts:
    """The states are renumbered, commonest first."""
    ranks = np.argsort(np.argsort(-np.bincount(codes, weights, size), kind="stable"))
    return Parts(ranks.astype(np.uint16)[codes], size, None)


def measurement_parts(
    values: Floats,
    weights: Floats,
    fit_warp: FitWarp | None,
    *,
    is_rank: bool = False,
    may_spike: bool = False,
) -> Parts:
    """A rank has no scale of its own, so it is only ever used warped."""
    _, level_of = np.unique(values, return_inverse=True)
    totals = np.bincount(level_of, weights)
    if len(totals) <= 2:
        return category_parts(level_of, len(totals), weights)
    second, first = np.sort(totals)[-2:]
    least_spike = max(MIN_SPIKE_SHARE * totals.sum(), MIN_SPIKE_RATIO * second)
    has_spike = may_spike and bool(first >= least_spike)
    kept = level_of != (totals.argmax() if has_spike else -1)
    values, weights = values[kept], weights[kept]
    rows = float(weights.sum())
    scales, log_slopes = np.column_stack([values, values]), np.zeros(2)
    if fit_warp:
        warp = fit_warp(values, weights)
        scales[:, WARPED] = warp.forward(values)
        if is_rank:
            scales[:, RAW] = scales[:, WARPED]
        else:
            log_slopes[WARPED] = weights @ warp.log_slope(values)
    scales, deviations = standardise(scales, weights / rows)
    standard = np.zeros((2, len(kept)))
    standard[:, kept] = scales.T
    fits = log_slopes - rows * (np.log(deviations) + math.log(2 * math.pi * math.e) / 2)
    shares = np.delete(totals, totals.argmax() if has_spike else []) / rows
    max_fit = fits.max() - rows * (shares @ np.log(shares))
    number = Number(standard, fits, rows, float(shares.max()), float(max_fit))
    return Parts((kept & has_spike).astype(np.uint16), 1 + int(has_spike), number)
