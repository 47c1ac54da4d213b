"""The models of orders, as `result.model` shows them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.models.drawing.probabilities import draw_heat_map
from edakit.spaces import Permutation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@attrs.frozen(eq=False)
class FittedHistogram:
    """`shares` has a column for each item, and a row for each item before it or each position."""

    space: Permutation
    shares: Floats
    follows_edges: bool
    mode: Solutions = attrs.field(repr=False)

    def likeliest(self) -> Any:
        """Of the selected orders, which are the templates, the one that the histogram favours."""
        return self.space.decode(self.mode)

    def plot(self, axes: Axes | None = None) -> Figure:
        """Draws the histogram, with the items in the likeliest order, and returns the figure."""
        items, shares = list(self.likeliest()), self.shares[:, self.mode]
        if self.follows_edges:
            titles = "Item", "Next item", "Share"
            return draw_heat_map(shares[self.mode], items, items, titles, axes)
        return draw_heat_map(shares, range(len(items)), items, ("Position", "Item", "Share"), axes)


@attrs.frozen(eq=False)
class FittedMallows:
    """An order's probability falls by `exp(-theta)` with each pair that differs from `centre`."""

    space: Permutation
    centre: Solutions
    theta: float

    def likeliest(self) -> Any:
        """The centre, in the form that the objective gets."""
        return self.space.decode(self.centre)

    @property
    def precedences(self) -> Floats:
        """The probability that the centre's i-th item comes before its j-th, in row i."""
        places = np.arange(len(self.centre))
        terms = (places + 1) / -np.expm1(-max(self.theta, 1e-6) * (places + 1))
        in_order = np.append(0.0, np.diff(terms))[abs(places - places[:, None])]
        return np.asarray(np.triu(in_order) + np.tril(1 - in_order, -1))

    def plot(self, axes: Axes | None = None) -> Figure:
        """Draws the `precedences`, on `axes` or on a new figure, and returns the figure."""
        items = list(self.likeliest())
        titles = "Item", "Other item", "Probability that the item comes first"
        return draw_heat_map(self.precedences, items, items, titles, axes)
