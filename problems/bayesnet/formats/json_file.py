"""Our own format, which loses nothing."""

import json
from collections.abc import Sequence
from typing import Any

import attrs

from problems.bayesnet.formats.json_distributions import Family, entries_of, read_distribution
from problems.bayesnet.network.findings import Findings
from problems.bayesnet.network.model import NetworkModel

FORMAT = "edakit-network"
VERSIONS = (1, 2)  # the first holds only tables, and is written whenever that is enough


def to_json(network: NetworkModel) -> str:
    """One line a variable and one an edge, so that two files can be compared line by line."""
    variables = [
        {
            "name": name,
            "states": labels,
            "parents": [network.names[parent] for parent in family],
            **entries_of(distribution, _family(network.names, network.states, family)),
        }
        for name, labels, family, distribution in zip(
            network.names, network.states, network.parents, network.distributions, strict=True
        )
    ]
    version = 1 if all("table" in variable for variable in variables) else 2
    edges = [
        {**edge._asdict(), "constrained": arc in network.imposed}
        for arc, edge in zip(network.arcs, network.edge_details, strict=True)
    ]
    findings = network.findings and attrs.asdict(
        network.findings, filter=attrs.filters.exclude("strengths")
    )
    return (
        f'{{"format": "{FORMAT}", "version": {version},\n"findings": {_dump(findings)},\n'
        f'"edges": {_lines(edges)},\n"variables": {_lines(variables)}}}\n'
    )


def _family(
    names: Sequence[str], states: Sequence[Sequence[str]], parents: Sequence[int]
) -> Family:
    return {names[parent]: states[parent] for parent in parents}


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _lines(items: list[Any]) -> str:
    return "[\n" + ",\n".join(f"  {_dump(item)}" for item in items) + "\n]"


def from_json(text: str) -> NetworkModel:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise ValueError("it is nested too deeply to be a network") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is not a network that edakit saved (with --out FILE.json, or `save`)")
    if (version := document.get("version")) not in VERSIONS:
        raise ValueError(f"it has format version {version!r}; this edakit reads 1 and 2")
    try:
        return _network(document)
    except KeyError as error:
        raise ValueError(f"it has no entry for {error}") from None
    except (TypeError, AttributeError, OverflowError) as error:
        raise ValueError(f"an entry is of the wrong type: {error}") from None


def _network(document: dict[str, Any]) -> NetworkModel:
    variables = document["variables"]
    index = {variable["name"]: position for position, variable in enumerate(variables)}
    for variable in variables:
        if not isinstance(variable["states"], list):
            raise ValueError(f"the states of {variable['name']!r} must be a list")
        if unknown := [parent for parent in variable["parents"] if parent not in index]:
            raise ValueError(f"{unknown[0]!r}, a parent of {variable['name']!r}, is no variable")
    names, states = [each["name"] for each in variables], [each["states"] for each in variables]
    parents = [[index[parent] for parent in variable["parents"]] for variable in variables]
    distributions = [
        read_distribution(variable, _family(names, states, family))
        for variable, family in zip(variables, parents, strict=True)
    ]
    network = NetworkModel(names, states, parents, distributions)
    if "edges" not in document:
        return network
    listed = {(edge["parent"], edge["child"]): edge for edge in document["edges"]}
    if odd := sorted(set(listed) ^ set(network.edges)):
        raise ValueError(f'"edges" and "parents" disagree about {odd[0][0]!r} -> {odd[0][1]!r}')
    edges = [listed[pair] for pair in network.edges]
    imposed = [
        arc for arc, edge in zip(network.arcs, edges, strict=True) if edge.get("constrained")
    ]
    findings = confidences = None
    if summary := document.get("findings"):
        findings = Findings(
            str(summary["score_name"]),
            float(summary["score"]),
            int(summary["rows"]),
            tuple(float(edge["strength"]) for edge in edges),
            tuple(map(str, summary["decisions"])),
        )
    if any(edge.get("confidence") is not None for edge in edges):
        confidences = tuple(
            (float(edge["confidence"]), float(edge["direction_confidence"])) for edge in edges
        )
    return attrs.evolve(network, imposed=imposed, findings=findings, confidences=confidences)
