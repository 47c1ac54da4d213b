"""The unit cube of a space, in a form that a checkpoint can hold."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Solutions
from edakit.spaces.base import Space
from edakit.spaces.box import MAX_REAL, BoxSpace
from edakit.storage import Migration, stored

REACH = 4  # the range of a search's first steps from a number, in sizes of that number
ROOM = 1000  # a window is so many times as wide: seldom met, yet it leaves twelve digits


@stored("cube", version_2=Migration(added=lambda old: {"step": old["is_whole"].astype(np.float64)}))
@attrs.frozen(eq=False, repr=False, slots=False)
class Cube(BoxSpace):
    """A space's bounds and scales, without its names. Each whole number owns a *cell* of a side."""

    @classmethod
    def of(cls, space: BoxSpace, columns: Integers | slice = slice(None)) -> "Cube":
        low, high, is_log = space.low[columns], space.high[columns], space.is_log[columns]
        is_whole, is_label = space.is_whole[columns], space.is_label[columns]
        cube = cls(low, high, is_log, is_whole, is_label, step=space.step[columns])
        cube.spread[:] = space.spread[columns]
        return cube

    @classmethod
    def of_numbers(cls, space: Space, user: object) -> "Cube":
        """`user` is blamed for a space that has no order. Two labels are as good as 0 and 1."""
        if not isinstance(space, BoxSpace) or (space.sizes[space.is_label] > 2).any():
            raise TypeError(f"{type(user).__name__} needs a space of numbers alone, not {space}")
        return cls.of(space)

    @classmethod
    def around(cls, centre: Solutions, space: BoxSpace, sizes: Floats) -> "Cube":
        """A window on the variables that have a finite size, in which first steps suit that."""
        is_narrowed = np.isfinite(sizes) & ~space.is_label
        if not is_narrowed.any():
            return cls.of(space)
        middle = space._stretched(centre)
        reach = REACH * np.where(space.is_log, 1, sizes)
        with np.errstate(over="ignore"):
            ends = np.array([middle - ROOM * reach, middle + ROOM * reach])
            ends = np.where(space.is_log, np.exp(ends), ends).clip(-MAX_REAL, MAX_REAL)
        low, high = np.where(is_narrowed, space.nearest(ends), [space.low, space.high])
        window = cls(low, high, space.is_log, space.is_whole, space.is_label, step=space.step)
        length = window._scale[1]
        np.divide(reach, length, out=window.spread, where=is_narrowed & (reach < length))
        return window

    def decode(self, solution: Solutions) -> Solutions:
        return solution.copy()

    def decode_batch(self, solutions: Solutions) -> NDArray[Any]:
        return solutions.copy()

    @cached_property
    def varying(self) -> Integers:
        return np.flatnonzero(self.sizes > 1)

    @cached_property
    def has_cells(self) -> bool:
        return bool(self.is_whole.any())

    @cached_property
    def inner_ends(self) -> tuple[Floats, Floats]:
        """Beyond these, a variable has its lowest or its highest value."""
        half = self.step / 2
        return self.to_unit(self.low + half), self.to_unit(self.high - half)

    def cells(self, point: Floats) -> Floats:
        """The width of the cell that each coordinate is in, which is 0 for a real number."""
        numbers, half = self.from_unit(point), self.step / 2
        return self.to_unit(numbers + half) - self.to_unit(numbers - half)

    def snapped(self, points: Floats) -> Floats:
        """The points that are evaluated in place of these."""
        inside = np.minimum(np.maximum(points, 0), 1)
        if not self.has_cells:
            return inside
        return np.where(self.is_whole, self.to_unit(self.from_unit(points)), inside)
