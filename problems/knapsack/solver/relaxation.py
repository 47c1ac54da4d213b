"""The linear relaxation, whose prices say which items are sure and which are in doubt."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Solutions
from problems.knapsack.items import Items

ROUNDING = 1e-12
"""A generous allowance, as a share of the terms added, for the rounding error in a bound."""

MAX_COLD_START_ITEMS, SAMPLE_STRIDE = 5000, 4
"""More items start from the basis of every fourth, since a step from a cold start is quadratic in
the items, and cannot be interrupted."""


class Relaxation(NamedTuple):
    """No solution is worth more than `bound`, less the size of the reduced cost of each item that
    it treats against that cost's sign, less the price of its unused room."""

    bound: float
    prices: Floats
    reduced_costs: Floats
    fractions: Floats
    basis: Any

    @property
    def item_count(self) -> int:
        """The number of items, rounded down."""
        return int(self.fractions.sum())

    def could_beat(self, value: float) -> bool:
        """Profits are whole numbers, so a better solution is worth at least 1 more."""
        return self.bound >= value + 1


def relax(
    items: Items,
    expired: Callable[[], bool],
    min_count: int = 0,
    max_count: int | None = None,
    basis: Any = None,
) -> Relaxation:
    """Solve with fractional items, from `min_count` to `max_count` of them in all.

    The bound is worked out here from the prices, so it holds whatever the solver's tolerances, and
    also when time ran out before the best prices were found.
    """
    import highspy

    profits, count = items.profits, len(items.profits)
    if not count:
        return Relaxation(0.0, np.zeros_like(items.limits), profits, profits, None)
    rows = np.column_stack([items.weights, np.ones(count)])
    lower = np.append(np.full_like(items.limits, -math.inf), min_count or -math.inf)
    upper = np.append(items.limits, count + 1 if max_count is None else max_count)
    # Each row is scaled to a mean of about 1, where the solver's tolerances are meant to work.
    units = np.maximum(rows.sum(axis=0), 1) / count
    solver = _solver(profits / profits.mean(), rows / units, lower / units, upper / units)
    if basis is None and count > MAX_COLD_START_ITEMS:
        basis = _basis_of_a_sample(items, expired)
    if basis is not None and basis.valid:
        solver.setBasis(basis)
    solver.cbSimplexInterrupt.subscribe(lambda event: event.interrupt(expired()))
    solver.run()

    solution = solver.getSolution()
    duals = -np.array(solution.row_dual) * profits.mean() / units
    duals = np.where(np.isfinite(lower), duals, np.maximum(duals, 0))
    reduced_costs = profits - np.einsum("ij,j->i", rows, duals)
    terms = np.append(duals * np.where(duals < 0, lower, upper), np.maximum(reduced_costs, 0))
    bound = float(terms.sum() + ROUNDING * np.abs(terms).sum())
    if min_count and solver.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        bound = -math.inf
    return Relaxation(
        bound, duals[:-1], reduced_costs, np.array(solution.col_value), solver.getBasis()
    )


def _basis_of_a_sample(items: Items, expired: Callable[[], bool]) -> Any:
    """A start near the answer. From afar, one step of the solver is quadratic in the items."""
    import highspy

    sample = items._replace(
        profits=items.profits[::SAMPLE_STRIDE],
        weights=items.weights[::SAMPLE_STRIDE],
        limits=items.limits / SAMPLE_STRIDE,
    )
    basis = relax(sample, expired).basis
    if basis.valid:
        statuses = [highspy.HighsBasisStatus.kLower] * len(items.profits)
        statuses[::SAMPLE_STRIDE] = basis.col_status
        basis.col_status = statuses
    return basis


def _solver(profits: Floats, rows: Floats, lower: Floats, upper: Floats) -> Any:
    import highspy

    items, resources = rows.shape
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("presolve", "off")
    solver.addRows(resources, lower, upper, 0, [], [], [])
    starts = np.arange(items, dtype=np.int32) * resources
    places = np.tile(np.arange(resources, dtype=np.int32), items)
    solver.addCols(
        items, -profits, np.zeros(items), np.ones(items), rows.size, starts, places, rows.ravel()
    )
    return solver


def relax_around(
    items: Items, expired: Callable[[], bool], solution: Solutions, held: Flags
) -> Relaxation:
    """The relaxation with the `held` items as in `solution`. Their reduced costs are infinite."""
    kept = solution * held
    rest = items._replace(
        profits=items.profits[~held],
        weights=items.weights[~held],
        limits=items.limits - items.load(kept),
    )
    relaxation = relax(rest, expired)
    reduced_costs = np.where(solution, math.inf, -math.inf)
    fractions = solution.astype(np.float64)
    reduced_costs[~held], fractions[~held] = relaxation.reduced_costs, relaxation.fractions
    bound = relaxation.bound + items.value(kept)
    return Relaxation(bound, relaxation.prices, reduced_costs, fractions, None)
