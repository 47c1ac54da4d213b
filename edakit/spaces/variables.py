"""One named variable of a `Mixed` space, and how its values stand in the columns of a code."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Solutions
from edakit.spaces.base import KeyedSpace, Space
from edakit.spaces.box import BoxSpace
from edakit.spaces.categorical import LabelSpace
from edakit.spaces.labels import MAX_LABELS, as_labels, code_of, label_column
from edakit.spaces.numeric import Integer, NumberSpace, Real

Part: TypeAlias = NumberSpace | LabelSpace | KeyedSpace | tuple[Any, ...] | range
"""A tuple or a range holds the labels of one variable."""

Condition: TypeAlias = tuple[int, int] | None
"""The variable, and the index of its label, under which another variable exists."""


class _Levels(tuple[Any, ...]):
    """Numbers in order."""


class Variable(NamedTuple):
    name: str
    part: Part
    at: slice
    condition: Condition

    @property
    def size(self) -> float:
        return len(self.part) if isinstance(self.part, tuple | range) else self.part.size

    def decode(self, solution: Solutions) -> Any:
        part, numbers = self.part, solution[self.at]
        if isinstance(part, tuple | range):
            return part[int(numbers[0])]
        return part.decode(from_columns(part, numbers))

    def decode_batch(self, solutions: Solutions) -> NDArray[Any]:
        part, numbers = self.part, solutions[:, self.at]
        if not isinstance(part, tuple | range):
            return part.decode_batch(from_columns(part, numbers))
        codes = numbers[:, 0].astype(np.int64)
        return (
            part.start + part.step * codes if isinstance(part, range) else label_column(part)[codes]
        )

    def encode(self, value: Any) -> Floats:
        if isinstance(self.part, tuple | range):
            return np.array([code_of(value, self.part, f"variable {self.name!r}")], np.float64)
        try:
            [codes] = self.part.encode([value])
        except ValueError as error:
            raise ValueError(f"{self.name!r}: {error}") from None
        return to_columns(self.part, codes)

    def numbered(self, number: int) -> Floats:
        if isinstance(self.part, tuple | range):
            return np.array([number], np.float64)
        return to_columns(self.part, self.part.numbered(number))


def as_part(name: str, given: Any) -> Part:
    if isinstance(given, NumberSpace | LabelSpace | KeyedSpace):
        return given
    if isinstance(given, Space):
        raise TypeError(f"{name!r}: a Mixed space cannot hold a {type(given).__name__}")
    if isinstance(given, Mapping) and _holds_a_space(given):
        raise TypeError(f"{name!r}: for labels with settings of their own, write Choice({{...}})")
    if isinstance(given, range) and given:
        return given
    is_ordered = is_sorted_array(given)
    if is_ordered and given.dtype.kind != "f":
        first, second, last = given[[0, 1, -1]].tolist()
        steps = range(first, last + second - first, second - first)
        if len(steps) == len(given) and np.array_equal(steps, given):
            return steps
    labels = as_labels(name, given)
    if len(labels) > MAX_LABELS:
        raise ValueError(f"{name!r} has more than the limit of {MAX_LABELS:,} labels")
    return _Levels(labels) if is_ordered else labels


def _holds_a_space(given: Any) -> bool:
    return (
        any(map(_holds_a_space, given.values()))
        if isinstance(given, Mapping)
        else isinstance(given, Space)
    )


def is_sorted_array(given: Any) -> bool:
    """As `np.arange` and `np.linspace` make them."""
    if not isinstance(given, np.ndarray) or given.ndim != 1 or given.dtype.kind not in "iuf":
        return False
    return len(given) > 1 and bool((given[1:] > given[:-1]).all() or (given[1:] < given[:-1]).all())


def columns_of(part: Part) -> tuple[NDArray[Any], ...]:
    """The fields of a `BoxSpace`, for the columns that code this part."""
    box: BoxSpace
    if isinstance(part, NumberSpace):
        box = part
    elif isinstance(part, KeyedSpace):
        box = Real(0, 1, part.key_count)
    else:
        box = Integer(0, (part.sizes if isinstance(part, LabelSpace) else len(part)) - 1)
    is_label = np.full(len(box), type(part) is tuple or isinstance(part, LabelSpace))
    return box.low, box.high, box.is_log, box.is_whole, is_label, box.step


def from_columns(space: Space, numbers: Floats) -> Solutions:
    """A part's own codes, from its columns."""
    if isinstance(space, KeyedSpace):
        return space.from_random_keys(numbers)
    return numbers.astype(space.dtype)


def to_columns(space: Space, codes: Solutions) -> Floats:
    if isinstance(space, KeyedSpace):
        return space.to_random_keys(codes)
    return codes.astype(np.float64)
