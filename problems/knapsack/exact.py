"""The optimum by integer programming, through PuLP 3.3 or 4 and HiGHS."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.compiled import clock
from edakit.parallel import result_of
from problems.knapsack.instance import Instance
from problems.knapsack.items import Items

DIGIT_BASE = 2.0**16
"""Larger weights go to the solver a digit at a time, so that its tolerances hide no unit."""

BOUND_ALLOWANCE = 1e-3
"""Added to the solver's bound: far above its tolerances, and far below a unit of profit."""


@attrs.frozen(eq=False)
class Optimum:
    """A feasible solution, which is the optimum if `proven`. No solution exceeds `bound`."""

    value: float
    solution: Solutions
    proven: bool
    bound: float

    @property
    def items(self) -> list[int]:
        return [int(item) for item in np.flatnonzero(self.solution)]


class ExactInterrupted(KeyboardInterrupt):
    """Ctrl-C during an exact solve. `optimum` holds the best so far."""

    optimum: Optimum


def solve_exactly(knapsack: Instance, seconds: float | None) -> Optimum:
    if seconds is not None and not seconds > 0:
        raise ValueError(f"seconds must be above 0, not {seconds!r}")
    stop = threading.Event()
    # HiGHS does not return for a signal, so it works on a thread while this one listens.
    with ThreadPoolExecutor(1) as pool:
        solving = pool.submit(_optimum, knapsack, clock() + (seconds or math.inf), stop)
        try:
            return result_of(solving)
        except KeyboardInterrupt:
            stop.set()
            interrupted = ExactInterrupted()
            interrupted.optimum = result_of(solving)
            raise interrupted from None


def _optimum(knapsack: Instance, deadline: float, stop: threading.Event) -> Optimum:
    items = knapsack.useful_items()
    solution = np.zeros(len(knapsack.profits), np.int8)
    if len(items.limits):
        solution[items.places], bound = _solve(items, deadline, stop)
    else:
        solution[items.places], bound = 1, float(items.profits.sum())
    value = float(knapsack.evaluate(solution[None])[0])
    proven = bound < items.value(solution[items.places]) + 1
    return Optimum(value, solution, proven, value if proven else bound * items.unit)


def _solve(items: Items, deadline: float, stop: threading.Event) -> tuple[Solutions, float]:
    """The best solution found, and a bound on all.

    An answer is checked in exact arithmetic. If only the solver's tolerances made it fit, or made
    it seem worth more, it is ruled out and the solver runs again.
    """
    import highspy
    import pulp

    program, variables = _program(items)
    best = np.zeros(len(variables), np.int8)
    bound = float(items.profits.sum())
    while True:
        program.solve(_highs(deadline - clock(), stop))
        # The two PuLP versions word a status differently, and 3.3 calls a time-out optimal.
        status, info = program.solverModel.getModelStatus(), program.solverModel.getInfo()
        if status == highspy.HighsModelStatus.kInfeasible:
            return best, items.value(best)
        found = np.array([(variable.varValue or 0) > 0.5 for variable in variables], np.int8)
        if (items.load(found) <= items.limits).all():
            best = max(best, found, key=items.value)
        if info.mip_dual_bound:
            bound = min(bound, abs(info.mip_dual_bound) + BOUND_ALLOWANCE)
        if status != highspy.HighsModelStatus.kOptimal or bound < items.value(best) + 1:
            return best, bound
        flips = [1 - x if chosen else x for x, chosen in zip(variables, found, strict=True)]
        program += pulp.lpSum(flips) >= 1


def _highs(seconds: float, stop: threading.Event) -> Any:
    import highspy
    import pulp

    def poll(kind: Any, message: str, progress: Any, orders: Any, user_data: Any) -> None:
        orders.user_interrupt = stop.is_set()

    return pulp.HiGHS(
        msg=False,
        gapRel=0,
        gapAbs=0,
        timeLimit=max(seconds, 0.0) if math.isfinite(seconds) else None,
        callbackTuple=(poll, None),
        callbacksToActivate=[highspy.cb.HighsCallbackType.kCallbackMipInterrupt],
    )


def _program(items: Items) -> tuple[Any, list[Any]]:
    import pulp

    def weighted(numbers: Floats) -> Any:
        return pulp.lpSum(n * x for n, x in zip(numbers.tolist(), variables, strict=True) if n)

    program = pulp.LpProblem("knapsack", pulp.LpMaximize)
    variables = [program.add_variable(f"x{place}", cat="Binary") for place in items.places]
    program += weighted(items.profits)
    for row, (weights, limit) in enumerate(zip(items.weights.T, items.limits, strict=True)):
        carried, digit = 0, 0
        while weights.max() >= DIGIT_BASE:
            carry = program.add_variable(f"carry{row}_{digit}", 0, len(weights), cat="Integer")
            last_digits = weighted(weights % DIGIT_BASE) + carried
            program += last_digits - DIGIT_BASE * carry <= float(limit % DIGIT_BASE)
            weights, limit = weights // DIGIT_BASE, limit // DIGIT_BASE
            carried, digit = carry, digit + 1
        program += weighted(weights) + carried <= float(limit)
    return program, variables
