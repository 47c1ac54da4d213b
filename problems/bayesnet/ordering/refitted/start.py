"""Where a walk starts: an order, and parents to refit from."""

import numpy as np

from edakit.arrays import Floats, Integers
from problems.bayesnet.ordering.refitted.grow_shrink import Rules
from problems.bayesnet.ordering.traversal import graph_of

MAX_PIVOTS = 500  # the work grows with their square, and later ones tell little
MIN_PIVOT = 1e-6  # what is left below this is mostly rounding


def pivoted_order(correlations: Floats, rows: float) -> Integers:
    """The pivots of a Cholesky factorisation: next is what those before it explain least.

    Causes tend to be less predictable than their effects. On dense graphs this start was several
    times quicker than the opposite choice, or a random order.
    """
    size = len(correlations)
    factor = np.empty((min(size, MAX_PIVOTS, int(rows) // 2), size))
    left: Floats = correlations.diagonal().copy()
    pivots: list[int] = []
    pivot = int(np.einsum("ij,ij->i", correlations, correlations).argmin())
    while len(pivots) < len(factor) and left[pivot] > MIN_PIVOT:
        done = factor[: len(pivots)]
        row = factor[len(pivots)] = (correlations[pivot] - done[:, pivot] @ done) / left[
            pivot
        ] ** 0.5
        left -= row * row
        left[pivot] = -np.inf
        pivots.append(pivot)
        pivot = int(left.argmax())
    others = np.argsort(-left, kind="stable")[: size - len(pivots)]
    return np.array([*pivots, *others], np.int64)


def first_families(
    rules: Rules, order: Integers, parents: Integers, children: Integers
) -> Integers:
    """A walk's families: the required edges, and those given that the order and room allow."""
    position, required = np.argsort(order), rules.required
    leads_forward = position[parents] < position[children]
    required_children = np.repeat(np.arange(len(order)), np.diff(required.starts))
    graph = graph_of(
        np.append(required.parents, parents[leads_forward]),
        np.append(required_children, children[leads_forward]),
        len(order),
    )
    sizes = np.minimum(np.diff(graph.starts), rules.max_parents)
    rows, places = np.nonzero(np.arange(sizes.max()) < sizes[:, None])
    members = np.full((len(order), rules.max_parents + 2), len(order))
    members[rows, places] = graph.parents[graph.starts[rows] + places]
    return np.column_stack([sizes, np.sort(members)])
