"""A network as plain shapes, so that every kind of picture shows the same thing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.drawing.folding import Bundle, fold
from problems.bayesnet.drawing.labels import LINE_HEIGHT, text_width, wrap
from problems.bayesnet.drawing.layout import Size, lay_out
from problems.bayesnet.edge_text import COLOURS, MEANINGS, summarise_edge
from problems.bayesnet.network.equivalence import Arc
from problems.bayesnet.network.findings import Direction
from problems.bayesnet.network.model import NetworkModel

MAX_BOXES = 2000
MAX_LINES = 6000
MARGIN = 18.0
PADDING = np.array([20.0, 16.0])
THINNEST, THICKEST = 1.0, 3.6
CORNER = 6.0
INK, MUTED, BOX_FILL, BOX_BORDER = "#16202b", "#566270", "#eef3f9", "#8fa3ba"


class Box(NamedTuple):
    variable: int
    title: str
    lines: list[str]
    centre: Floats
    size: Floats
    remarks: int = 0
    """So many of the last lines are no part of the name."""

    def inks(self) -> list[str]:
        return [INK] * (len(self.lines) - self.remarks) + [MUTED] * self.remarks

    def baselines(self) -> list[float]:
        first = self.centre[1] - LINE_HEIGHT * (len(self.lines) - 1) / 2 + 4.5
        return [first + LINE_HEIGHT * line for line in range(len(self.lines))]


class Line(NamedTuple):
    arc: Arc | None
    title: str
    curve: Floats
    head: Floats | None
    colour: str
    head_fill: str
    width: float
    opacity: float
    label: str = ""

    @property
    def middle(self) -> Floats:
        """That of its longest segment."""
        start = 3 * np.hypot(*np.diff(self.curve[::3], axis=0).T).argmax()
        return np.asarray(np.average(self.curve[start : start + 4], 0, [1, 3, 3, 1]))


class Caption(NamedTuple):
    text: str
    x: float
    y: float


class Scene(NamedTuple):
    width: float
    height: float
    boxes: list[Box]
    lines: list[Line]
    captions: list[Caption]


def arrange(
    network: NetworkModel,
    notices: list[str],
    box_sizes: Sequence[Size] | None = None,
    screen: Size | None = None,
) -> Scene:
    """The picture of a network, above its legend. `notices` is told if a part is left out.

    Without a width and a height for each variable, a box is as large as its name needs.
    """
    remarks, bundles = fold(network)
    variables, edges = _visible(len(remarks), bundles)
    notes = []
    if len(variables) < len(remarks) or len(edges) < len(bundles):
        notes.append(
            f"the drawing shows {len(variables):,} of {len(remarks):,} variables and "
            f"{len(edges):,} of {len(bundles):,} edges"
            + (", the strongest" if network.findings else "")
        )
    notices += notes

    labels = [wrap(network.names[variable]) + remarks[variable] for variable in variables]
    sizes = PADDING + [
        (max(16, *map(text_width, text)), LINE_HEIGHT * len(text)) for text in labels
    ]
    if box_sizes is not None:
        sizes = np.array(box_sizes, np.float64)[variables]
    place = {variable: position for position, variable in enumerate(variables)}
    layout = lay_out(sizes, [(place[parent], place[child]) for parent, child in edges], screen)
    boxes = [
        Box(variable, network.names[variable], text, centre + MARGIN, size, len(remarks[variable]))
        for variable, text, centre, size in zip(
            variables, labels, layout.centres, sizes, strict=True
        )
    ]

    strongest = max([1.0, *(bundle.strength for bundle in edges.values())])
    lines = []
    for (parent, child), bundle in edges.items():
        edge = bundle.edges[0]
        share = 0.2 if edge.strength is None else math.sqrt(max(0, edge.strength) / strongest)
        curve = layout.curves[place[parent], place[child]] + MARGIN
        opacity = 1 if edge.confidence is None else 0.25 + 0.75 * edge.confidence
        line = _line(curve, bundle.direction, THINNEST + (THICKEST - THINNEST) * share)
        title = "\n".join(map(summarise_edge, bundle.edges))
        lines.append(
            line._replace(arc=(parent, child), title=title, opacity=opacity, label=bundle.label)
        )

    if edges and network.findings:
        notes.append("thicker: stronger" + "; paler: less confident" * bool(network.confidences))
    if edges and network.timeline:
        notes.append(f"numbers: lags, in steps of {network.timeline.clock}")
    directions = {bundle.direction for bundle in edges.values()}
    width, height = layout.extent + 2 * MARGIN
    return _with_legend(Scene(width, height, boxes, lines, []), directions, notes)


def _visible(count: int, edges: dict[Arc, Bundle]) -> tuple[list[int], dict[Arc, Bundle]]:
    """Everything, or of a huge network the strongest edges that fit."""
    variables: set[int] = set()
    kept: set[Arc] = set()
    for arc in sorted(edges, key=lambda arc: -edges[arc].strength):
        if len(kept) < MAX_LINES and len(variables) + len({*arc} - variables) <= MAX_BOXES:
            variables.update(arc)
            kept.add(arc)
    others = [variable for variable in range(count) if variable not in variables]
    variables.update(others[: MAX_BOXES - len(variables)])
    return sorted(variables), {arc: edge for arc, edge in edges.items() if arc in kept}


def _line(curve: Floats, direction: Direction, width: float) -> Line:
    """An arrow, or where the direction is arbitrary a line with no head."""
    colour, head = COLOURS[direction], None
    if direction != "arbitrary":
        tip = curve[-1].copy()
        along = (tip - curve[-2]) / np.hypot(*(tip - curve[-2]))
        base, across = tip - along * (7 + width), along[::-1] * [-1, 1] * (3 + width / 2)
        head = np.array([tip, base + across, base - across])
        curve = np.vstack([curve[:-2], curve[-2:] + base - tip])
    return Line(
        None, "", curve, head, colour, "white" if direction == "imposed" else colour, width, 1
    )


def _with_legend(scene: Scene, directions: set[Direction], notes: list[str]) -> Scene:
    """Add a sample of each kind of line in use, and the notes, in rows under the picture."""
    entries: list[tuple[Direction | None, str]] = [
        *((direction, text) for direction, text in MEANINGS.items() if direction in directions),
        *((None, note) for note in notes),
    ]
    x, y, width = MARGIN, scene.height + 10, scene.width
    for direction, text in entries:
        sample = 42 if direction else 0
        if x > MARGIN and x + sample + text_width(text) > scene.width - MARGIN:
            x, y = MARGIN, y + 22
        if direction:
            scene.lines.append(_line(np.linspace((x, y), (x + 34, y), 4), direction, 1.8))
        scene.captions.append(Caption(text, x + sample, y + 4.5))
        x += sample + text_width(text) + 28
        width = max(width, x - 28 + MARGIN)
    return scene._replace(width=width, height=y + MARGIN if entries else scene.height)
