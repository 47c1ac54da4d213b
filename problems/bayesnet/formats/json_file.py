"""Our own format, which loses nothing."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
from attrs.converters import optional

from problems.bayesnet.data.skips import Skip, rules_of
from problems.bayesnet.data.time.clock import Clock
from problems.bayesnet.data.time.timeline import ClockTerm, Timeline
from problems.bayesnet.formats.json_distributions import (
    Family,
    entries_of,
    read_distribution,
    read_limit,
)
from problems.bayesnet.formats.json_migration import read_old_distribution, read_old_skips
from problems.bayesnet.network.findings import (
    CrossTable,
    Curve,
    Direction,
    Edge,
    Findings,
    GivenConstraints,
)
from problems.bayesnet.network.findings.moments import Moments, line_owners
from problems.bayesnet.network.model import NetworkModel

FORMAT = "edakit-network"
VERSIONS = (1, 2, 3)  # the first is written whenever it holds all that there is
Label: TypeAlias = str | int | float | bool


def to_json(network: NetworkModel) -> str:
    """One line a variable and one an edge, so that two files can be compared line by line."""
    variables = [
        {
            "name": name,
            "states": states,
            **_labels_entry(states, labels),
            "parents": [network.names[parent] for parent in family],
            **entries_of(distribution, _family(network.names, network.states, family)),
        }
        for name, states, labels, family, distribution in zip(
            network.names,
            network.states,
            network.labels,
            network.parents,
            network.distributions,
            strict=True,
        )
    ]
    for variable in {skip.variable for skip in network.skips}:
        rules = rules_of(network.skips, variable)
        variables[variable]["skips"] = [_skip_entries(network, skip) for skip in rules]
    edges = [
        {**edge._asdict(), "constrained": arc in network.imposed}
        for arc, edge in zip(network.arcs, network.arc_details, strict=True)
    ]
    findings, is_plain = None, all("table" in each and "labels" not in each for each in variables)
    if found := network.findings:
        findings = _first_findings(found)
        if found != Findings(**findings, strengths=found.strengths):
            findings, is_plain = findings | _later_findings(found), False
        for edge, table in zip(edges, found.cross_tables, strict=False):
            edge["cross_table"] = table._asdict()
        for edge, curve in zip(edges, network.curves if found.cross_tables else (), strict=False):
            edge["curve"] = curve and curve._asdict()
    version = 1 if is_plain and not (network.skips or network.moments or network.timeline) else 3
    time = f'"time": {_dump(_time_entries(network.timeline))},\n' if network.timeline else ""
    moments = f',\n"moments": {_moments_text(network.moments)}' if network.moments else ""
    return (
        f'{{"format": "{FORMAT}", "version": {version},\n"findings": {_dump(findings)},\n'
        f'{time}"edges": {_lines(edges)},\n"variables": {_lines(variables)}{moments}}}\n'
    )


def _moments_text(moments: Moments) -> str:
    entries = {name: np.asarray(own).tolist() for name, own in moments._asdict().items()}
    return json.dumps(entries, separators=(",", ":"))


def _read_moments(entry: dict[str, Any], network: NetworkModel) -> Moments:
    rows, *arrays = (np.array(entry[name], np.float64) for name in Moments._fields)
    moments, width = Moments(float(rows), *arrays), len(line_owners(network))
    is_finite = all(np.isfinite(own).all() for own in moments)
    is_shaped = [own.shape for own in arrays] == [(width,) * axes for axes in (1, 1, 2, 2)]
    if not (is_finite and is_shaped and moments.rows > 0 and (moments.scales > 0).all()):
        raise ValueError('its "moments" do not suit its variables: delete them if it was edited')
    return moments


def _time_entries(timeline: Timeline) -> dict[str, Any]:
    terms = [term._asdict() for term in timeline.terms]
    return timeline._asdict() | {"clock": timeline.clock._asdict(), "terms": terms}


def _read_timeline(entry: dict[str, Any], variables: int) -> Timeline:
    lagged = tuple((int(variable), int(lag)) for variable, lag in entry["lagged"])
    terms = (ClockTerm(**each | {"children": tuple(each["children"])}) for each in entry["terms"])
    timeline = Timeline(
        Clock(**entry["clock"]), int(entry["present"]), lagged, tuple(terms), tuple(entry["shared"])
    )
    is_chained = {(variable, lag - 1) for variable, lag in lagged} <= {*timeline.sources}
    if not is_chained or len(timeline.sources) + len(timeline.terms) != variables:
        raise ValueError('"time" must account for each variable, and skip no lag')
    return timeline


def _labels_entry(states: Sequence[str], labels: Sequence[Any]) -> dict[str, list[Label]]:
    """A label that JSON has no type for, such as a date, is kept as its state's text."""

    def kept(state: str, label: Any) -> Label:
        label = label.item() if isinstance(label, np.generic) else label
        is_finite = not isinstance(label, float) or math.isfinite(label)
        return label if isinstance(label, Label) and is_finite else state

    written = list(map(kept, states, labels))
    return {} if written == list(states) else {"labels": written}


def _skip_entries(network: NetworkModel, skip: Skip) -> dict[str, Any]:
    """Without what is at its default."""
    given = {
        key: own for key, own in skip._asdict().items() if own != Skip._field_defaults.get(key)
    }
    del given["variable"]
    states = [network.states[skip.filter][state] for state in skip.states]
    return given | {"filter": network.names[skip.filter]} | ({"states": states} if states else {})


def _first_findings(findings: Findings) -> dict[str, Any]:
    """All that version 1 has."""
    return {
        "score_name": findings.score_name,
        "score": findings.score,
        "rows": findings.rows,
        "decisions": findings.decisions,
    }


def _later_findings(findings: Findings) -> dict[str, Any]:
    return {
        "source": findings.source,
        "subjects": findings.subjects,
        "penalty": findings.penalty and float(findings.penalty),
        "is_learned": findings.is_learned,
        "seed": findings.seed,
        "constraints": findings.constraints and findings.constraints._asdict(),
        "misfit": findings.misfit,
        "is_proven": findings.is_proven,
        "has_filled_blanks": findings.has_filled_blanks,
        "effective_rows": findings.effective_rows,
        "resamples": findings.resamples,
        "cut_short": findings.cut_short,
        "experiments": findings.experiments,
        "likely_edges": [edge._asdict() for edge in findings.likely_edges],
    }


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
        raise ValueError(f"it has format version {version!r}; this edakit reads 1 to 3")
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
    read = read_distribution if document["version"] == VERSIONS[-1] else read_old_distribution
    distributions = []
    for variable, family in zip(variables, parents, strict=True):
        try:
            distributions.append(read(variable, _family(names, states, family)))
        except ValueError as error:
            raise ValueError(f"in the distribution of {variable['name']!r}: {error}") from None
    skips = [
        _read_skip(entry, place, index, states)
        for place, variable in enumerate(variables)
        for entry in variable.get("skips", ())
    ]
    if document["version"] == 2:
        skips = list(read_old_skips(names, states, parents))
    labels = _read_labels(variables)
    network = NetworkModel(names, states, parents, distributions, labels=labels, skips=skips)
    if "time" in document:
        network = attrs.evolve(network, timeline=_read_timeline(document["time"], len(names)))
    if "edges" not in document:
        return network
    listed = {(edge["parent"], edge["child"]): edge for edge in document["edges"]}
    if odd := sorted(set(listed) ^ set(network.named_arcs)):
        raise ValueError(f'"edges" and "parents" disagree about {odd[0][0]!r} -> {odd[0][1]!r}')
    edges = [listed[pair] for pair in network.named_arcs]
    imposed = [
        arc for arc, edge in zip(network.arcs, edges, strict=True) if edge.get("constrained")
    ]
    findings = confidences = None
    if summary := document.get("findings"):
        findings = _read_findings(summary, edges, index)
    if any(edge.get("confidence") is not None for edge in edges):
        confidences = tuple(
            (float(edge["confidence"]), float(edge["direction_confidence"])) for edge in edges
        )
    curves = tuple(optional(_read_curve)(edge.get("curve")) for edge in edges)
    moments = _read_moments(document["moments"], network) if "moments" in document else None
    return attrs.evolve(
        network,
        imposed=imposed,
        findings=findings,
        confidences=confidences,
        curves=curves,
        moments=moments,
    )


def _read_skip(
    entry: dict[str, Any], variable: int, index: dict[str, int], states: list[list[str]]
) -> Skip:
    source = index[entry["filter"]]
    codes = {state: code for code, state in enumerate(states[source])}
    return Skip(
        variable,
        source,
        str(entry["condition"]),
        tuple(codes[state] for state in entry.get("states", ())),
        read_limit(entry.get("below"), -math.inf),
        read_limit(entry.get("above"), math.inf),
        bool(entry.get("is_nested")),
        optional(int)(entry.get("own_state")),
    )


def _read_labels(variables: list[dict[str, Any]]) -> tuple[tuple[Label, ...], ...]:
    found = tuple(tuple(each.get("labels", each["states"])) for each in variables)
    for variable, labels in zip(variables, found, strict=True):
        is_typed = all(isinstance(label, Label) for label in labels)
        if not is_typed or len(labels) != len(variable["states"]):
            raise ValueError(f"the labels of {variable['name']!r} must be one value for each state")
    return found


def _read_findings(
    summary: dict[str, Any], edges: list[dict[str, Any]], names: Collection[str]
) -> Findings:
    experiments = tuple(tuple(own) for own in summary.get("experiments", ()))
    for name in {name for own in experiments for name in own}.difference(names):
        raise ValueError(f"{name!r}, in an experiment, is no variable")
    has_tables = any("cross_table" in edge for edge in edges)
    return Findings(
        str(summary["score_name"]),
        float(summary["score"]),
        int(summary["rows"]),
        tuple(float(edge["strength"]) for edge in edges),
        tuple(map(str, summary["decisions"])),
        tuple(_read_cross_table(edge["cross_table"]) for edge in edges if has_tables),
        source=optional(str)(summary.get("source")),
        subjects=optional(int)(summary.get("subjects")),
        penalty=optional(float)(summary.get("penalty")),
        is_learned=bool(summary.get("is_learned", True)),
        seed=optional(int)(summary.get("seed")),
        constraints=optional(_read_constraints)(summary.get("constraints")),
        likely_edges=tuple(_read_likely(edge, names) for edge in summary.get("likely_edges", ())),
        misfit=bool(summary.get("misfit")),
        is_proven=bool(summary.get("is_proven")),
        has_filled_blanks=bool(summary.get("has_filled_blanks")),
        effective_rows=optional(float)(summary.get("effective_rows")),
        resamples=optional(int)(summary.get("resamples")),
        cut_short=optional(str)(summary.get("cut_short")),
        experiments=experiments,
    )


def _read_cross_table(entry: dict[str, Any]) -> CrossTable:
    down, across = (tuple(map(str, entry[key])) for key in ("parent_groups", "child_groups"))
    counts = tuple(tuple(map(int, row)) for row in entry["counts"])
    means = None if entry["means"] is None else tuple(map(optional(float), entry["means"]))
    if [*map(len, counts)] != [len(across)] * len(down) or len(means or down) != len(down):
        raise ValueError("a cross table must have a count for each pair of its groups")
    return CrossTable(down, across, counts, means, int(entry.get("skipped", 0)))


def _read_curve(entry: dict[str, Any]) -> Curve:
    groups, places, states = tuple(map(str, entry["groups"])), entry["places"], entry["states"]
    places, states = places and tuple(map(float, places)), states and tuple(map(int, states))
    observed, errors, fitted = (
        tuple(tuple(map(float, row)) for row in entry[key])
        for key in ("observed", "errors", "fitted")
    )
    shapes = [[*map(len, figures)] for figures in (observed, errors, fitted)]
    if shapes != [[len(groups)] * len(states or [0])] * 3 or len(places or groups) != len(groups):
        raise ValueError("a curve must have its figures for each of its groups")
    return Curve(groups, places, int(entry["rows"]), states, observed, errors, fitted)


def _read_constraints(entry: dict[str, Any]) -> GivenConstraints:
    required, forbidden = (
        tuple((str(parent), str(child)) for parent, child in entry[key])
        for key in ("required", "forbidden")
    )
    tiers = tuple(tuple(map(str, tier)) for tier in entry["tiers"])
    return GivenConstraints(required, forbidden, tiers, optional(int)(entry["max_parents"]))


def _read_likely(edge: dict[str, Any], names: Collection[str]) -> Edge:
    for end in edge["parent"], edge["child"]:
        if end not in names:
            raise ValueError(f"{end!r}, in a likely edge, is no variable")
    direction: Direction = "imposed" if edge["direction"] == "imposed" else "arbitrary"
    confidences = float(edge["confidence"]), float(edge["direction_confidence"])
    return Edge(edge["parent"], edge["child"], direction, None, *confidences)
