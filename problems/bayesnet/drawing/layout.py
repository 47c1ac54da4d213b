"""Where the boxes and the lines of a graph go. Positions are in pixels, with y downwards."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from edakit.arrays import Floats
from problems.bayesnet.drawing.layered import layered
from problems.bayesnet.drawing.spread import packed, spread
from problems.bayesnet.network.equivalence import Arc

GAP = 26.0
PASSING = 8.0
MIN_WIDTH = 700.0
ASPECT = 1.7
MIN_GAIN = 1.2  # in scale, for which a part takes a less clear layout
MAX_EXCESS = 1.4  # over the screen, beyond which the text in a box is hard to read
MAX_PACKED = 40  # more boxes cannot be read on one screen anyway

Size: TypeAlias = tuple[int, int]


class Layout(NamedTuple):
    centres: Floats
    curves: dict[Arc, Floats]
    """For each arc, a starting point and then three points for each cubic Bézier segment."""
    extent: Floats


def lay_out(sizes: Floats, arcs: Sequence[Arc], screen: Size | None = None) -> Layout:
    """Lay out each connected part alone, then put the parts on shelves, the largest first.

    A part that would have to shrink to fit a `screen` is spread out or packed, if that helps much.
    """
    ends = np.array(arcs, np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(arcs)), tuple(ends)), shape=(len(sizes), len(sizes)))
    count, part_of = connected_components(graph, directed=False)
    _, cycle_of = connected_components(graph, connection="strong")
    # Columns need a graph without cycles, so within one the arcs are laid out in one direction.
    laid = {(a, b): (b, a) if cycle_of[a] == cycle_of[b] and a > b else (a, b) for a, b in arcs}
    arcs_of = defaultdict(list)
    for arc in dict.fromkeys(laid.values()):
        arcs_of[part_of[arc[0]]].append(arc)
    members = [np.flatnonzero(part_of == part).tolist() for part in range(count)]
    parts = [_connected(sizes, members[part], arcs_of[part], screen) for part in range(count)]

    area = sum(float(np.prod(part.extent + GAP)) for part in parts)
    aspect = screen[0] / screen[1] if screen else ASPECT
    width = max(MIN_WIDTH, math.sqrt(aspect * area), *(part.extent[0] for part in parts))
    curves: dict[Arc, Floats] = {}
    centres, extent, corner = np.zeros_like(sizes), np.zeros(2), np.zeros(2)
    for nodes, part in sorted(zip(members, parts, strict=True), key=lambda pair: -len(pair[0])):
        if corner[0] + part.extent[0] > width:
            corner = np.array([0, extent[1] + GAP])
        centres[nodes] = part.centres + corner
        curves |= {arc: curve + corner for arc, curve in part.curves.items()}
        extent = np.maximum(extent, corner + part.extent)
        corner[0] += part.extent[0] + GAP
    curves = {arc: curves[arc] if own == arc else _turned(curves[own]) for arc, own in laid.items()}
    return Layout(centres, {arc: _passing(arc, curves) for arc in arcs}, extent)


def _turned(curve: Floats) -> Floats:
    """Without the first of several segments, which may be too short for an arrow's head."""
    return np.delete(curve, [1, 2, 3] if len(curve) > 4 else [], axis=0)[::-1]


def _passing(arc: Arc, curves: dict[Arc, Floats]) -> Floats:
    """Two arcs between the same boxes each keep to their right."""
    if arc[::-1] not in curves:
        return curves[arc]
    along = curves[arc][-1] - curves[arc][0]
    return np.asarray(curves[arc] + PASSING * along[::-1] * [-1, 1] / np.hypot(*along))


def _connected(all_sizes: Floats, nodes: list[int], arcs: list[Arc], screen: Size | None) -> Layout:
    """One part, with its corner at the origin: in columns if it fits them, or else spread out."""
    sizes = all_sizes[nodes]
    if not arcs:
        return Layout(sizes / 2, {}, sizes[0])
    local = {node: position for position, node in enumerate(nodes)}
    renumbered = [(local[parent], local[child]) for parent, child in arcs]
    columns = layered(sizes, renumbered)
    layout = _cornered(sizes, arcs, *(columns or spread(sizes, renumbered)))
    if not screen:
        return layout

    def excess(each: Layout) -> float:
        return float(max(1, *(each.extent / screen)))

    def better(one: Layout, centres: Floats, curves: list[Floats]) -> Layout:
        other = _cornered(sizes, arcs, centres, curves)
        return other if excess(one) > MIN_GAIN * excess(other) else one

    if columns:
        layout = better(layout, *spread(sizes, renumbered))
    if excess(layout) > MAX_EXCESS and len(nodes) <= MAX_PACKED:
        layout = better(layout, *packed(sizes, renumbered, screen[0] / screen[1]))
    return layout


def _cornered(sizes: Floats, arcs: list[Arc], centres: Floats, curves: list[Floats]) -> Layout:
    points = np.vstack([centres - sizes / 2, centres + sizes / 2, *curves])
    corner = points.min(axis=0)
    moved = {arc: curve - corner for arc, curve in zip(arcs, curves, strict=True)}
    return Layout(centres - corner, moved, points.max(axis=0) - corner)
