"""A layout for large graphs, in which distance on the page follows distance in the graph."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from edakit.arrays import Floats, Integers
from edakit.dag import stress_layout
from problems.bayesnet.network.equivalence import Arc

CLEARANCE = np.array([34.0, 30.0])
BENDS = (0, 0.08, -0.08, 0.16, -0.16, 0.26, -0.26, 0.38, -0.38, 0.55, -0.55, 0.75, -0.75)
TO_CUBIC = np.array([[3, 0, 0], [1, 2, 0], [0, 2, 1], [0, 0, 3]]) / 3
STEPS = np.linspace(0, 1, 48)


def spread(sizes: Floats, arcs: list[Arc]) -> tuple[Floats, list[Floats]]:
    """Centres and curves for a connected graph."""
    points = stress_layout(_distances(len(sizes), arcs))
    centres = _separate(points * (sizes.mean(axis=0) * [0.9, 1] + [45, 70]), sizes + CLEARANCE)
    return centres, list(_curves(centres, sizes, np.array(arcs)))


def packed(sizes: Floats, arcs: list[Arc], aspect: float) -> tuple[Floats, list[Floats]]:
    """The same, with the boxes on a grid of about this width over height, which wastes no room."""
    cell = sizes.max(axis=0) + 1.6 * CLEARANCE
    rows = max(1, round(math.sqrt(len(sizes) * cell[0] / cell[1] / aspect)))
    shape = math.ceil(len(sizes) / rows), rows
    places = np.indices(shape).reshape(2, -1).T
    points = stress_layout(_distances(len(sizes), arcs))
    ranks = points.argsort(axis=0).argsort(axis=0) / len(sizes) * shape - 0.5
    centres = places[linear_sum_assignment(cdist(ranks, places, "sqeuclidean"))[1]] * cell
    return centres, list(_curves(centres, sizes, np.array(arcs)))


def _curves(centres: Floats, sizes: Floats, arcs: Integers) -> Floats:
    """Each line, bent as little as will keep it from passing behind other boxes."""
    shape = sizes.mean(axis=0)
    tree = KDTree(centres / shape)
    weights = np.array([(1 - STEPS) ** 2, 2 * STEPS * (1 - STEPS), STEPS**2]).T
    best, fewest = np.zeros((len(arcs), 3, 2)), np.full(len(arcs), np.inf)
    for bend in BENDS:
        blocked = np.flatnonzero(fewest > 0)
        controls = _bent(centres, sizes, arcs[blocked], bend)
        points = weights @ controls
        nearest = tree.query(points / shape, p=np.inf)[1]
        inside = (abs(points - centres[nearest]) < sizes[nearest] / 2 + 5).all(axis=2)
        hidden = (inside & (nearest != arcs[blocked, :1]) & (nearest != arcs[blocked, 1:])).sum(1)
        better = hidden < fewest[blocked]
        best[blocked[better]], fewest[blocked[better]] = controls[better], hidden[better]
    return np.asarray(TO_CUBIC @ best)


def _bent(centres: Floats, sizes: Floats, arcs: Integers, bend: float) -> Floats:
    """For each arc, the three points of a quadratic curve from border to border."""

    def border(box: Integers, towards: Floats) -> Floats:
        step = towards - centres[box]
        point: Floats = centres[box] + step / (abs(step) / sizes[box] * 2).max(1, keepdims=True)
        return point

    parent, child = arcs.T
    aside = (centres[child] - centres[parent])[:, ::-1] * [-bend, bend]
    middle = (border(parent, centres[child]) + border(child, centres[parent])) / 2 + aside
    return np.stack([border(parent, middle), middle, border(child, middle)], axis=1)


def _distances(count: int, arcs: list[Arc]) -> Floats:
    """Shortest paths. The edges of a hub are longer, to leave its neighbours room around it."""
    ends = np.array(arcs).T
    degrees = np.bincount(ends.ravel(), minlength=count)
    lengths = 0.5 * np.sqrt(degrees[ends].sum(axis=0))
    distances: Floats = shortest_path(
        coo_array((lengths, tuple(ends)), shape=(count, count)).tocsr(), directed=False
    )
    return distances


def _separate(centres: Floats, sizes: Floats) -> Floats:
    """Push overlapping boxes apart. The whole grows a little each time, so this ends."""
    reach = sizes.max(axis=0)
    while True:
        first, second = KDTree(centres / reach).query_pairs(1, np.inf, output_type="ndarray").T
        apart = centres[second] - centres[first]
        overlap = (sizes[first] + sizes[second]) / 2 - abs(apart)
        touching = (overlap > 0).all(axis=1)
        if not touching.any():
            return centres
        # along the line between them: the shorter way out would stack boxes in columns
        way = apart / reach + 1e-6
        way /= abs(way).max(axis=1, keepdims=True)
        push = way * reach * ((overlap / reach).min(axis=1) / 2 + 0.01)[:, None] * touching[:, None]
        np.add.at(centres, second, push)
        np.subtract.at(centres, first, push)
        centres *= 1.002
