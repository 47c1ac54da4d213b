"""What the data said about a graph. `records` holds it, and `assessment` works it out."""

from problems.bayesnet.network.findings.records import (
    Confidences,
    CrossTable,
    Curve,
    Direction,
    Edge,
    Findings,
    GivenConstraints,
)

__all__ = [
    "Confidences",
    "CrossTable",
    "Curve",
    "Direction",
    "Edge",
    "Findings",
    "GivenConstraints",
]
