"""Edges in words, for the terminal and for every format that explains itself."""

import re
from collections.abc import Sequence

from problems.bayesnet.network.findings import Direction, Edge
from problems.bayesnet.network.model import NetworkModel

MEANINGS: dict[Direction, str] = {
    "supported": "direction supported by the data",
    "imposed": "direction imposed by constraints, time, a skip rule or a given graph",
    "arbitrary": "direction not settled",
}
COLOURS: dict[Direction, str] = {
    "supported": "#2f4b6e",
    "imposed": "#1b7f5c",
    "arbitrary": "#c96a12",
}
ARROWS: dict[Direction, str] = {"supported": "->", "imposed": "=>", "arbitrary": "--"}
MISFIT = (
    "No direction is supported unless an experiment shows it: the variables depend on one another "
    "too widely for the data to tell.\nTiers can say which come first."
)
MAX_LIKELY_EDGES = 10  # in a description that is cut short
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def meanings(network: NetworkModel) -> dict[Direction, str]:
    """With only those sources of an imposed direction that the network has."""
    findings = network.findings
    given = findings and findings.constraints
    has = {
        "constraints": given and (given.required or given.forbidden or given.tiers),
        "time": network.timeline,
        "skip rules": network.skips,
        "the given graph": not (findings and findings.is_learned),
    }
    sources = [source for source, is_there in has.items() if is_there] or ["constraints"]
    return MEANINGS | {"imposed": f"direction imposed by {' or '.join(sources)}"}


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
    findings, edges = network.findings, strongest_first(network)
    likely = findings.likely_edges if findings else ()
    lines = ["no edges"]
    if edges:
        heading = "  strength  " * bool(findings) + "confidence  " * bool(network.confidences)
        lines = [f"{heading}edge", *_rows(edges, most)]
    most_likely = None if most is None else min(most, MAX_LIKELY_EDGES)
    if likely:
        lines.append("likely, though not in the network:")
        lines += [" " * 12 + row for row in _rows(likely, most_likely)]
    used = {edge.direction for edge in (*edges[:most], *likely[:most_likely])}
    if key := [f"{ARROWS[each]} {text}" for each, text in MEANINGS.items() if each in used]:
        lines.append(f"({'; '.join(key)})")
    if findings and findings.misfit:
        lines.append(MISFIT)
    if findings and findings.cut_short:
        lines.append(printable(findings.cut_short))
    return "\n".join(lines)


def _rows(edges: Sequence[Edge], most: int | None) -> list[str]:
    rows = []
    for edge in edges[:most]:
        strength = "" if edge.strength is None else f"{edge.strength:10,.1f}  "
        confidence = "" if edge.confidence is None else f"{edge.confidence:10.0%}  "
        text = edge_text(edge.parent, ARROWS[edge.direction], edge.child)
        rows.append(strength + confidence + text)
    if len(rows) < len(edges):
        rows.append(f"and {len(edges) - len(rows):,} more")
    return rows
