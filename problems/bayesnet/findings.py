"""What the data said about a graph: its score, and the worth of each edge."""

from typing import Literal, NamedTuple, TypeAlias

import attrs

from edakit.dag import Scorer
from problems.bayesnet.probabilities import Parents
from problems.bayesnet.table import Table

Direction: TypeAlias = Literal["supported", "imposed", "arbitrary"]


class Edge(NamedTuple):
    """An edge, with all that is known of it."""

    parent: str
    child: str
    direction: Direction
    """Whether the data or the constraints settle which way it points, or neither does."""
    strength: float | None = None
    """The score that is lost without it."""
    confidence: float | None = None
    """The share of bootstrap networks that join the two variables."""
    direction_confidence: float | None = None
    """Among those networks, the share that point this way."""


@attrs.frozen
class Findings:
    """A summary that outlives the table. `strengths` are in the order of the network's edges."""

    score_name: str
    score: float
    rows: int
    strengths: tuple[float, ...]
    decisions: tuple[str, ...]


def assess(table: Table, parents: Parents, score: str, equivalent_sample_size: float) -> Findings:
    scorer = Scorer(table.codes, table.sizes, score, table.counts, equivalent_sample_size)
    families = [float(scorer.family(child, family)) for child, family in enumerate(parents)]
    strengths = [
        families[child] - float(scorer.family(child, [kept for kept in family if kept != parent]))
        for child, family in enumerate(parents)
        for parent in family
    ]
    return Findings(
        score, sum(families), table.rows, tuple(strengths), tuple(map(str, table.decisions))
    )
