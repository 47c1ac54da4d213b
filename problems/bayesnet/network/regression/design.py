"""The features that some rows' parents offer, in blocks, and the terms that they make."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats, Integers
from problems.bayesnet.network.distributions import Axis, Sum, Term
from problems.bayesnet.network.regression.profile import Functions, Profile

MAX_PRODUCTS = 48  # the smoothest of a block; enough for a whole curve in each of two states


class Part(NamedTuple):
    parent: int
    is_curved: bool = False


Block: TypeAlias = tuple[Part, ...]
"""The intercept has no part, a line, factor or curve has one, and a product has two."""


class Design:
    """The features of each block run from the smoothest to the roughest."""

    def __init__(self, given: Floats, parents: Sequence[Profile]) -> None:
        self.given, self.parents = given, parents
        self.axes = [
            Axis(place, each.knots, each.can_skip and not each.size)
            for place, each in enumerate(parents)
        ]
        self.lines: list[Block] = [
            (Part(place),) for place, each in enumerate(parents) if len(each.line.variances)
        ]
        """Of each parent that varies: its line, or its states."""
        self._features: dict[Block, Floats] = {(): np.ones((1, len(given)))}
        self._products: dict[Block, tuple[Integers, Integers, Floats]] = {}
        self._hats: dict[tuple[int, ...], Any] = {}

    def is_sparse(self, block: Block) -> bool:
        return not all(isinstance(self._functions(part).values, np.ndarray) for part in block)

    def variances(self, block: Block) -> Floats:
        if len(block) == 2:
            return self._pairs(block)[2]
        return self._functions(*block).variances if block else np.ones(1)

    def features(self, block: Block, width: int | None = None) -> Floats:
        """The first so many features x rows."""
        if len(block) == 2:
            first, second, _ = self._pairs(block)
            products = self.features(block[:1])[first[:width]]
            products *= self.features(block[1:])[second[:width]]
            return products
        if block not in self._features:
            self._features[block] = np.ascontiguousarray((self.hats(block) @ self.table(block)).T)
        return self._features[block][:width]

    def table(self, block: Block) -> Any:
        """The cells of the block's term x its features."""
        if len(block) < 2:
            return self._functions(*block).values if block else np.ones((1, 1))
        (first, second, _), (one, other) = self._pairs(block), map(self._functions, block)
        return (one.values[:, None, first] * other.values[:, second]).reshape(-1, len(first))

    def hats(self, block: Block) -> Any:
        """Rows x the cells of the block's term, sparse: the share of each cell in each row."""
        if (parents := _parents(block)) not in self._hats:
            rows, cells = len(self.given), 1
            places, shares = [np.zeros(rows, np.int32)], [np.ones(rows)]
            for parent in parents:
                entries, upper = self.axes[parent].position(self.given[:, parent])
                length = self.parents[parent].line.values.shape[0]
                ends = [entries] if upper is None else [entries, (entries + 1).clip(0, length - 1)]
                places = [each * length + end for each in places for end in ends]
                if upper is not None:
                    shares = [each * share for each in shares for share in (1 - upper, upper)]
                cells *= length
            starts = np.arange(rows + 1) * len(places)
            parts = np.column_stack(shares).ravel(), np.column_stack(places).ravel(), starts
            self._hats[parents] = scipy.sparse.csr_array(parts, (rows, cells))
        return self._hats[parents]

    def apply(self, block: Block, coefficients: Floats) -> Floats:
        """Outputs x rows, from outputs x features."""
        return np.asarray((self.hats(block) @ self._cells(block, coefficients)).T)

    def sum_of(self, coefficients: Mapping[Block, Floats], is_level_beyond: bool = False) -> Sum:
        """Blocks of the same parents make one term."""
        groups: dict[tuple[int, ...], list[Block]] = defaultdict(list)
        for block in sorted(coefficients, key=lambda block: (len(block), block)):
            groups[_parents(block)].append(block)
        terms = []
        for parents, blocks in groups.items():
            shape = [self.parents[parent].line.values.shape[0] for parent in parents]
            table = np.sum([self._cells(block, coefficients[block]) for block in blocks], axis=0)
            table, axes = table.reshape(*shape, -1), [self.axes[parent] for parent in parents]
            for at, axis in enumerate(axes):
                if (count := len(axis.knots)) > 2:
                    # The outermost knots lie beyond the data, and a line needs only two.
                    is_curved = any(block[at].is_curved for block in blocks)
                    kept = np.arange(count) if is_curved or is_level_beyond else [1, count - 2]
                    taken = np.clip(kept, 1, count - 2) if is_level_beyond else kept
                    table = table.take([*taken, *range(count, shape[at])], axis=at)
                    axes[at] = attrs.evolve(axis, knots=np.take(axis.knots, kept))
            terms.append(Term(axes, table))
        return Sum(terms)

    def _cells(self, block: Block, coefficients: Floats) -> Floats:
        return np.asarray(self.table(block)[:, : coefficients.shape[1]] @ coefficients.T)

    def _functions(self, part: Part) -> Functions:
        profile = self.parents[part.parent]
        return (part.is_curved and profile.curves) or profile.line

    def _pairs(self, block: Block) -> tuple[Integers, Integers, Floats]:
        """Which function of each part the features multiply, and their variances."""
        if block not in self._products:
            variances = np.outer(*(self._functions(part).variances for part in block))
            order = np.argsort(-variances, axis=None, kind="stable")[:MAX_PRODUCTS]
            self._products[block] = *np.divmod(order, variances.shape[1]), variances.take(order)
        return self._products[block]


def _parents(block: Block) -> tuple[int, ...]:
    return tuple(part.parent for part in block)


def sample_of(groups: Integers, most: int) -> slice | Integers:
    """So many rows at most, the same each time. Each group has as many, or all of its own."""
    if len(groups) <= most:
        return slice(None)
    rows = np.random.default_rng(0).permutation(len(groups))
    rows = rows[np.argsort(groups[rows], kind="stable")]
    ranks = np.arange(len(rows)) - np.searchsorted(groups[rows], groups[rows])
    return np.sort(rows[np.argsort(ranks, kind="stable")[:most]])
