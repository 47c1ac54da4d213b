"""What the page's scripts are told of a network, as plain values. A variable goes by its index."""

import math
from collections.abc import Sequence

import numpy as np

from problems.bayesnet.data.skips import Skip, skipped_states
from problems.bayesnet.drawing import Scene
from problems.bayesnet.edge_text import meanings, printable
from problems.bayesnet.formats.json_distributions import Entries, entries_of
from problems.bayesnet.network.distributions import (
    NOT_APPLICABLE,
    Measurement,
    ProbabilityTable,
    Softmax,
)
from problems.bayesnet.network.findings import CrossTable, Curve, Edge
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.model import NetworkModel

MAX_CELLS_IN_ALL = 500_000  # about 6 MB
DIGITS = 9  # of a probability
NODE_WIDTH, TITLE_LINE, ROW, MARGINS = 164, 16, 17, 14  # as in graph.css
TITLE_LENGTH, MAX_TITLE_LINES = 19, 3
MAX_ROWS, MEASUREMENT_ROWS = 6, 3


def node_sizes(network: NetworkModel) -> list[tuple[int, int]]:
    """The width and height of each variable's box, with room for its name and its marginal."""

    def height(variable: int) -> int:
        name, size = network.names[variable], network.sizes[variable]
        rows = min(size, MAX_ROWS) or MEASUREMENT_ROWS + len(_skipped(network, variable))
        lines = min(MAX_TITLE_LINES, math.ceil(len(name) / TITLE_LENGTH)) or 1
        return MARGINS + TITLE_LINE * lines + ROW * rows

    return [(NODE_WIDTH, height(variable)) for variable in range(len(network.names))]


def script_data(network: NetworkModel, scene: Scene) -> Entries:
    centres = {box.variable: box.centre.round().tolist() for box in scene.boxes}
    variables = [
        {"name": printable(name), "states": _texts(states), "box": box, "centre": centres.get(at)}
        for at, (name, states, box) in enumerate(
            zip(network.names, network.states, node_sizes(network), strict=True)
        )
    ]
    return {
        "variables": variables,
        "edges": _edges(network, scene),
        "distributions": _distributions(network),
        "skips": list(map(_rule, network.skips)),
        "meanings": meanings(network),
        "isWeighted": bool(network.findings and network.findings.effective_rows),
    }


def _skipped(network: NetworkModel, variable: int) -> list[int]:
    """A category's states, or the options of a measurement's gate, that are "not applicable"."""
    if network.sizes[variable]:
        return np.flatnonzero(skipped_states(network, variable)).tolist()
    specials = network.distributions[variable].specials
    return [option for option, value in enumerate(specials) if value == NOT_APPLICABLE]


def _rule(skip: Skip) -> Entries:
    limits = {"below": _finite(skip.below), "above": _finite(skip.above)}
    return skip._asdict() | limits | {"condition": printable(skip.condition)}


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _texts(texts: Sequence[str]) -> list[str]:
    return list(map(printable, texts))


def _edges(network: NetworkModel, scene: Scene) -> list[Entries]:
    """The network's, then the likely ones. Those in the drawing have a path and summaries."""
    index = {name: position for position, name in enumerate(network.names)}
    lines, findings = {line.arc: line for line in scene.lines}, network.findings
    counts = dict(zip(network.arcs, findings.cross_tables if findings else (), strict=False))
    curves = dict(zip(network.arcs, network.curves, strict=False))

    def entries(edge: Edge, is_likely: bool) -> Entries:
        arc = index[edge.parent], index[edge.child]
        found = edge._asdict() | {"parent": arc[0], "child": arc[1], "isLikely": is_likely}
        if line := lines.get(arc):
            found |= {"curve": line.curve.round().tolist(), "width": round(line.width, 1)}
            found |= {"counts": _counts(counts[arc])} if counts else {}
            found |= {"fit": _fit(fit)} if (fit := curves.get(arc)) else {}
        return found

    return [
        *(entries(edge, is_likely=False) for edge in network.edge_details),
        *(entries(edge, is_likely=True) for edge in (findings.likely_edges if findings else ())),
    ]


def _counts(table: CrossTable) -> Entries:
    down, across = _texts(table.parent_groups), _texts(table.child_groups)
    return {
        "down": down,
        "across": across,
        "rows": table.counts,
        "means": table.means,
        "skipped": table.skipped,
    }


def _fit(curve: Curve) -> Entries:
    return curve._asdict() | {"groups": _texts(curve.groups)}


def _distributions(network: NetworkModel) -> list[Entries]:
    """Parents first. One that is unknown or finds no room is left out, with its descendants."""
    cells = [_cells(network, child) for child in range(len(network.names))]
    fitting, room = set(), MAX_CELLS_IN_ALL
    for child in sorted(range(len(cells)), key=cells.__getitem__):
        if (room := room - cells[child]) >= 0:
            fitting.add(child)

    found: dict[int, Entries] = {}
    for child in network.order:
        parents = network.parents[child]
        if child in fitting and all(parent in found for parent in parents):
            distribution = network.distributions[child]
            if isinstance(distribution, ProbabilityTable | Softmax | Measurement):
                found[child] = {"index": child, "size": network.sizes[child], "parents": parents}
                found[child] |= {"skipped": _skipped(network, child)}
                found[child] |= _entries(distribution, len(parents))
    return list(found.values())


def _cells(network: NetworkModel, child: int) -> int:
    """About how many numbers a distribution has, without fitting one that may be vast."""
    if isinstance(network.distributions, FittedDistributions):
        return network.distributions.cells(child)
    match network.distributions[child]:
        case ProbabilityTable(table):
            return int(table.size)
        case Softmax(total) | Measurement(total):
            return total.cells
    return 0


def _entries(distribution: ProbabilityTable | Softmax | Measurement, parents: int) -> Entries:
    """As in a JSON file, but with parents named by their places."""
    if isinstance(distribution, ProbabilityTable):
        rows = distribution.table / distribution.table.sum(axis=1, keepdims=True)
        return {"table": [[float(f"{cell:.{DIGITS}g}") for cell in row] for row in rows.tolist()]}
    entries = entries_of(distribution, {str(at): () for at in range(parents)})
    if isinstance(distribution, Measurement):
        del entries["measurement"]["heaps"]  # the page rounds no samples
        entries["usual"] = list(map(_finite, distribution.usual_range))
    return entries
