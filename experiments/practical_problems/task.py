"""A task, and what the families of several kinds of space build theirs from."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from practical_references import Cost

import edakit as ek
from edakit.arrays import Floats, Integers

BUDGET = 50_000
ROUNDING = 1e-6  # so that a value that equals the target on paper reaches it


@attrs.frozen
class Task:
    """A function to minimise. It is solved by a value at or below the target."""

    name: str
    space: ek.Space
    function: Callable[[Any], float]
    target: float
    budget: int = BUDGET


def of_reals(cost: Cost, data: Any) -> Callable[[Any], float]:
    return lambda solution: cost(data, np.ascontiguousarray(solution, np.float64))


def of_codes(cost: Cost, data: Any) -> Callable[[Any], float]:
    return lambda solution: cost(data, np.ascontiguousarray(solution, np.int64))


def distances(points: Floats, others: Floats) -> Floats:
    return np.asarray(np.linalg.norm(points[:, None] - others, axis=2))


def correlated(rng: np.random.Generator, rows: int, columns: int, strength: float) -> Floats:
    lags = np.abs(np.subtract.outer(np.arange(columns), np.arange(columns)))
    return np.asarray(rng.normal(size=(rows, columns)) @ np.linalg.cholesky(strength**lags).T)


def near_pairs(rng: np.random.Generator, vertices: int, edges: int) -> Integers:
    """The edges of a graph that joins mostly near points, as a mesh or a circuit does."""
    points, pairs = rng.random((vertices, 2)), np.column_stack(np.triu_indices(vertices, 1))
    lengths = distances(points, points)[pairs[:, 0], pairs[:, 1]]
    return np.ascontiguousarray(
        pairs[np.argsort(lengths * rng.lognormal(0, 0.5, len(pairs)))[:edges]]
    )
