"""A knapsack's data, and the profit and the overweight of a choice."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike

import edakit as ek
from edakit.arrays import Floats, Solutions
from edakit.checks import number
from edakit.parallel import split_rows
from problems.knapsack.amounts import MAX_EXACT, Amounts, overweights, totals, whole_amounts
from problems.knapsack.items import Items, useful_items
from problems.sheets import Decision

# The solver holds several dense copies of the weights, and solves relaxations over all of them.
MAX_ITEMS = 100_000
MAX_RESOURCES = 500
MAX_WEIGHTS = 2_000_000

WEIGHTS_PER_NANOSECOND = 12  # a rough speed, which only decides whether threads are worth it


def check_size(items: int, resources: int) -> None:
    if items > MAX_ITEMS or resources > MAX_RESOURCES or items * resources > MAX_WEIGHTS:
        raise ValueError(
            f"{items:,} items with {resources:,} resources are too many: the limits are "
            f"{MAX_ITEMS:,} items, {MAX_RESOURCES} resources and {MAX_WEIGHTS:,} weights"
        )


def _numbers(role: str, given: ArrayLike, dimensions: int) -> Floats:
    """A read-only copy, so that what is derived from it stays true."""
    try:
        numbers = np.array(given, dtype=np.float64, ndmin=dimensions, order="C")
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{role} must be numbers, in rows of equal length") from None
    if numbers.ndim != dimensions or not numbers.size:
        raise ValueError(f"{role} must be {dimensions}-D and not empty, not {numbers.shape}")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{role} must be finite, not {numbers[~np.isfinite(numbers)][0]}")
    if role != "profits" and numbers.min() < 0:
        raise ValueError(f"{role} must not be negative, as {numbers.min():g} is")
    numbers.flags.writeable = False
    return numbers


def _profits(given: ArrayLike) -> Floats:
    return _numbers("profits", given, 1)


def _weights(given: ArrayLike) -> Floats:
    return _numbers("weights", given, 2)


def _capacities(given: ArrayLike) -> Floats:
    return _numbers("capacities", given, 1)


def _labels(given: Iterable[Any] | None) -> tuple[str, ...] | None:
    return None if given is None else tuple(map(str, given))


class Packing(NamedTuple):
    """The chosen items by position and by name, and how much of each resource they use.

    The default solver adds the relaxation's `bound`, the `gap` to it as a share of it, and whether
    the choice is `proven` to be the best.
    """

    items: list[int]
    names: list[str]
    used: list[float]
    bound: float | None = None
    gap: float | None = None
    proven: bool = False


@attrs.frozen(eq=False, repr=False)
class Instance:
    """What the solvers know of a knapsack. `Knapsack` adds them, and the files, to it."""

    profits: Floats = attrs.field(converter=_profits)
    weights: Floats = attrs.field(converter=_weights)
    capacities: Floats = attrs.field(converter=_capacities)
    names: tuple[str, ...] | None = attrs.field(default=None, converter=_labels, kw_only=True)
    resources: tuple[str, ...] | None = attrs.field(default=None, converter=_labels, kw_only=True)
    penalty_factor: float = attrs.field(default=10.0, validator=number(0), kw_only=True)
    decisions: tuple[Decision, ...] = attrs.field(default=(), eq=False, kw_only=True)

    direction: ClassVar[str] = "max"

    def __attrs_post_init__(self) -> None:
        shape = len(self.capacities), len(self.profits)
        if self.weights.shape != shape:
            raise ValueError(
                f"weights must have a row for each capacity and a column for each profit, "
                f"{shape}, not {self.weights.shape}"
            )
        check_size(shape[1], shape[0])
        for role, labels, count in (
            ("resources", self.resources, shape[0]),
            ("names", self.names, shape[1]),
        ):
            if labels is not None and len(labels) != count:
                raise ValueError(f"{role} must hold {count} labels, not {len(labels)}")
        if max(np.abs(self.profits).sum(), self._limits().max()) >= MAX_EXACT:
            raise ValueError("totals of 9e15 or more cannot be added exactly: use a larger unit")

    def __repr__(self) -> str:
        return f"Knapsack({len(self.profits)} items, {len(self.capacities)} resources)"

    @cached_property
    def space(self) -> ek.Binary:
        return ek.Binary(len(self.profits))

    @cached_property
    def whole_profits(self) -> Amounts:
        return whole_amounts(self.profits[None], np.abs(self.profits).sum(keepdims=True))

    @cached_property
    def whole_weights(self) -> Amounts:
        return whole_amounts(self.weights, self._limits())

    def evaluate(self, solutions: Solutions) -> Floats:
        """Each solution's profit, whether it fits or not."""
        solutions = self._batch(solutions)
        found = np.empty(len(solutions))
        totals(self.whole_profits.rows[0], solutions, found)
        found /= self.whole_profits.scales[0]
        return found

    def violation(self, solutions: Solutions) -> Floats:
        """Each solution's overweight, summed over the resources."""
        solutions = self._batch(solutions)
        found = np.empty(len(solutions))
        split_rows(
            lambda rows: overweights(self.whole_weights, solutions[rows], found[rows]),
            len(solutions),
            cost=1 + self.weights.size // WEIGHTS_PER_NANOSECOND,
        )
        return found

    def penalty(self, violations: Floats) -> Floats:
        return self.penalty_factor * violations**2

    def decode(self, solution: Solutions) -> Packing:
        items = np.flatnonzero(solution).tolist()
        names = [self.names[item] if self.names else str(item) for item in items]
        used = self.whole_weights.rows[:, items].sum(axis=1) / self.whole_weights.scales
        return Packing(items, names, used.tolist())

    def useful_items(self) -> Items:
        return useful_items(self.whole_profits, self.whole_weights)

    def _limits(self) -> Floats:
        """The capacities, less any room that all the items together could not use."""
        limits: Floats = np.minimum(self.capacities, np.ceil(2 * self.weights.sum(axis=1)))
        return limits

    def _batch(self, given: Solutions) -> Solutions:
        solutions = np.ascontiguousarray(given, dtype=np.int8)
        if solutions.ndim != 2 or solutions.shape[1] != len(self.profits):
            raise ValueError(
                f"solutions must be rows of {len(self.profits)} bits, not {solutions.shape}"
            )
        return solutions
