"""The features that some rows' parents offer, in blocks, and the terms that they make."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy

from edakit.arrays import Floats, Integers
from problems.bayesnet.network.distributions import Axis, Sum, Term
from problems.bayesnet.network.regression.profile import Functions, Profile

MAX_PRODUCTS = 72  # the smoothest of a block; enough for a whole curve in each of a few states


class Part(NamedTuple):
    parent: int
    is_curved: bool = False


Block: TypeAlias = tuple[Part, ...]
"""The intercept has no part, a line, factor or curve has one, and a product has two."""


class Design:
    def __init__(self, given: Floats, parents: Sequence[Profile]) -> None:
        self.given, self.parents = given, parents
        self.axes = [
            Axis(place, each.knots, each.can_skip and not each.size)
            for place, each in enumerate(parents)
        ]
        self._kept: dict[tuple[str, Block], Any] = {}

    @property
    def lines(self) -> list[Block]:
        """Of each parent that varies: its line, or its states."""
        return [(Part(at),) for at, each in enumerate(self.parents) if len(each.line.variances)]

    def is_sparse(self, block: Block) -> bool:
        return not all(isinstance(self.functions(part).values, np.ndarray) for part in block)

    def functions(self, part: Part) -> Functions:
        profile = self.parents[part.parent]
        return (part.is_curved and profile.curves) or profile.line

    def variances(self, block: Block) -> Floats:
        if len(block) < 2:
            return self.functions(*block).variances if block else np.ones(1)
        (first, second), (one, other) = self._pairs(block), map(self.functions, block)
        return np.asarray(one.variances[first] * other.variances[second])

    def features(self, block: Block) -> Floats:
        """Features x rows."""
        if ("features", block) not in self._kept:
            if len(block) == 2:
                (first, second), (one, other) = self._pairs(block), block
                features = self.features((one,))[first] * self.features((other,))[second]
            elif block:
                features = np.ascontiguousarray((self.hats(block) @ self.table(block)).T)
            else:
                features = np.ones((1, len(self.given)))
            self._kept["features", block] = features
        return np.asarray(self._kept["features", block])

    def table(self, block: Block) -> Any:
        """The cells of the block's term x its features."""
        if len(block) < 2:
            return self.functions(*block).values if block else np.ones((1, 1))
        if ("table", block) not in self._kept:
            (first, second), (one, other) = self._pairs(block), map(self.functions, block)
            products = one.values[:, None, first] * other.values[:, second]
            self._kept["table", block] = products.reshape(-1, len(first))
        return self._kept["table", block]

    def hats(self, block: Block) -> Any:
        """Rows x the cells of the block's term, sparse: the share of each cell in each row."""
        key = "hats", tuple(Part(part.parent) for part in block)
        if key not in self._kept:
            rows, cells = len(self.given), 1
            places, shares = [np.zeros(rows, np.int64)], [np.ones(rows)]
            for part in block:
                entries, upper = self.axes[part.parent].position(self.given[:, part.parent])
                length = self.functions(part).values.shape[0]
                ends = [entries] if upper is None else [entries, (entries + 1).clip(0, length - 1)]
                places = [each * length + end for each in places for end in ends]
                if upper is not None:
                    shares = [each * share for each in shares for share in (1 - upper, upper)]
                cells *= length
            starts = np.arange(rows + 1) * len(places)
            parts = np.column_stack(shares).ravel(), np.column_stack(places).ravel(), starts
            self._kept[key] = scipy.sparse.csr_array(parts, (rows, cells))
        return self._kept[key]

    def _pairs(self, block: Block) -> tuple[Integers, Integers]:
        """Which functions of its two parts each feature multiplies."""
        one, other = (self.functions(part).variances for part in block)
        order = np.argsort(-np.outer(one, other), axis=None, kind="stable")[:MAX_PRODUCTS]
        return np.divmod(order, len(other))

    def sum_of(self, coefficients: Mapping[Block, Floats], is_level_beyond: bool = False) -> Sum:
        """From outputs x features of each block. Blocks of the same parents make one term."""
        tables: dict[tuple[int, ...], Any] = {}
        for block, own in coefficients.items():
            parents = tuple(part.parent for part in block)
            shape = [self.functions(part).values.shape[0] for part in block]
            table = (self.table(block) @ own.T).reshape(*shape, -1)
            tables[parents] = tables.get(parents, 0) + table
        terms = []
        for parents, table in sorted(tables.items(), key=lambda item: (len(item[0]), item[0])):
            is_curved = any(
                Part(parent, True) in block
                for block in coefficients
                for parent in parents
                if tuple(part.parent for part in block) == parents
            )
            axes = [self.axes[parent] for parent in parents]
            for at, axis in enumerate(axes):
                if (count := len(axis.knots)) > 2 and (is_level_beyond or not is_curved):
                    # The outermost knots lie beyond the data, and a line needs only two.
                    kept = (
                        [0, *range(1, count - 1), count - 1]
                        if is_curved
                        else [0, 1, count - 2, count - 1]
                    )
                    taken = np.clip(kept, 1, count - 2)
                    if not is_level_beyond:
                        kept = taken = taken[1:3]
                    table = table.take([*taken, *[count] * axis.can_skip], axis=at)
                    axes[at] = Axis(axis.parent, np.take(axis.knots, kept), axis.can_skip)
            terms.append(Term(axes, table))
        return Sum(terms)


def sample_of(rows: int, most: int) -> slice | Integers:
    """So many rows at most, the same each time."""
    if rows <= most:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
