"""Named variables of different kinds, as the settings of a model or a process are."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Solutions
from edakit.spaces.base import Space
from edakit.spaces.box import BoxSpace
from edakit.spaces.categorical import LabelSpace
from edakit.spaces.cube import Cube
from edakit.spaces.labels import MAX_LABELS, as_labels, as_names, code_of, in_order, label_column
from edakit.spaces.numeric import Integer, NumberSpace, Real
from edakit.spaces.permutation import Permutation

Part: TypeAlias = NumberSpace | LabelSpace | Permutation | tuple[Any, ...] | range
"""A tuple or a range holds the labels of one variable."""


class _Levels(tuple[Any, ...]):
    """Numbers in order."""


class Projection(NamedTuple):
    """Some columns of a `Mixed` space's codes, as a space of their own kind."""

    space: Space
    columns: Integers

    def project(self, solutions: Solutions) -> Solutions:
        return np.ascontiguousarray(_codes(self.space, solutions[:, self.columns]))

    def embed(self, codes: Solutions, base: Solutions) -> Solutions:
        """Copies of `base` that hold these codes."""
        solutions = np.repeat(base[None], len(codes), axis=0)
        solutions[:, self.columns] = _keys(self.space, codes)
        return solutions


@attrs.frozen(eq=False, repr=False, slots=False, init=False)
class Mixed(BoxSpace):
    """Named variables of different kinds. The function gets a dict.

    An example is `Mixed({"rate": Real(1e-6, 1, log=True), "solver": ["cg", "lu"]})`.

    Args:
        variables: A dict from each name to a `Real`, an `Integer`, a list of unordered labels, or
            ordered values: a `range` or a sorted NumPy array of numbers. A value may also be a
            vector, a `Binary` or a `Permutation`, which is coded by a real key for each item.
    """

    names: tuple[str, ...]
    parts: tuple[Part, ...]
    former_defaults: dict[int, str] = attrs.field(eq=False)

    def __init__(self, variables: Mapping[str, Any]) -> None:
        if not isinstance(variables, Mapping) or not variables:
            raise TypeError("Mixed takes a dict from each name to a Real, an Integer or a list")
        names = as_names(variables)
        parts = tuple(_part(name, given) for name, given in variables.items())
        low, high, is_log, is_whole, is_label = map(
            np.concatenate, zip(*map(_columns, parts), strict=True)
        )
        advice = "A sorted array is now ordered. To resume, give list(array) in its place"
        former = {2: advice} if any(map(_is_sorted_array, variables.values())) else {}
        self.__attrs_init__(low, high, is_log, is_whole, is_label, names, parts, former)

    @cached_property
    def _places(self) -> list[slice]:
        ends = accumulate((len(_columns(part)[0]) for part in self.parts), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    def _named(self) -> Iterator[tuple[str, Part, slice]]:
        return zip(self.names, self.parts, self._places, strict=True)

    @property
    def has_permutation(self) -> bool:
        return any(isinstance(part, Permutation) for part in self.parts)

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        """The names by kind: each permutation alone, then the labels, then the numbers."""
        kinds: dict[Any, list[str]] = {}
        for name, part, at in self._named():
            is_order = isinstance(part, Permutation)
            kind = (0, at.start) if is_order else (2 - int(self.is_label[at.start]), 0)
            kinds.setdefault(kind, []).append(name)
        return [tuple(kinds[kind]) for kind in sorted(kinds)]

    def projection(self, names: tuple[str, ...]) -> Projection:
        """Of variables of one kind."""
        if names not in self._projections:
            if not names or not any(set(names) <= set(group) for group in self.groups):
                raise ValueError(f"{names} must be names from one of these groups: {self.groups}")
            named = [(part, at) for name, part, at in self._named() if name in names]
            columns = np.r_[tuple(at for _, at in named)]
            space: Space
            if isinstance(first := named[0][0], Permutation):
                space = first
            elif self.is_label[columns[0]]:
                space = LabelSpace(self.sizes[columns].astype(np.int64))
            else:
                space = Cube.of(self, columns)
            self._projections[names] = Projection(space, columns)
        return self._projections[names]

    @cached_property
    def _projections(self) -> dict[tuple[str, ...], Projection]:
        return {}

    def decode(self, solution: Solutions) -> dict[str, Any]:
        return {
            name: part[int(solution[at.start])]
            if isinstance(part, tuple | range)
            else part.decode(_codes(part, solution[at]))
            for name, part, at in self._named()
        }

    def decode_batch(self, solutions: Solutions) -> NDArray[Any]:
        """A record array with a field for each name."""
        columns = {
            name: _labels(part, solutions[:, at.start].astype(np.int64))
            if isinstance(part, tuple | range)
            else part.decode_batch(_codes(part, solutions[:, at]))
            for name, part, at in self._named()
        }
        fields = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
        batch = np.empty(len(solutions), fields)
        for name, column in columns.items():
            batch[name] = column
        return batch

    def _numbers(self, solution: Any) -> Floats:
        values = zip(self.names, self.parts, in_order(solution, self.names), strict=True)
        return np.concatenate([_numbers(*each) for each in values], dtype=np.float64)

    def _variable(self, place: int) -> str:
        return next(repr(name) for name, _, at in self._named() if place < at.stop)


def _part(name: str, given: Any) -> Part:
    if isinstance(given, NumberSpace | LabelSpace | Permutation):
        return given
    if isinstance(given, Space):
        raise TypeError(f"{name!r}: a Mixed space cannot hold a {type(given).__name__}")
    if isinstance(given, range) and given:
        return given
    is_ordered = _is_sorted_array(given)
    if is_ordered and given.dtype.kind != "f":
        first, second, last = given[[0, 1, -1]].tolist()
        steps = range(first, last + second - first, second - first)
        if len(steps) == len(given) and np.array_equal(steps, given):
            return steps
    labels = as_labels(name, given)
    if len(labels) > MAX_LABELS:
        raise ValueError(f"{name!r} has more than the limit of {MAX_LABELS:,} labels")
    return _Levels(labels) if is_ordered else labels


def _is_sorted_array(given: Any) -> bool:
    """As `np.arange` and `np.linspace` make them."""
    if not isinstance(given, np.ndarray) or given.ndim != 1 or given.dtype.kind not in "iuf":
        return False
    return len(given) > 1 and bool((given[1:] > given[:-1]).all() or (given[1:] < given[:-1]).all())


def _columns(part: Part) -> tuple[NDArray[Any], ...]:
    """The fields of a `BoxSpace`, for the variables that code this part."""
    box: BoxSpace
    if isinstance(part, NumberSpace):
        box = part
    elif isinstance(part, Permutation):
        box = Real(0, 1, len(part))
    else:
        box = Integer(0, (part.sizes if isinstance(part, LabelSpace) else len(part)) - 1)
    is_label = np.full(len(box), type(part) is tuple or isinstance(part, LabelSpace))
    return box.low, box.high, box.is_log, box.is_whole, is_label


def _labels(labels: tuple[Any, ...] | range, codes: Integers) -> NDArray[Any]:
    if isinstance(labels, range):
        return labels.start + labels.step * codes
    return label_column(labels)[codes]


def _codes(part: Space, numbers: Floats) -> Solutions:
    is_keys = isinstance(part, Permutation)
    return (numbers.argsort(kind="stable") if is_keys else numbers).astype(part.dtype)


def _keys(part: Space, codes: Solutions) -> Floats:
    """The inverse of `_codes`."""
    return np.asarray(
        (codes.argsort() + 0.5) / len(part) if isinstance(part, Permutation) else codes
    )


def _numbers(name: str, part: Part, value: Any) -> NDArray[Any]:
    if isinstance(part, tuple | range):
        return np.array([code_of(value, part, f"variable {name!r}")])
    try:
        [codes] = part.encode([value])
    except ValueError as error:
        raise ValueError(f"{name!r}: {error}") from None
    return _keys(part, codes)
