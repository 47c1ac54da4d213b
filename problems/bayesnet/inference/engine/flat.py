"""A network as a few plain arrays, which kernels can read.

Kernels hold a row as its *state*. That has a *latent* for each variable: the index of a category's
state, or a measurement's score on its warped scale, which is NaN at a spike. The *features* follow:
a variable's value through each warp that it or a child uses.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Floats, Integers
from edakit.dag import Warp
from problems.bayesnet.network.distributions import (
    ProbabilityTable,
    Softmax,
    UnknownTable,
)

Records: TypeAlias = NDArray[Any]


class Node(NamedTuple):
    """A variable. It has a choice among options, or lines, or with a spike both."""

    states: int
    column: int
    """Where its answer starts: a probability for each state, or else a mean and an sd."""
    parents: int
    first_child: int
    end_child: int
    first_feature: int = 0
    """A measurement's first feature is its value."""
    end_feature: int = 0
    options: int = 0
    is_table: bool = False
    has_zeros: bool = False
    choice: int = 0
    """Where the table's logarithms or the softmax's coefficients start in `numbers`."""
    choice_terms: int = 0
    line_terms: int = 0
    first_line: int = 0
    end_line: int = 0
    own_feature: int = 0
    spike: float = math.nan
    floor: float = -math.inf
    ceiling: float = math.inf
    usual_low: float = -math.inf
    """A mean counts values beyond these as if they lay on them."""
    usual_high: float = math.inf


class Term(NamedTuple):
    parent: int
    slot: int
    """Its place in a state: the parent's own if it enters by its states, or else a feature's."""
    step: int
    """The stride in a table, or the place of its first coefficient."""


class FlatLine(NamedTuple):
    coefficients: int
    first_condition: int
    end_condition: int
    sd: float
    log_scale: float


class Condition(NamedTuple):
    parent: int
    state: int


class Feature(NamedTuple):
    """The values of its knots start at `values` in `numbers`, and their scores follow."""

    values: int
    knots: int
    """0 for the identity."""


class FlatNetwork(NamedTuple):
    nodes: Records
    terms: Records
    lines: Records
    conditions: Records
    features: Records
    children: Integers
    numbers: Floats


def flatten(
    sizes: Sequence[int], parents: Sequence[Sequence[int]], distributions: Iterable[Any]
) -> FlatNetwork:
    own = list(distributions)
    for distribution in own:
        if isinstance(distribution, UnknownTable):
            distribution.refuse()
    return _Flattener(sizes, parents, own).network()


def gaussian_of(distribution: Any) -> LinearGaussian | None:
    own = distribution.rest if isinstance(distribution, Spiked) else distribution
    return own if isinstance(own, LinearGaussian) else None


def _choice_of(distribution: Any) -> ProbabilityTable | Softmax | None:
    own = distribution.hurdle if isinstance(distribution, Spiked) else distribution
    return own if isinstance(own, ProbabilityTable | Softmax) else None


def _plain(warp: Warp) -> Warp:
    return Warp() if warp.is_identity else warp


def _records(kind: Any, rows: Sequence[Any]) -> Records:
    return np.array(rows, np.dtype(list(kind.__annotations__.items()), align=True))


class _Flattener:
    def __init__(
        self, sizes: Sequence[int], parents: Sequence[Sequence[int]], distributions: list[Any]
    ) -> None:
        self.sizes, self.parents, self.distributions = sizes, parents, distributions
        self.terms: list[Term] = []
        self.lines: list[FlatLine] = []
        self.conditions: list[Condition] = []
        self.features: list[Feature] = []
        self.numbers: list[Floats] = []
        self.count = 0
        self.feature_of = [
            {warp: self.add_feature(warp) for warp in own} for own in self.warps_in_use()
        ]

    def warps_in_use(self) -> list[dict[Warp, None]]:
        warps = [
            dict.fromkeys([Warp(), _plain(own.warp)] if (own := gaussian_of(each)) else [])
            for each in self.distributions
        ]
        for family, distribution in zip(self.parents, self.distributions, strict=True):
            for part in (_choice_of(distribution), gaussian_of(distribution)):
                if isinstance(part, Softmax | LinearGaussian):
                    for parent, term in zip(family, part.predictor.terms, strict=True):
                        if isinstance(term, Warp):
                            warps[parent][_plain(term)] = None
        return warps

    def network(self) -> FlatNetwork:
        children: list[list[int]] = [[] for _ in self.sizes]
        for child, family in enumerate(self.parents):
            for parent in family:
                children[parent].append(child)
        nodes, column, first = [], 0, 0
        for variable, size in enumerate(self.sizes):
            end = first + len(children[variable])
            node = Node(size, column, len(self.parents[variable]), first, end)
            if features := list(self.feature_of[variable].values()):
                node = node._replace(first_feature=features[0], end_feature=features[-1] + 1)
            nodes.append(self.with_lines(self.with_choice(node, variable), variable))
            column, first = column + (size or 2), end
        return FlatNetwork(
            _records(Node, nodes),
            _records(Term, self.terms),
            _records(FlatLine, self.lines),
            _records(Condition, self.conditions),
            _records(Feature, self.features),
            np.array([child for own in children for child in own], np.int64),
            np.concatenate(self.numbers),
        )

    def with_choice(self, node: Node, variable: int) -> Node:
        choice, family = _choice_of(self.distributions[variable]), self.parents[variable]
        if choice is None:
            return node
        node = node._replace(options=node.states or 2, choice_terms=len(self.terms))
        if isinstance(choice, Softmax):
            self.add_terms(choice.predictor, family)
            return node._replace(choice=self.add_numbers(choice.coefficients))
        step = choice.table.size
        for parent in family:
            step //= self.sizes[parent]
            self.terms.append(Term(parent, parent, step))
        with np.errstate(divide="ignore"):
            start = self.add_numbers(np.log(choice.table))
        return node._replace(choice=start, is_table=True, has_zeros=not choice.table.all())

    def with_lines(self, node: Node, variable: int) -> Node:
        distribution, family = self.distributions[variable], self.parents[variable]
        if (gaussian := gaussian_of(distribution)) is None:
            return node
        node = node._replace(line_terms=len(self.terms), first_line=len(self.lines))
        self.add_terms(gaussian.predictor, family)
        for line in gaussian.lines:
            first, start = len(self.conditions), self.add_numbers(line.coefficients)
            self.conditions += [Condition(family[place], state) for place, state in line.when]
            log_scale = math.log(line.sd * math.sqrt(2 * math.pi))
            self.lines.append(FlatLine(start, first, len(self.conditions), line.sd, log_scale))
        low, high = distribution.usual_range
        return node._replace(
            end_line=len(self.lines),
            own_feature=self.feature_of[variable][_plain(gaussian.warp)],
            spike=distribution.value if isinstance(distribution, Spiked) else math.nan,
            floor=gaussian.floor,
            ceiling=gaussian.ceiling,
            usual_low=low,
            usual_high=high,
        )

    def add_terms(self, predictor: Predictor, family: Sequence[int]) -> None:
        for parent, (term, place) in zip(family, predictor.placed(), strict=True):
            slot = parent
            if isinstance(term, Warp):
                slot = len(self.sizes) + self.feature_of[parent][_plain(term)]
            self.terms.append(Term(parent, slot, place))

    def add_feature(self, warp: Warp) -> int:
        knots = 0 if warp.is_identity else len(warp.values)
        self.features.append(Feature(self.add_numbers([*warp.values, *warp.scores]), knots))
        return len(self.features) - 1

    def add_numbers(self, numbers: ArrayLike) -> int:
        self.numbers.append(np.ravel(np.asarray(numbers, np.float64)))
        self.count += len(self.numbers[-1])
        return self.count - len(self.numbers[-1])
