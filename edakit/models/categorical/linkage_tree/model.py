"""A model of which variables belong together: a tree of ever larger groups."""

from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.checks import whole
from edakit.compiled import below, kernel, streams
from edakit.models.categorical.linkage_tree.dependence import distances
from edakit.models.categorical.marginals import frequencies
from edakit.models.categorical.probability_vector import ProbabilityVector, Vector
from edakit.models.drawing.dendrogram import draw_dendrogram
from edakit.spaces import LabelSpace
from edakit.storage import stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@stored("linkage-tree.tree", version_1="edakit.models.linkage_tree:Tree")
class Tree(NamedTuple):
    """Group g is `variables[starts[g] : starts[g] + sizes[g]]`. Parts come before their whole."""

    variables: Integers
    starts: Integers
    sizes: Integers
    parents: Integers  # the root is its own parent
    heights: Floats  # the mean distance between a group's two halves; 0 for a single variable

    def members(self, group: int) -> Integers:
        return self.variables[self.starts[group] :][: self.sizes[group]]

    def distinct(self) -> Integers:
        """The groups worth moving: all but the root, and the parts of a perfectly linked group."""
        return np.flatnonzero(self.heights[self.parents[:-1]] > 0)


@stored("linkage-tree", version_1="edakit.models.linkage_tree:Linkage")
class Linkage(NamedTuple):
    """Solutions to copy from, and their tree. Variables are drawn from `free` by `freedom`."""

    donors: Solutions
    tree: Tree
    free: Vector
    freedom: Floats


@attrs.frozen
class FittedTree:
    """`groups` lists the linked groups of variables by name, with the most tightly linked first."""

    groups: list[tuple[str | int, ...]]
    distances: list[float]


@attrs.frozen(eq=False)
class FittedLinkage(FittedTree):
    """A linkage tree with the solutions that it was learned from.

    Its *pieces* are the largest groups whose variables depend on each other more than chance
    explains. As a distribution, it takes each piece from a random one of those solutions.
    """

    space: LabelSpace = attrs.field(repr=False)
    linkage: Linkage = attrs.field(repr=False)

    @property
    def arcs(self) -> list[tuple[int, int]]:
        """The pairs of variable indexes within each piece, the lower index first."""
        pieces = _variables_of_pieces(self.linkage)
        return sorted(pair for piece in pieces for pair in combinations(sorted(piece.tolist()), 2))

    def likeliest(self) -> Any:
        """The solution that has the commonest labels of each piece."""
        return self.space.decode(LinkageTree().mode(self.linkage, self.space))

    def plot(self, axes: "Axes | None" = None) -> "Figure":
        """Draws the tree as a dendrogram, on `axes` or on a new figure, and returns the figure."""
        tree = self.linkage.tree
        names = [self.space.names[variable] for variable in tree.variables]
        return draw_dendrogram(names, tree.starts, tree.parents, tree.heights, axes)


@attrs.frozen
class LinkageTree:
    """Clusters the variables by mutual information, and copies linked groups whole.

    Args:
        most_variables: Where more than this many vary, each tree takes that many at random, since
            time and memory grow with their square.
    """

    most_variables: int = attrs.field(default=2000, validator=whole(2))

    def learn(self, solutions: Solutions, rng: np.random.Generator) -> Tree:
        """The average-linkage tree of the variables that vary. Ties are broken at random."""
        from scipy.cluster.hierarchy import linkage

        varying = np.flatnonzero((solutions != solutions[0]).any(axis=0))
        variables = rng.permutation(varying)[: self.most_variables]
        if len(variables) < 2:
            return _lay_out(variables, np.empty((0, 4)))
        return _lay_out(variables, linkage(distances(solutions[:, variables]), "average"))

    def start(self, space: LabelSpace, prior: Floats) -> Linkage:
        nobody = np.zeros((1, len(space)), space.dtype)
        tree = _lay_out(np.empty(0, np.int64), np.empty((0, 4)))
        return Linkage(nobody, tree, ProbabilityVector().start(space, prior), np.ones(len(space)))

    def sample(self, linkage: Linkage, count: int, rng: np.random.Generator) -> Solutions:
        donors = linkage.donors
        solutions = donors[rng.integers(len(donors), size=count)]
        pieces = _pieces(linkage.tree, len(donors))
        _recombine(linkage.tree, pieces, donors, streams(rng, 1)[0], solutions)
        if linkage.freedom.any():
            drawn = ProbabilityVector().sample(linkage.free, count, rng)
            np.copyto(solutions, drawn, where=rng.random(drawn.shape) < linkage.freedom)
        return solutions

    def update(self, linkage: Linkage, selected: Solutions, rng: np.random.Generator) -> Linkage:
        freedom = np.zeros_like(linkage.freedom)
        return Linkage(selected, self.learn(selected, rng), linkage.free, freedom)

    def marginals(self, linkage: Linkage) -> Floats:
        free, freedom = linkage.free.probabilities, linkage.freedom[:, None]
        return freedom * free + (1 - freedom) * frequencies(linkage.donors, free.shape[1])

    def blend(
        self, linkage: Linkage, variables: Integers, targets: Floats, share: float
    ) -> Linkage:
        if not share:
            return linkage
        free, freedom = linkage.free.probabilities.copy(), linkage.freedom.copy()
        kept = (1 - share) * freedom[variables, None]
        free[variables] = (kept * free[variables] + share * targets) / (kept + share)
        freedom[variables] = kept[:, 0] + share
        return linkage._replace(free=linkage.free._replace(probabilities=free), freedom=freedom)

    def mode(self, linkage: Linkage, space: LabelSpace) -> Solutions:
        """A variable that is more often drawn freely than copied counts as independent."""
        solution: Solutions = self.marginals(linkage).argmax(axis=1).astype(space.dtype)
        for piece in _variables_of_pieces(linkage):
            copied = piece[linkage.freedom[piece] <= 0.5]
            distinct, counts = np.unique(linkage.donors[:, copied], axis=0, return_counts=True)
            solution[copied] = distinct[counts.argmax()]
        return solution

    def inspect(self, linkage: Linkage, space: LabelSpace) -> FittedLinkage:
        tree, names = linkage.tree, space.names
        groups = [group for group in tree.distinct() if tree.sizes[group] > 1]
        named = [tuple(names[each] for each in sorted(tree.members(group))) for group in groups]
        return FittedLinkage(named, tree.heights[groups].tolist(), space, linkage)

    def fitted(self, donors: Solutions, tree: Tree, space: LabelSpace) -> FittedLinkage:
        """The `result.model` of an algorithm that called `learn` itself, on these solutions."""
        free = ProbabilityVector().start(space, space.uniform())
        return self.inspect(Linkage(donors, tree, free, np.zeros(len(space))), space)


@kernel
def _lay_out(leaves: Integers, merges: Floats) -> Tree:
    """Order the variables so that every group of scipy's linkage matrix is one run of them."""
    count, groups = len(leaves), len(leaves) + len(merges)
    variables, heights = np.empty(count, np.int64), np.zeros(groups)
    starts, sizes = np.zeros(groups, np.int64), np.empty(groups, np.int64)
    parents = np.empty(groups, np.int64)
    for group in range(groups):
        parents[group] = group
        sizes[group] = 1 if group < count else int(merges[group - count, 3])
    for group in range(groups - 1, count - 1, -1):
        left, right = int(merges[group - count, 0]), int(merges[group - count, 1])
        parents[left] = parents[right] = group
        starts[left], starts[right] = starts[group], starts[group] + sizes[left]
        heights[group] = merges[group - count, 2]
    for leaf in range(count):
        variables[starts[leaf]] = leaves[leaf]
    return Tree(variables, starts, sizes, parents, heights)


def _pieces(tree: Tree, rows: int) -> Integers:
    """The largest groups whose halves depend on each other more than chance explains.

    Chance is what so few rows show anyway or, if that is more, twice the dependence of the
    root's halves, which are the least related.
    """
    chance = max(2 * (1 - tree.heights.max(initial=0)), 1 / rows)
    is_cut = (1 - tree.heights <= chance) & (tree.sizes > 1)
    is_root = tree.parents == np.arange(len(tree.parents))
    return np.flatnonzero(~is_cut & (is_cut[tree.parents] | is_root))


def _variables_of_pieces(linkage: Linkage) -> list[Integers]:
    """Of the pieces that have two or more."""
    tree = linkage.tree
    pieces = _pieces(tree, len(linkage.donors))
    return [tree.members(piece) for piece in pieces if tree.sizes[piece] > 1]


@kernel
def _recombine(
    tree: Tree, pieces: Integers, donors: Solutions, stream: Words, solutions: Solutions
) -> None:
    """Take each piece of each solution from a donor of its own."""
    for row in range(len(solutions)):
        for group in pieces:
            donor = below(stream, len(donors))
            for place in range(tree.starts[group], tree.starts[group] + tree.sizes[group]):
                solutions[row, tree.variables[place]] = donors[donor, tree.variables[place]]
