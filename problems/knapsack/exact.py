"""The optimum by integer programming, through PuLP 3.3 or 4 and HiGHS."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from edakit.arrays import Solutions
from edakit.compiled import clock

if TYPE_CHECKING:
    from problems.knapsack.instance import Knapsack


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


def solve_exactly(knapsack: "Knapsack", seconds: float | None) -> Optimum:
    import highspy
    import pulp

    if seconds is not None and not seconds > 0:
        raise ValueError(f"seconds must be above 0, not {seconds!r}")
    deadline = clock() + (seconds or np.inf)
    program, variables = _program(knapsack)
    while True:
        remaining = None if seconds is None else max(deadline - clock(), 0.0)
        program.solve(pulp.HiGHS(msg=False, gapRel=0, gapAbs=0, timeLimit=remaining))
        solution = np.array([[(x.varValue or 0) > 0.5 for x in variables]], dtype=np.int8)
        # The two PuLP versions word a status differently, and 3.3 calls a time-out optimal.
        proven = program.solverModel.getModelStatus() == highspy.HighsModelStatus.kOptimal
        if not knapsack.violation(solution)[0]:
            break
        if not proven:
            solution[:] = 0
            break
        # Within the solver's tolerance but overweight: rule these items out together.
        chosen = np.flatnonzero(solution)
        program += pulp.lpSum(variables[item] for item in chosen) <= len(chosen) - 1
    value = float(knapsack.evaluate(solution)[0])
    bound = abs(program.solverModel.getInfo().mip_dual_bound) / knapsack.whole_profits.scales[0]
    return Optimum(value, solution[0], proven, value if proven else max(value, float(bound)))


def _program(knapsack: "Knapsack") -> tuple[Any, list[Any]]:
    import pulp

    def weighted(numbers: Any) -> Any:
        return pulp.lpSum(n * x for n, x in zip(numbers.tolist(), variables, strict=True) if n)

    weights, limits, _ = knapsack.whole_weights
    program = pulp.LpProblem("knapsack", pulp.LpMaximize)
    variables = [program.add_variable(f"x{item}", cat="Binary") for item in range(weights.shape[1])]
    program += weighted(knapsack.whole_profits.rows[0])
    for row, limit in zip(weights, limits, strict=True):
        program += weighted(np.minimum(row, limit + 1)) <= float(limit)
    return program, variables
