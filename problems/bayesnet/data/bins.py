"""Intervals as states. A label such as "(1.5, 3]" holds its exact cut points."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats
from problems.sheets import number_text

_END = r"(-?inf|-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)"
_INTERVAL = re.compile(rf"([(\[]){_END}, ?{_END}([)\]])")


class Interval(NamedTuple):
    low: float
    high: float
    has_low: bool
    has_high: bool

    def holds(self, values: Floats) -> Flags:
        above = values >= self.low if self.has_low else values > self.low
        return above & (values <= self.high if self.has_high else values < self.high)


def parse_interval(label: str) -> Interval | None:
    match = _INTERVAL.fullmatch(label)
    return match and Interval(float(match[2]), float(match[3]), match[1] == "[", match[4] == "]")


def bin_labels(cuts: Sequence[float]) -> list[str]:
    """One label for each bin. The outer bins are open, so that any later value has a bin."""
    return [
        f"({number_text(low)}, {number_text(high)}{')' if high == math.inf else ']'}"
        for low, high in pairwise([-math.inf, *cuts, math.inf])
    ]


def quantile_cuts(values: Floats, weights: Floats, bins: int) -> list[float]:
    """Cuts that make the bins as even as ties allow. No bin is empty."""
    distinct, positions = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return []
    reached = np.cumsum(np.bincount(positions, weights))
    wanted = reached[-1] * np.arange(1, bins) / bins
    halfway = (reached[:-2] + reached[1:-1]) / 2
    nearest = np.unique(np.searchsorted(halfway, wanted))
    return [_short_cut(*distinct[index : index + 2].tolist()) for index in nearest]


def _short_cut(low: float, high: float) -> float:
    """A number of few digits that parts the data just as `low` does."""
    for digits in range(4, 17):
        for value in (low, low / 2 + high / 2):
            if low <= (cut := float(f"{value:.{digits}g}")) < high:
                return cut
    return float(low)
