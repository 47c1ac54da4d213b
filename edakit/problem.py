"""The Problem protocol, and a plain function as a problem."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, Protocol

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.checks import check_methods, one_of
from edakit.spaces import Space

DIRECTIONS = ("max", "min")


class Problem(Protocol):
    """A space, a direction and a batch `evaluate`. Nothing has to be inherited or registered.

    A problem may add any of these:

    - `violation(solutions)`: 0 where feasible. Feasible solutions rank first, unless there is a
    - `penalty(violations)`, which is then charged to the value instead.
    - `repair(solutions, rng)`: the solutions made valid, before every evaluation.
    - `decode(solution)`: what `result.best` holds.
    - `initial`: known solutions, evaluated first.
    - `default_algorithm()`: what runs when the user names none.

    Only a guided algorithm, and so none of the published ones, uses these:

    - `prior`: probabilities to start from and spread to, as variables x labels.
    - `improve(solutions, context)`: local search, after repair.
    - `prepare(context)`: the run's own working problem, which then serves every hook. It keeps
      what changes in `state`, which checkpoints save. It may end a run with `solved(context)`,
      and a run that has no limit with `settled(context)`.
    """

    @property
    def space(self) -> Space: ...

    @property
    def direction(self) -> str: ...

    def evaluate(self, solutions: Solutions, /) -> Floats: ...


def check_problem(problem: Any) -> None:
    if callable(problem) and not isinstance(problem, type) and not hasattr(problem, "space"):
        raise TypeError(
            "this is a function, not a problem: pass it to maximize or minimize, "
            "or write FunctionProblem(function, space, direction)"
        )
    check_methods("problem", problem, "space", "direction", "evaluate")
    if not isinstance(problem.space, Space):
        raise TypeError(f"the space must be Binary or Categorical, not {problem.space!r}")
    if problem.direction not in DIRECTIONS:
        raise ValueError(f"direction must be 'max' or 'min', not {problem.direction!r}")


def as_number(answer: Any, source: str) -> float:
    """One solution's value. Text and None are mistakes, however well they would convert."""
    if isinstance(answer, float | int | np.integer | np.floating):
        return float(answer)
    single = np.asarray(answer, dtype=object if isinstance(answer, list | tuple) else None)
    if single.size == 1 and isinstance(single.item(), Real | Decimal):
        return float(single.item())
    raise TypeError(f"{source} must give one real number for a solution, not {answer!r:.80}")


def as_numbers(answers: Any, count: int, source: str) -> Floats:
    """The values of `count` solutions, in a new array."""
    array = np.asarray(answers)
    if array.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"{source} must give {count} values, one a solution, "
            f"not {type(answers).__name__} of shape {array.shape}"
        )
    if array.dtype.kind not in "biuf":
        return np.array([as_number(answer, source) for answer in array])
    return array.astype(np.float64).reshape(count)


def refuse_truth(violation: Any) -> Any:
    """True could mean "holds" as well as "is broken", and the wrong guess inverts a constraint."""
    if isinstance(violation, bool) or getattr(violation, "dtype", None) == np.bool_:
        raise TypeError(
            "a violation must be a number, 0 or less where feasible, and not true or false: "
            "for x.sum() <= 5, give x.sum() - 5"
        )
    return violation


@attrs.frozen
class FunctionProblem:
    """A function of one decoded solution or, if `vectorized`, of a batch, as a problem.

    `violation_of` takes the same argument, and gives how far it is from feasible.
    """

    function: Callable[[Any], Any] = attrs.field(validator=attrs.validators.is_callable())
    space: Space
    direction: str = attrs.field(default="max", validator=one_of(*DIRECTIONS))
    vectorized: bool = False
    violation_of: Callable[[Any], Any] | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.is_callable())
    )
    known: Sequence[Any] | None = None

    @property
    def initial(self) -> Solutions | None:
        return None if self.known is None else self.space.encode(self.known)

    def evaluate(self, solutions: Solutions) -> Any:
        return self._call(self.function, solutions)

    def violation(self, solutions: Solutions) -> Any:
        if self.violation_of is None:
            return np.zeros(len(solutions))
        return self._call(self.violation_of, solutions)

    def _call(self, function: Callable[[Any], Any], solutions: Solutions) -> Any:
        if self.vectorized:
            return function(self.space.decode_batch(solutions))
        return np.array([function(self.space.decode(solution)) for solution in solutions])
