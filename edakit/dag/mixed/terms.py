"""Terms, and the covariances of their columns over each set of rows."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.dag.mixed.variables import Variable

Singles: TypeAlias = NDArray[np.float32]

WANTED_CELLS = 100_000_000  # of all covariances, 0.8 GB: curves and indicators give way to it
FURTHER_CELLS = 12_000_000  # for the sets of rows after the first, as each scorer writes them anew
MAX_CELLS = 500_000_000
ROOM_A_VARIABLE, MIN_ROOM = 24, 256  # in columns; a family's work grows with their cube
BLOCK_COLUMNS = 256  # that are centred at a time, which spares a second matrix
BLOCK_CELLS = 2**23  # of the rows that are multiplied at a time


class Term(NamedTuple):
    """Columns of which a model takes the first few. Each is a function of one variable, or the
    product of a function of each of two."""

    owners: tuple[int, ...]
    functions: tuple[Floats, ...]
    """For each owner, its knots x the columns."""

    @property
    def width(self) -> int:
        return int(self.functions[0].shape[1])


def _steps(applies: Flags) -> Iterator[tuple[int | None, NDArray[np.int8]]]:
    """For each set of rows: the earlier one that is most like it, if that saves work, and the rows
    that it gains and loses from there. Skipped questions mostly leave nested sets."""
    packed = np.packbits(applies, axis=1)
    for number, own in enumerate(applies.astype(np.int8)):
        distances = np.bitwise_count(packed[:number] ^ packed[number]).sum(axis=1)
        if distances.min(initial=len(own)) < own.sum():
            yield int(distances.argmin()), own - applies[distances.argmin()]
        else:
            yield None, own


class Dictionary:
    """The terms that families may choose from. It begins with the variables' lines."""

    def __init__(
        self, variables: Sequence[Variable], weights: Floats, variable_of: Integers
    ) -> None:
        """`variables` are the parts of the table's variables, and `variable_of` says whose."""
        self.variables, self.weights, self.variable_of = variables, weights, variable_of
        keys = [np.packbits(variable.is_own).tobytes() for variable in variables]
        lengths = {key: each.is_own.sum() for key, each in zip(keys, variables, strict=True)}
        numbers = {key: at for at, key in enumerate(sorted(lengths, key=lambda key: -lengths[key]))}
        self.row_set: Integers = np.array([numbers[key] for key in keys])
        """By variable. Those with the same own rows share a set. The largest come first."""
        self.firsts = [variables[first] for first in np.unique(self.row_set, True)[1]]
        self._steps = list(_steps(np.array([first.is_own for first in self.firsts])))
        self.terms: list[Term] = []
        self.starts = np.zeros(1, np.int64)
        self.covariances = np.empty((len(numbers), 0, 0))
        self.means = np.empty((len(numbers), 0))
        self.tails = np.empty(0)
        """By column: squared skewness or excess kurtosis, whichever is more."""
        self.add([Term((at,), (line,)) for at, each in enumerate(variables) for line in each.lines])
        self.line_count = len(self.terms)

    @property
    def room(self) -> int:
        """For further columns."""
        sets = len(self.firsts)
        cells = FURTHER_CELLS // (sets - 1) if sets > 1 else WANTED_CELLS
        most = min(
            math.isqrt(cells),
            int(self.starts[self.line_count])
            + max(ROOM_A_VARIABLE * len(self.variables), MIN_ROOM),
        )
        return most - int(self.starts[-1])

    @property
    def owners(self) -> Integers:
        """Columns x 2: its two variables, or its one variable twice."""
        by_term = [(term.owners[0], term.owners[-1]) for term in self.terms]
        return np.repeat(by_term, np.diff(self.starts), axis=0)

    def columns(self, terms: Sequence[Term], rows: slice) -> Floats:
        """The terms' columns x some rows."""
        block, place = np.empty((sum(term.width for term in terms), len(self.weights[rows]))), 0
        for term in terms:
            own, place = block[place : place + term.width], place + term.width
            first, *others = map(self.variables.__getitem__, term.owners)
            own[:] = first.at(rows, term.functions[0])
            for other in others:
                own *= other.at(rows, term.functions[1])
        return block

    def blocks(self, terms: Sequence[Term]) -> Iterator[tuple[slice, Floats]]:
        """Some rows at a time, with the terms' columns x those rows."""
        step = max(1, BLOCK_CELLS // (1 + sum(term.width for term in terms)))
        for start in range(0, len(self.weights), step):
            yield slice(start, start + step), self.columns(terms, slice(start, start + step))

    def add(self, terms: Sequence[Term]) -> None:
        old = int(self.starts[-1])
        self.terms += terms
        self.starts = np.cumsum([0, *(term.width for term in self.terms)])
        width, sets = int(self.starts[-1]), len(self.firsts)
        products, means = np.zeros((sets, width, width)), np.zeros((sets, width))
        moments = np.zeros((3, width - old))
        for rows, block in self.blocks(self.terms):
            weights, squares = self.weights[rows], block[old:] ** 2
            shares = weights / self.weights.sum()
            moments += squares @ shares, (squares * block[old:]) @ shares, squares**2 @ shares
            roots = np.sqrt(weights)
            block *= roots
            for number, (_, changes) in enumerate(self._steps):
                for sign in np.unique(changes[rows][changes[rows] != 0]):
                    kept = changes[rows] == sign
                    some = block if kept.all() else block.compress(kept, axis=1)
                    means[number] += sign * (some @ roots[kept])
                    products[number, old:, old:] += sign * (some[old:] @ some[old:].T)
                    products[number, old:, :old] += sign * (some[old:] @ some[:old].T)
        for number, (base, _) in enumerate(self._steps):
            if base is not None:
                products[number, old:] += products[base, old:]
                means[number] += means[base]
        for own, mean, first, earlier in zip(
            products, means, self.firsts, self.covariances, strict=True
        ):
            mean /= (total := self.weights @ first.is_own or 1)
            for start in range(old, width, BLOCK_COLUMNS):
                some = own[start : start + BLOCK_COLUMNS]
                some /= total
                some -= np.outer(mean[start : start + BLOCK_COLUMNS], mean)
            own[:old, :old], own[:old, old:] = earlier, own[old:, :old].T
        second, third, fourth = moments[0] + 1e-300, *moments[1:]
        tails = np.maximum((third / second) ** 2 / second, fourth / second / second - 3)
        self.covariances, self.means, self.tails = products, means, np.append(self.tails, tails)
