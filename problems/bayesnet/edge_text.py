"""Edges in words, for the terminal and for every format that explains itself."""

import re

from problems.bayesnet.network.findings import Direction, Edge
from problems.bayesnet.network.model import NetworkModel

MEANINGS: dict[Direction, str] = {
    "supported": "direction supported by the data",
    "imposed": "direction follows from the constraints",
    "arbitrary": "direction arbitrary",
}
COLOURS: dict[Direction, str] = {
    "supported": "#2f4b6e",
    "imposed": "#1b7f5c",
    "arbitrary": "#c96a12",
}
ARROWS: dict[Direction, str] = {"supported": "->", "imposed": "=>", "arbitrary": "--"}
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out the control characters, which XML forbids and which a terminal would obey."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def edge_text(parent: str, arrow: str, child: str) -> str:
    return printable(" ".join(f"{parent} {arrow} {child}".splitlines()))


def strongest_first(network: NetworkModel) -> list[Edge]:
    return sorted(network.edge_details, key=lambda edge: -(edge.strength or 0))


def summarise_edge(edge: Edge) -> str:
    facts = [MEANINGS[edge.direction]]
    if edge.strength is not None:
        facts.append(f"strength {edge.strength:,.1f}")
    if edge.confidence is not None:
        facts.append(f"confidence {edge.confidence:.0%}")
    return f"{edge_text(edge.parent, ARROWS[edge.direction], edge.child)}: {', '.join(facts)}"


def describe_edges(network: NetworkModel, most: int | None) -> str:
    edges = strongest_first(network)[:most]
    if not network.arcs:
        return "no edges"
    lines = [
        "  strength  " * bool(network.findings)
        + "confidence  " * bool(network.confidences)
        + "edge"
    ]
    for edge in edges:
        strength = "" if edge.strength is None else f"{edge.strength:10,.1f}  "
        confidence = "" if edge.confidence is None else f"{edge.confidence:10.0%}  "
        text = edge_text(edge.parent, ARROWS[edge.direction], edge.child)
        lines.append(strength + confidence + text)
    if len(edges) < len(network.arcs):
        lines.append(f"and {len(network.arcs) - len(edges):,} more")
    used = {edge.direction for edge in edges}
    key = [
        f"{ARROWS[direction]} {text}" for direction, text in MEANINGS.items() if direction in used
    ]
    return "\n".join([*lines, f"({'; '.join(key)})"])
