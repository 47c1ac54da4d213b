"""A problem on subsets, bits or labels with constraints, in a form that compiled code can call."""

from collections.abc import Callable
from typing import Any, cast

import attrs
import numpy as np
from numba import njit, types

from edakit.arrays import Floats, Integers

SUBSET, BINARY, CATEGORICAL = range(3)

Cost = Callable[[Floats, Floats, Integers, Floats], float]
"""Takes an instance's matrix and vector, a solution, and zeros to add the signed amounts to.

The inequalities' amounts come before the equalities'. It returns the value to minimise.
"""

MATRIX, VECTOR, CODES = types.float64[:, ::1], types.float64[::1], types.int64[::1]
SIGNATURE = types.float64(MATRIX, VECTOR, CODES, VECTOR)
# With one signature for all the costs, what calls them is compiled once.
COST = types.FunctionType(SIGNATURE)


def cost(function: Cost) -> Cost:
    return cast(Cost, njit(SIGNATURE, cache=True, fastmath=True)(function))


def _floats(values: Any) -> Floats:
    return np.ascontiguousarray(values, float)


@njit(VECTOR(COST, MATRIX, VECTOR, types.int64[:, ::1], MATRIX), cache=True)  # type: ignore[untyped-decorator]
def _costs(
    function: Cost, matrix: Floats, vector: Floats, solutions: Integers, amounts: Floats
) -> Floats:
    values = np.empty(len(solutions))
    for row in range(len(solutions)):
        values[row] = function(matrix, vector, solutions[row], amounts[row])
    return values


@attrs.frozen(eq=False)
class Task:
    """A solution is `length` codes below `labels`. Those of a subset all differ."""

    kind: int
    length: int
    labels: int
    function: Cost
    matrix: Floats = attrs.field(converter=_floats)
    vector: Floats = attrs.field(converter=_floats, default=())
    inequalities: int = 0
    equalities: int = 0

    @property
    def constraints(self) -> int:
        return self.inequalities + self.equalities

    def evaluate(self, solutions: Any) -> tuple[Floats, Floats, Floats]:
        """The values of the rows, the amounts to be at most 0, and the amounts to be 0."""
        codes = np.array(solutions, np.int64, order="C")
        amounts = np.zeros((len(codes), self.constraints))
        values = _costs(self.function, self.matrix, self.vector, codes, amounts)
        return values, amounts[:, : self.inequalities], amounts[:, self.inequalities :]


def distances(points: Floats) -> Floats:
    return np.asarray(np.linalg.norm(points[:, None] - points, axis=2))
