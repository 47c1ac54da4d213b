"""Changes to try on a solution: one variable at a time, or a linked group from a donor."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Integers, Solutions, Words
from edakit.compiled import below, kernel, streams
from edakit.models.categorical.linkage_tree.model import Tree
from edakit.spaces import LabelSpace
from edakit.storage import stored


@stored("pyramid.moves", version_1="edakit.algorithms.moves:Moves")
class Moves(NamedTuple):
    """Move m gives `variables[bounds[m] : bounds[m + 1]]` the `labels` at the same places."""

    bounds: Integers
    variables: Integers
    labels: Solutions

    @property
    def total(self) -> int:
        return len(self.bounds) - 1


def single_moves(solution: Solutions, space: LabelSpace, rng: np.random.Generator) -> Moves:
    """Every other label of every variable, in random order."""
    others = space.sizes - 1
    variables = np.repeat(np.arange(len(space)), others)
    steps = np.cumsum(others)[variables] - np.arange(len(variables))
    labels = ((solution[variables] + steps) % space.sizes[variables]).astype(space.dtype)
    order = rng.permutation(len(variables))
    return Moves(np.arange(len(order) + 1), variables[order], labels[order])


def group_moves(
    solution: Solutions, tree: Tree, donors: Solutions, rng: np.random.Generator
) -> Moves:
    """Each group of two or more, smallest first, from a donor that differs from the solution."""
    groups = rng.permutation(tree.distinct())
    groups = groups[tree.sizes[groups] > 1]
    groups = groups[np.argsort(tree.sizes[groups], kind="stable")]
    bounds = np.concatenate([[0], np.cumsum(tree.sizes[groups])])
    moves = Moves(bounds, np.empty(bounds[-1], np.int64), np.empty(bounds[-1], solution.dtype))
    _donate(solution, tree, groups, donors, streams(rng, 1)[0], moves)
    return moves


@kernel
def _donate(
    solution: Solutions,
    tree: Tree,
    groups: Integers,
    donors: Solutions,
    stream: Words,
    moves: Moves,
) -> None:
    for move, group in enumerate(groups):
        first, offset = below(stream, len(donors)), tree.starts[group] - moves.bounds[move]
        for tried in range(len(donors)):
            donor, differs = (first + tried) % len(donors), False
            for place in range(moves.bounds[move], moves.bounds[move + 1]):
                variable = moves.variables[place] = tree.variables[place + offset]
                moves.labels[place] = donors[donor, variable]
                differs |= donors[donor, variable] != solution[variable]
            if differs:
                break


@kernel
def apply(moves: Moves, first: int, solution: Solutions, trials: Solutions) -> None:
    """Fill each row of `trials` with the solution after one move, from move `first` on."""
    for row in range(len(trials)):
        for variable in range(len(solution)):
            trials[row, variable] = solution[variable]
        for place in range(moves.bounds[first + row], moves.bounds[first + row + 1]):
            trials[row, moves.variables[place]] = moves.labels[place]
