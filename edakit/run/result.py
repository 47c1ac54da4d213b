"""What a run gives back, however it ends."""

from typing import Any

import attrs
from numpy.typing import NDArray

from edakit.arrays import Solutions


@attrs.frozen(eq=False)
class Result:
    """`best` is the best feasible solution ever evaluated, decoded.

    If none was feasible, `feasible` is false and `best` is the least violating one. If every
    evaluation failed, `best` is None and `value` is NaN.
    """

    best: Any
    value: float
    feasible: bool
    violation: float
    evaluations: int
    failures: int
    generations: int
    seconds: float
    seed: int
    stop_reason: str | None
    solution: Solutions | None = attrs.field(repr=False)
    history: dict[str, NDArray[Any]] = attrs.field(repr=False)
    model: Any = attrs.field(repr=False)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `result` holds the best so far."""

    result: Result


class ObjectiveError(RuntimeError):
    """The objective raised an exception on `solution`. `result` holds the best so far."""

    solution: Any
    result: Result
