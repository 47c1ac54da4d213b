"""What the data said about a graph: its score, and the worth of each edge."""

from typing import Any, Literal, NamedTuple, TypeAlias

import attrs

from edakit.dag import FamilyScorer, Score
from problems.bayesnet.data.scoring import scorer_for
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.probabilities import Parents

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


@attrs.frozen(eq=False)
class Assessment:
    """Makes the findings when they are first wanted."""

    table: Table
    parents: Parents
    score: Score
    scorer: FamilyScorer | None = None

    def __call__(self) -> Findings:
        scorer = scorer_for(self.table, self.score) if self.scorer is None else self.scorer
        return _assess(self.table, self.parents, self.score, scorer)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the scorer, which can be far larger than the table."""
        return Assessment, (self.table, self.parents, self.score)


def _assess(table: Table, parents: Parents, score: Score, scorer: FamilyScorer) -> Findings:
    families = [float(scorer.family(child, family)) for child, family in enumerate(parents)]
    strengths = [
        families[child] - float(scorer.family(child, [kept for kept in family if kept != parent]))
        for child, family in enumerate(parents)
        for parent in family
    ]
    return Findings(
        score.name, sum(families), table.rows, tuple(strengths), tuple(map(str, table.decisions))
    )
