"""The graph alone, for other programs to draw or analyse: DOT and GraphML."""

import json
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from problems.bayesnet.edge_text import COLOURS, printable
from problems.bayesnet.formats.exchange.xml_tree import xml_text
from problems.bayesnet.network.findings import Edge
from problems.bayesnet.network.model import NetworkModel

DOT_STYLES = {
    "supported": "",
    "imposed": ", arrowhead=empty",
    "arbitrary": ", dir=none, style=dashed",
}


def edge_facts(edge: Edge) -> dict[str, Any]:
    """What is known of an edge, apart from its ends."""
    facts = list(edge._asdict().items())[2:]
    return {key: value for key, value in facts if value is not None}


def _quoted(text: str) -> str:
    escaped = printable(text).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + escaped.replace("\n", "\\n").replace("\r", "\\r") + '"'


def to_dot(network: NetworkModel) -> str:
    lines = ["digraph network {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    parents = {parent for parent, _ in network.edges}
    for name in (
        *network.variables,
        *(n for n in network.names[len(network.variables) :] if n in parents),
    ):
        # Graphviz reads "&lt;" as "<", and takes a name that starts with "%" for one of its own
        needs_label = "&" in name or name.startswith("%")
        label = f" [label={_quoted(name.replace('&', '&amp;'))}]" if needs_label else ""
        lines.append(f"  {_quoted(name)}{label};")
    for edge in network.edge_details:
        facts = ", ".join(f'{key}="{value}"' for key, value in edge_facts(edge).items())
        style = f'color="{COLOURS[edge.direction]}"{DOT_STYLES[edge.direction]}'
        lines.append(f"  {_quoted(edge.parent)} -> {_quoted(edge.child)} [{facts}, {style}];")
    return "\n".join([*lines, "}\n"])


def to_graphml(network: NetworkModel, notices: list[str]) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = [
        ("node", "label", "string"),
        ("node", "states", "string"),
        ("edge", "direction", "string"),
    ]
    keys += [("edge", key, "double") for key in Edge._fields[3:]]
    for owner, key, kind in keys:
        SubElement(root, "key", {"id": key, "for": owner, "attr.name": key, "attr.type": kind})
    graph = SubElement(root, "graph", edgedefault="directed")
    for name, states in zip(network.names, network.states, strict=True):
        if printable(name) != name:
            notices.append(f"in GraphML, the control characters of {name!r} are spelled out")
        node = SubElement(graph, "node", id=printable(name))
        SubElement(node, "data", key="label").text = printable(name)
        SubElement(node, "data", key="states").text = json.dumps(states)
    for edge in network.edge_details:
        link = SubElement(
            graph, "edge", source=printable(edge.parent), target=printable(edge.child)
        )
        for key, value in edge_facts(edge).items():
            SubElement(link, "data", key=key).text = str(value)
    return xml_text(root)
