"""The pyramid's populations, each with the groups of variables that its linkage tree has."""

import math
from typing import NamedTuple

import attrs
import numpy as np

from edakit.arrays import Integers, Solutions
from edakit.models.categorical.linkage_tree.model import LinkageTree
from edakit.storage import stored

# A level keeps its latest solutions only, so memory is bounded.
MAX_LEVELS = 32
MAX_LEVEL_ROWS = 2048
LEVEL_CELLS = 2**22

# A tree costs more than a mix, so it is learned again only once this share of a level is new.
STALE_SHARE = 1 / 32


@stored("pyramid.groups")
class Groups(NamedTuple):
    """Each row of `spans` bounds one group in `leaves`. The smallest groups come first."""

    leaves: Integers
    spans: Integers
    joined: int  # how many solutions had joined the level when these were learned


@stored("pyramid.levels")
@attrs.define
class Levels:
    solutions: Solutions  # levels x rows x variables, with spare rows
    counts: Integers = attrs.Factory(lambda: np.zeros(MAX_LEVELS, np.int64))
    joined: list[int] = attrs.Factory(list)
    groups: dict[int, Groups] = attrs.Factory(dict)

    def __len__(self) -> int:
        return len(self.joined)

    def members(self, level: int) -> Solutions:
        return self.solutions[level, : self.counts[level]]

    def join(self, level: int, solution: Solutions) -> None:
        """Add a solution to a level. In a full level it takes the place of the oldest."""
        if level >= MAX_LEVELS:
            return
        if level == len(self):
            self.joined.append(0)
            self.solutions = np.pad(self.solutions, [(0, 1), (0, 0), (0, 0)])
        most = min(math.ceil(LEVEL_CELLS / len(solution)), MAX_LEVEL_ROWS)
        row = self.joined[level] % most
        if row == self.solutions.shape[1]:
            self.solutions = np.pad(self.solutions, [(0, 0), (0, min(row + 1, most - row)), (0, 0)])
        self.solutions[level, row] = solution
        self.joined[level] += 1
        self.counts[level] = min(self.joined[level], most)

    def groups_of(self, level: int, model: LinkageTree, rng: np.random.Generator) -> Groups:
        """The level's linked groups of two or more variables."""
        known, joined = self.groups.get(level), self.joined[level]
        if known is None or joined - known.joined >= STALE_SHARE * self.counts[level]:
            tree = model.learn(self.members(level), rng)
            groups = rng.permutation(tree.distinct())
            groups = groups[tree.sizes[groups] > 1]
            groups = groups[tree.sizes[groups].argsort(kind="stable")]
            starts = tree.starts[groups]
            spans = np.column_stack([starts, starts + tree.sizes[groups]])
            self.groups[level] = Groups(tree.variables, spans, joined)
        return self.groups[level]
