"""The long searches that set the practical problems' targets. None of them uses edakit."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from scipy import optimize

from edakit.arrays import Floats, Integers

Function = TypeVar("Function", bound=Callable[..., Any])
Cost = Callable[[Any, Any], float]
"""From an instance's data and a solution to its cost."""

ORDER = 0  # in place of a number of labels


def compiled(function: Function) -> Function:
    return cast(Function, njit(cache=True)(function))


@compiled
def change(solution: Integers, labels: int) -> None:
    """A random move. There are several kinds, since each frees the search where another sticks."""
    one, other = int(np.random.rand() * len(solution)), int(np.random.rand() * len(solution))  # noqa: NPY002
    kind, label = np.random.rand(), np.random.rand()  # noqa: NPY002
    if kind < 0.35 and solution[one] != solution[other]:
        solution[one], solution[other] = solution[other], solution[one]
    elif labels != ORDER:
        solution[one] = (solution[one] + 1 + int(label * (labels - 1))) % labels
    elif kind < 0.85:
        step = 1 if one < other else -1
        for at in range(one, other, step):
            solution[at], solution[at + step] = solution[at + step], solution[at]
    else:
        one, other = min(one, other), max(one, other)
        for at in range((other - one + 1) // 2):
            solution[one + at], solution[other - at] = solution[other - at], solution[one + at]


def _anneal(cost: Cost, data: Any, start: Integers, labels: int, runs: int, steps: int) -> float:
    np.random.seed(0)  # noqa: NPY002
    best, scale, walk, tried = math.inf, 0.0, 200, start.copy()
    for run in range(runs):
        value = cost(data, start)
        for step in range(-walk, steps):
            for at in range(len(start)):
                tried[at] = start[at]
            change(tried, labels)
            new = cost(data, tried)
            if step < 0 and run == 0:
                scale += abs(new - value) / walk
            # Runs end at different temperatures, since no one schedule suits every family.
            heat = 0.5 * scale * (0.1 if run % 2 else 0.002) ** (step / steps)
            if step < 0 or new - value <= heat * np.random.exponential():  # noqa: NPY002
                start, tried, value, best = tried, start, new, min(best, new)
    return best


_compiled_anneal = njit(_anneal)  # numba cannot cache a function that takes a function


def annealed(cost: Cost, data: Any, size: int, labels: int, steps: int = 60_000) -> float:
    """The least cost in ten runs of annealing."""
    start = np.arange(size) % (labels or size)
    return float(_compiled_anneal(cost, data, start, labels, 10, steps))


def evolved(function: Callable[[Floats], float], low: Floats, high: Floats, steps: int) -> float:
    """The least value in a run of differential evolution."""
    rng, count = np.random.default_rng(0), 50
    points = rng.uniform(low, high, (count, len(low)))
    values = np.array([function(point) for point in points])
    for _ in range(steps):
        base, one, other = points[rng.integers(count, size=(3, count))]
        tried = base + rng.uniform(0.4, 0.9, (count, 1)) * (one - other)
        tried = np.clip(np.where(rng.random(points.shape) < 0.9, tried, points), low, high)
        new = np.array([function(point) for point in tried])
        is_better = new <= values
        points[is_better], values[is_better] = tried[is_better], new[is_better]
    return float(values.min())


def descended(function: Callable[[Floats], float], starts: Floats, low: Any, high: Any) -> float:
    """The least value at which SLSQP ends, from each of the starts."""
    settings = {"bounds": optimize.Bounds(low, high), "options": {"ftol": 1e-9, "maxiter": 300}}
    ends = [optimize.minimize(function, start, method="SLSQP", **settings).x for start in starts]
    return min(function(np.clip(end, low, high)) for end in ends)


def programmed(costs: Any, rows: Any, least: Any, low: Any, high: Any, whole: Any = 0) -> float:
    """The exact minimum of `costs @ x` where `rows @ x >= least`."""
    result = optimize.milp(
        costs,
        constraints=optimize.LinearConstraint(rows, least),
        bounds=optimize.Bounds(low, high),
        integrality=whole,
        options={"mip_rel_gap": 0},
    )
    return float(result.fun)
