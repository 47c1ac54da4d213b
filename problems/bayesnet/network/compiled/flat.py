"""A network as a few plain arrays, which kernels can read.

Kernels hold a row as its *state*. That has a *latent* for each variable: the index of a category's
state, or a measurement's score on its warped scale, or a multiple of `SPECIAL` for a value of its
gate. Then, for each distinct axis of knots, come the entry and the share at which its parent lies.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Floats, Integers
from edakit.dag import Warp
from problems.bayesnet.network.distributions import (
    Axis,
    Measurement,
    ProbabilityTable,
    Softmax,
    Sum,
    UnknownTable,
)

Records: TypeAlias = NDArray[Any]

SPECIAL = 2.0**1000  # the latent of a gate's first value, and far beyond any score
FIGURES = 3  # in a measurement's answer: its mean, its sd, and the chance that it does not apply


class Node(NamedTuple):
    """A variable. It has a choice among options, or a mean and a spread, or with a gate both."""

    states: int
    column: int
    """Where its answer starts: a probability for each state, or else its `FIGURES`."""
    first_parent: int
    first_child: int
    end_child: int
    """These three are places in `relatives`."""
    first_ruler: int
    end_ruler: int
    choice: int
    mean: int
    spread: int
    end: int
    """These four bound the terms of its three sums. A table is one term, of logarithms."""
    options: int
    is_table: bool = False
    has_zeros: bool = False
    is_normal: bool = False
    """Whether its score is normal, given its parents."""
    warp: int = 0
    shape: int = 0
    """Both are rulers, whose scores follow their knots in `numbers`."""
    specials: int = 0
    floor: float = -math.inf
    ceiling: float = math.inf
    usual_low: float = -math.inf
    """A mean counts values beyond these as if they lay on them."""
    usual_high: float = math.inf


class FlatTerm(NamedTuple):
    """Its axes of knots come before its axes of states."""

    table: int
    first_axis: int
    end_knots: int
    end_axis: int


class FlatAxis(NamedTuple):
    parent: int
    slot: int
    """The place of its entry in a state."""
    stride: int
    is_line: bool
    """Whether it belongs to a mean, and the term is linear in the parent's score."""


class Ruler(NamedTuple):
    """Some knots in `numbers`. An identity warp has none."""

    start: int
    knots: int
    slot: int = 0
    can_skip: bool = False


class FlatNetwork(NamedTuple):
    nodes: Records
    terms: Records
    axes: Records
    rulers: Records
    relatives: Integers
    numbers: Floats
    width: int
    """Of a state."""
    options: int
    """The most that any node has, and at least 1."""


def flatten(
    sizes: Sequence[int], parents: Sequence[Sequence[int]], distributions: Iterable[Any]
) -> FlatNetwork:
    """A variable whose distribution is None rules nothing out, whatever its parents are."""
    return _Flattener(sizes, parents, list(distributions)).network()


def _sums(own: Any) -> tuple[Sum | None, Sum | None, Sum | None]:
    """Those of its choice, its mean and its spread."""
    if isinstance(own, UnknownTable):
        own.refuse()
    if isinstance(own, Measurement):
        return own.gate.softmax.log_odds if own.gate else None, own.mean, own.log_spread
    return own.log_odds if isinstance(own, Softmax) else None, None, None


def _is_line(table: Floats, place: int, axis: Axis, parent: Any) -> bool:
    """Whether a table is linear, along one of its axes, in the score of a normal parent."""
    if not isinstance(parent, Measurement) or axis.can_skip:
        return False
    if not (parent.warp.is_identity or set(parent.warp.values[1:-1]) <= set(axis.knots[1:-1])):
        return False
    if len(axis.knots) == 2:
        return True
    slopes = np.diff(table.swapaxes(place, -1)) / np.diff(parent.warp.forward(axis.knots))
    return bool((abs(slopes - slopes[..., :1]) <= 1e-8 * abs(slopes).max()).all())


def _records(kind: Any, rows: Sequence[Any]) -> Records:
    return np.array(rows, np.dtype(list(kind.__annotations__.items()), align=True))


class _Flattener:
    def __init__(
        self, sizes: Sequence[int], parents: Sequence[Sequence[int]], distributions: list[Any]
    ) -> None:
        self.sizes, self.parents, self.distributions = sizes, parents, distributions
        self.terms: list[FlatTerm] = []
        self.axes: list[FlatAxis] = []
        self.rulers = [Ruler(0, 0)]
        self.relatives: list[int] = []
        self.numbers: list[Floats] = [np.empty(0)]
        self.count, self.width, self.column = 0, len(sizes), 0
        self.children: list[list[int]] = [[] for _ in sizes]
        self.slots: list[dict[tuple[tuple[float, ...], bool], int]] = [{} for _ in sizes]
        for child, (family, own) in enumerate(zip(parents, distributions, strict=True)):
            for parent in family:
                self.children[parent].append(child)
            for axis in (axis for each in _sums(own) if each for axis in each.axes if axis.knots):
                slots = self.slots[family[axis.parent]]
                if slots.setdefault((axis.knots, axis.can_skip), self.width) == self.width:
                    self.width += 2

    def network(self) -> FlatNetwork:
        nodes = _records(Node, [self.add_node(variable) for variable in range(len(self.sizes))])
        return FlatNetwork(
            nodes,
            _records(FlatTerm, self.terms),
            _records(FlatAxis, self.axes),
            _records(Ruler, self.rulers),
            np.array(self.relatives, np.int64),
            np.concatenate(self.numbers),
            self.width,
            int(nodes["options"].max(initial=1)),
        )

    def add_node(self, variable: int) -> Node:
        own, family = self.distributions[variable], self.parents[variable]
        size = int(self.sizes[variable])
        places = [self.column, len(self.relatives), len(self.relatives) + len(family)]
        self.column += size or FIGURES
        self.relatives += [*family, *self.children[variable]]
        places += [len(self.relatives), len(self.rulers)]
        for (knots, can_skip), slot in self.slots[variable].items():
            self.rulers.append(Ruler(self.add_numbers(knots), len(knots), slot, can_skip))
        places += [len(self.rulers), len(self.terms)]
        if isinstance(own, ProbabilityTable):
            with np.errstate(divide="ignore"):
                self.add_term(np.log(own.table), [*map(Axis, range(len(family)))], family, False)
        for part, each in enumerate(_sums(own)):
            for term in each.terms if each else ():
                self.add_term(term.table, term.axes, family, is_mean=part == 1)
            places.append(len(self.terms))
        node = Node._make([size, *places, size, *Node._field_defaults.values()])
        if isinstance(own, ProbabilityTable):
            return node._replace(is_table=True, has_zeros=not own.table.all())
        if not isinstance(own, Measurement):
            return node
        low, high = own.usual_range
        return node._replace(
            options=len(own.specials) + 1 if own.gate else 0,
            is_normal=not own.gate and own.shape.is_identity,
            warp=self.add_warp(own.warp),
            shape=self.add_warp(own.shape),
            specials=self.add_numbers(own.specials),
            floor=own.floor,
            ceiling=own.ceiling,
            usual_low=low,
            usual_high=high,
        )

    def add_term(
        self, table: Floats, axes: Sequence[Axis], family: Sequence[int], is_mean: bool
    ) -> None:
        knots, states, stride = [], [], table.size
        for place, axis in enumerate(axes):
            parent = family[axis.parent]
            stride //= table.shape[place] if axis.knots else self.sizes[parent]
            if axis.knots:
                is_line = is_mean and _is_line(table, place, axis, self.distributions[parent])
                slot = self.slots[parent][axis.knots, axis.can_skip]
                knots.append(FlatAxis(parent, slot, stride, is_line))
            else:
                states.append(FlatAxis(parent, parent, stride, False))
        first = len(self.axes)
        self.axes += knots + states
        self.terms.append(
            FlatTerm(self.add_numbers(table), first, first + len(knots), len(self.axes))
        )

    def add_warp(self, warp: Warp) -> int:
        if warp.is_identity:
            return 0
        self.rulers.append(Ruler(self.add_numbers([*warp.values, *warp.scores]), len(warp.values)))
        return len(self.rulers) - 1

    def add_numbers(self, numbers: ArrayLike) -> int:
        self.numbers.append(np.ravel(np.asarray(numbers, np.float64)))
        self.count += len(self.numbers[-1])
        return self.count - len(self.numbers[-1])
