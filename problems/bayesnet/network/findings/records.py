"""What is kept of the data and the search. It is all plain values, which JSON holds exactly."""

from typing import Literal, NamedTuple, TypeAlias

import attrs

Direction: TypeAlias = Literal["supported", "imposed", "arbitrary"]
Confidences: TypeAlias = tuple[tuple[float, float], ...]
"""For each edge: the confidence in it, and in its direction."""


class Edge(NamedTuple):
    """An edge, with all that is known of it."""

    parent: str
    child: str
    direction: Direction
    """Whether the data settles which way it points, or the user did, or neither."""
    strength: float | None = None
    """The score that is lost without it, whichever of the equivalent graphs the network is."""
    confidence: float | None = None
    """The share of rival networks that join the two variables."""
    direction_confidence: float | None = None
    """Among those, the share that point this way. One that leaves it open counts half."""


class CrossTable(NamedTuple):
    """The rows in which both ends of an edge have answers, by groups of their states or numbers."""

    parent_groups: tuple[str, ...]
    child_groups: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    """Parent's group x child's group. Under survey weights, they are scaled to the same total."""
    means: tuple[float | None, ...] | None = None
    """If the child is a measurement, its mean in each of the parent's groups that has rows."""
    skipped: int = 0
    """The rows that are left out because one of the two is not applicable."""


class Curve(NamedTuple):
    """The child along its parent, in the data and in the network, over the same rows: those in
    which the child and all its parents are known, and both ends were asked."""

    groups: tuple[str, ...]
    """Of the parent's states or numbers. One of very few rows is left out."""
    places: tuple[float, ...] | None
    """If the parent is a measurement, its mean in each group."""
    rows: int
    states: tuple[int, ...] | None
    """If the child is a category, the states whose shares follow. Otherwise its mean does."""
    observed: tuple[tuple[float, ...], ...]
    """Those states, or the one mean, x groups."""
    errors: tuple[tuple[float, ...], ...]
    fitted: tuple[tuple[float, ...], ...]
    """The mean, over each group's rows, of what the network expects given their parents."""


class GivenConstraints(NamedTuple):
    """The constraints of a search, as the user named them."""

    required: tuple[tuple[str, str], ...] = ()
    forbidden: tuple[tuple[str, str], ...] = ()
    tiers: tuple[tuple[str, ...], ...] = ()
    max_parents: int | None = None


@attrs.frozen
class Findings:
    """A summary that outlives the table. What goes by edge is in the order of the network's edges.

    A file of version 1 has only the first five.
    """

    score_name: str
    score: float
    rows: int
    strengths: tuple[float, ...]
    decisions: tuple[str, ...]
    cross_tables: tuple[CrossTable, ...] = ()
    source: str | None = None
    """The name of the table's file, without its folder."""
    subjects: int | None = None
    """How many there are, if rows share them."""
    penalty: float | None = None
    """The factor on the score's costs, if it has one."""
    is_learned: bool = True
    """False if the graph was given, and only fitted."""
    seed: int | None = None
    constraints: GivenConstraints | None = None
    likely_edges: tuple[Edge, ...] = ()
    """The edges that the network lacks and many of its rivals have, the likeliest first."""
    misfit: bool = False
    """Whether the data bears out the graph's independences too little for any direction."""
    is_proven: bool = False
    """Whether it is proven that no graph within the constraints scores higher."""
    has_filled_blanks: bool = False
    """Whether the table had blanks. The score and any proof are then those of the filled table."""
    effective_rows: float | None = None
    """If the rows have survey weights: how many of equal weight they are worth."""
    resamples: int | None = None
    """If the confidences are a bootstrap's, its size."""
    cut_short: str | None = None
    """What a time limit or an interrupt left undone, in words, if anything."""
    experiments: tuple[tuple[str, ...], ...] = ()
    """Each choice of variables that were set together in some rows."""

    @property
    def standing(self) -> str:
        """What is known of the score's optimality, in words."""
        if not self.is_proven:
            return "not proven optimal"
        return "proven optimal" + " for the table with its blanks filled" * self.has_filled_blanks
