"""A layout for large graphs, in which distance on the page follows distance in the graph."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from edakit.arrays import Floats
from problems.bayesnet.equivalence import Arc

PIVOTS = 50
SWEEPS = 150
MOST_PAIR_UPDATES = 100_000_000
CLEARANCE = np.array([26.0, 22.0])


def spread(sizes: Floats, arcs: list[Arc]) -> tuple[Floats, list[Floats]]:
    """Centres and straight lines for a connected graph."""
    points = _least_stress(_distances(len(sizes), arcs))
    centres = _separate(points * (sizes.mean(axis=0) * [0.8, 1] + [25, 35]), sizes + CLEARANCE)
    lines = []
    for parent, child in arcs:
        step = centres[child] - centres[parent]
        start = centres[parent] + step / (abs(step) / (sizes[parent] / 2)).max()
        end = centres[child] - step / (abs(step) / (sizes[child] / 2)).max()
        lines.append(np.linspace(start, end, 4))
    return centres, lines


def _distances(count: int, arcs: list[Arc]) -> Floats:
    """Shortest paths. The edges of a hub are longer, to leave its neighbours room around it."""
    ends = np.array(arcs).T
    degrees = np.bincount(ends.ravel(), minlength=count)
    lengths = 0.5 * np.sqrt(degrees[ends].sum(axis=0))
    distances: Floats = shortest_path(
        coo_array((lengths, tuple(ends)), shape=(count, count)).tocsr(), directed=False
    )
    return distances


def _least_stress(distances: Floats) -> Floats:
    """Stress majorisation, from classical scaling on a sample of the columns."""
    count, rng = len(distances), np.random.default_rng(0)
    squares = distances[:, rng.permutation(count)[:PIVOTS]] ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points: Floats = np.linalg.svd(squares, full_matrices=False)[0][:, :2]
    points = points * distances.mean() / points.std() / 2 + rng.normal(0, 0.05, points.shape)

    inverse = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0)
    weights = inverse**2
    totals = weights.sum(axis=1, keepdims=True)
    for _ in range(min(SWEEPS, MOST_PAIR_UPDATES // count**2)):
        pushes = inverse / (cdist(points, points) + 1e-9)
        away = pushes.sum(axis=1, keepdims=True) * points - pushes @ points
        points = (weights @ points + away) / totals
    points -= points.mean(axis=0)
    return points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long side across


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
        shorter_way = (overlap == overlap.min(axis=1, keepdims=True)) & touching[:, None]
        push = np.copysign(overlap / 2 + 1, apart) * shorter_way
        np.add.at(centres, second, push)
        np.subtract.at(centres, first, push)
        centres *= 1.002
