"""Tsutsui's models: how often good orders have each edge, or each item at each position."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.checks import number, whole
from edakit.compiled import below, inner, kernel, shuffle, streams, uniform
from edakit.models.categorical.marginals import frequencies
from edakit.models.convergence import FULL_RESET
from edakit.models.permutation.fitted import FittedHistogram
from edakit.spaces import Permutation
from edakit.storage import stored


@stored("histogram")
class Counts(NamedTuple):
    shares: Floats  # items x items; each row sums to 1
    templates: Solutions  # the selected orders; none before the first update


@attrs.frozen
class Histogram(ABC):
    """The selected orders serve in turn as templates, of which one part is sampled anew.

    The part is as long as one of the arcs that `cuts` random cuts make of a circle. With
    `cuts=None` there is no template. Every cell of the histogram gets `bias` times the mean cell.
    """

    cuts: int | None = attrs.field(default=4, validator=whole(2, optional=True))
    bias: float = attrs.field(default=0.005, validator=number(0, 1e6, above=True))
    serves: ClassVar = (Permutation,)
    follows_edges: ClassVar[bool]

    @abstractmethod
    def count(self, orders: Solutions) -> Floats:
        """The histogram of these orders."""

    @abstractmethod
    def rows(self, orders: Solutions) -> Solutions | Integers:
        """For each item of each order, the row of the histogram that it is drawn from."""

    def start(self, space: Permutation, prior: None) -> Counts:
        items = len(space)
        return Counts(np.full((items, items), 1 / items), np.empty((0, items), space.dtype))

    def sample(self, counts: Counts, count: int, rng: np.random.Generator) -> Solutions:
        shares, templates = counts
        items = len(shares)
        if not len(templates):
            return Permutation(items).random(count, rng)
        arcs = rng.beta(1, self.cuts - 1, count) if self.cuts else np.ones(count)
        orders = templates[np.arange(count) % len(templates)]
        return self._resampled(orders, np.maximum(arcs * items, 2), shares, rng)

    def update(self, counts: Counts, selected: Solutions, rng: np.random.Generator) -> Counts:
        return Counts(self.count(selected), selected)

    def convergence_level(self, counts: Counts, space: Permutation) -> float:
        """Half the share of the edges or positions in which two selected orders differ."""
        if not len(counts.templates):
            return FULL_RESET
        alone = self.count(counts.templates[:1])
        agreement = np.vdot(counts.shares, counts.shares) / np.vdot(alone, alone)
        return FULL_RESET * max(0.0, 1 - float(agreement))

    def reset_to_level(
        self, counts: Counts, prior: None, level: float, rng: np.random.Generator
    ) -> Counts:
        """Shuffles a part of each template. Two still agree where both were left alone."""
        items, orders = len(counts.shares), counts.templates.copy()
        lengths = np.full(len(orders), items * (1 - np.sqrt(1 - level / FULL_RESET)))
        shuffled = self._resampled(orders, lengths, np.zeros_like(counts.shares), rng)
        return self.update(counts, shuffled, rng)

    def mode(self, counts: Counts, space: Permutation) -> Solutions:
        """The selected order that agrees most with the others."""
        shares, templates = counts
        if not len(templates):
            return space.numbered(0)
        likeliest: Solutions = templates[shares[self.rows(templates), templates].sum(1).argmax()]
        return likeliest

    def inspect(self, counts: Counts, space: Permutation) -> FittedHistogram:
        return FittedHistogram(space, counts.shares, self.follows_edges, self.mode(counts, space))

    def _resampled(
        self, orders: Solutions, lengths: Floats, shares: Floats, rng: np.random.Generator
    ) -> Solutions:
        items, stream = len(shares), streams(rng, 1)[0]
        counts = np.minimum(np.ceil(lengths), items).astype(np.int64)
        cells = max(items - 1, 1) if self.follows_edges else items  # no item follows itself
        _resample(orders, counts, shares, self.bias / cells, self.follows_edges, stream)
        return orders


@attrs.frozen
class EdgeHistogram(Histogram):
    """A model of tours, which counts how often each item follows each other one.

    An order is taken as a closed tour, and a stretch of it is sampled item after item.

    Args:
        cuts: Each new order copies a selected one, its template, and samples about one part in
            `cuts` anew. With None there is no template.
        bias: Every cell of the histogram gets this share of the mean cell added.
        directed: Count the two directions of an edge separately.
    """

    directed: bool = False
    follows_edges = True

    def count(self, orders: Solutions) -> Floats:
        predecessors = np.empty_like(orders)
        np.put_along_axis(predecessors, orders, self.rows(orders), axis=1)
        shares = frequencies(predecessors, orders.shape[1])
        return np.ascontiguousarray(shares.T) if self.directed else (shares + shares.T) / 2

    def rows(self, orders: Solutions) -> Solutions:
        return np.roll(orders, 1, axis=1)


@attrs.frozen
class PositionHistogram(Histogram):
    """A model of assignments, which counts how often each position holds each item.

    Args:
        cuts: Each new order copies a selected one, its template, and samples about one part in
            `cuts` anew. With None there is no template.
        bias: Every cell of the histogram gets this share of the mean cell added.
    """

    bias: float = attrs.field(default=0.0002, validator=number(0, 1e6, above=True))
    follows_edges = False

    def count(self, orders: Solutions) -> Floats:
        return frequencies(orders, orders.shape[1])

    def rows(self, orders: Solutions) -> Integers:
        return np.arange(orders.shape[1])


@kernel
def _resample(
    orders: Solutions,
    lengths: Integers,
    shares: Floats,
    bias: float,
    follows_edges: bool,
    stream: Words,
) -> None:
    items = orders.shape[1]
    positions, unplaced = np.arange(items), np.arange(items)
    for row in range(len(orders)):
        order, length = orders[row], lengths[row]
        if follows_edges:
            start = below(stream, items)
            for step in range(length):
                positions[step] = (start + step) % items
        else:
            shuffle(stream, positions)
        for step in range(length):
            unplaced[step] = order[positions[step]]
        for step in range(length):
            position = positions[step]
            weights = shares[order[position - 1] if follows_edges else position]
            chosen = step + _spin(weights, unplaced[step:length], bias, stream)
            order[position], unplaced[chosen] = unplaced[chosen], unplaced[step]


@inner
def _spin(weights: Floats, candidates: Integers, bias: float, stream: Words) -> int:
    total = 0.0
    for item in candidates:
        total += weights[item] + bias
    left = total * uniform(stream)
    for at in range(len(candidates) - 1):
        left -= weights[candidates[at]] + bias
        if left < 0:
            return at
    return len(candidates) - 1
