"""Sums of terms: how parents enter a mean, a log spread or log odds."""

import math
from collections.abc import Sequence
from typing import Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike

from edakit.arrays import Floats, Integers
from edakit.dag import locate
from problems.bayesnet.data.skips import NOT_APPLICABLE
from problems.bayesnet.network.distributions.base import SAME_ARRAY, as_floats, frozen_array

Position: TypeAlias = tuple[Integers, Floats | None]
"""Of each row along an axis: an entry, and how far the row lies from there towards the next."""


@attrs.frozen(cache_hash=True)
class Axis:
    """An entry for each state of a parent, or for each of some knots of its number.

    A table is linear between knots, and goes on along its end slopes beyond them. The number of a
    category is the index of its state.
    """

    parent: int
    """Its place among the parents."""
    knots: tuple[float, ...] = attrs.field(default=(), converter=as_floats)
    can_skip: bool = False
    """Whether one more entry follows those of the knots, for `NOT_APPLICABLE`."""

    def length(self, parent_sizes: Sequence[int]) -> int:
        return len(self.knots) + self.can_skip if self.knots else parent_sizes[self.parent]

    def check(self, parent_sizes: Sequence[int]) -> None:
        if not 0 <= self.parent < len(parent_sizes):
            raise ValueError("must have only its parents as axes")
        if not self.knots and (self.can_skip or not parent_sizes[self.parent]):
            raise ValueError("must have knots on each axis of a measurement")
        is_rising = np.isfinite(self.knots).all() and (np.diff(self.knots) > 0).all()
        if len(self.knots) == 1 or not is_rising:
            raise ValueError("must have two or more finite, rising knots on an axis")

    def position(self, column: Floats) -> Position:
        if not self.knots:
            return column.astype(np.int64), None
        entries, shares = locate(column, self.knots)
        if self.can_skip:
            is_skipped = column == NOT_APPLICABLE
            entries[is_skipped], shares[is_skipped] = len(self.knots), 0
        return entries, shares


@attrs.frozen(unsafe_hash=False)
class Term:
    """A table with an axis for each of some parents, and a last one for the outputs."""

    axes: tuple[Axis, ...] = attrs.field(converter=tuple[Axis, ...])
    table: Floats = attrs.field(converter=frozen_array, eq=SAME_ARRAY)

    @property
    def is_straight(self) -> bool:
        """Whether it is a line in one number at most, for each of the other parents' states."""
        return [len(axis.knots) for axis in self.axes if axis.knots] in ([], [2])

    def at(self, positions: Sequence[Position], start: Integers | int = 0) -> Floats:
        """Rows x outputs, or one row for all if it has no axis."""
        if not positions:
            return self.table.reshape(-1, self.table.shape[-1]).take(start, axis=0)
        (entries, shares), *others = positions
        length = self.table.shape[-1 - len(positions)]
        lower = self.at(others, start * length + entries)
        if shares is None:
            return lower
        upper = self.at(others, start * length + np.minimum(entries + 1, length - 1))
        return lower + shares[:, None] * (upper - lower)


@attrs.frozen(unsafe_hash=False)
class Sum:
    """One or more terms with the same outputs, added up.

    >>> curve = Term([Axis(0, knots=[0, 1, 2])], [[0], [10], [11]])
    >>> factor = Term([Axis(1)], [[0], [100]])
    >>> Sum([curve, factor]).at(np.array([[0.5, 0], [4, 1]]))
    array([[  5.],
           [113.]])
    """

    terms: tuple[Term, ...] = attrs.field(converter=tuple[Term, ...])

    @classmethod
    def linear(cls, intercept: ArrayLike, *slopes: ArrayLike) -> Self:
        """With a slope for each parent in turn. Each is a number, or one for each output."""
        lines = (
            Term([Axis(parent, (0, 1))], np.outer([0, 1], np.asarray(slope)))
            for parent, slope in enumerate(slopes)
        )
        return cls((Term((), np.atleast_1d(intercept)), *lines))

    @property
    def outputs(self) -> int:
        return int(self.terms[0].table.shape[-1])

    @property
    def axes(self) -> list[Axis]:
        """The distinct axes of its terms."""
        return list(dict.fromkeys(axis for term in self.terms for axis in term.axes))

    @property
    def cells(self) -> int:
        return sum(term.table.size for term in self.terms)

    def check(self, outputs: int, parent_sizes: Sequence[int]) -> None:
        if not self.terms:
            raise ValueError("must have one term or more in each sum")
        for term in self.terms:
            for axis in term.axes:
                axis.check(parent_sizes)
            if len({axis.parent for axis in term.axes}) < len(term.axes):
                raise ValueError("must not have a parent twice in one term")
            shape = (*(axis.length(parent_sizes) for axis in term.axes), outputs)
            if term.table.shape != shape or not np.isfinite(term.table).all():
                raise ValueError(f"must have {math.prod(shape)} finite numbers, of shape {shape}")

    def at(self, given: Floats) -> Floats:
        """Rows x outputs."""
        positions = {axis: axis.position(given[:, axis.parent]) for axis in self.axes}
        total = np.zeros((len(given), self.outputs))
        for term in self.terms:
            total += term.at([positions[axis] for axis in term.axes])
        return total
