"""Where the nodes of a graph go, in pictures of fitted models and of learned networks."""

import numpy as np

from edakit.arrays import Floats

PIVOTS = 50
SWEEPS = 150
MAX_PAIR_UPDATES = 100_000_000


def stress_layout(distances: Floats) -> Floats:
    """Points in the plane about as far apart as a square matrix of finite distances says.

    It is stress majorisation, from classical scaling on a sample of the columns.
    """
    from scipy.spatial.distance import cdist

    if len(distances) <= 2:  # a pair would swing about its distance for ever
        return np.outer(distances[0], [1.0, 0.0])
    count, rng = len(distances), np.random.default_rng(0)
    squares = distances[:, rng.permutation(count)[:PIVOTS]] ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points: Floats = np.linalg.svd(squares, full_matrices=False)[0][:, :2]
    points = points * distances.mean() / points.std() / 2 + rng.normal(0, 0.05, points.shape)

    inverse = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0)
    weights = inverse**2
    totals = weights.sum(axis=1, keepdims=True)
    for _ in range(min(SWEEPS, MAX_PAIR_UPDATES // count**2)):
        pushes = inverse / (cdist(points, points) + 1e-9)
        away = pushes.sum(axis=1, keepdims=True) * points - pushes @ points
        points = (weights @ points + away) / totals
    points -= points.mean(axis=0)
    axes = np.linalg.svd(points, full_matrices=False)[2]
    return np.asarray(points @ axes.T)  # the long side across
