"""Calling a problem on a chunk of solutions, in this process or in a worker."""

import math
import time
import traceback
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.problem import FunctionProblem, as_number, as_numbers, refuse_truth

# A chunk that turns out slow comes back unfinished, so that limits and checkpoints are served.
LONGEST_CHUNK = 0.5


class Fault(NamedTuple):
    """An exception in the objective. Only its text leaves a worker: not all of them pickle."""

    summary: str
    trace: str
    error: BaseException | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        return cls(f"{type(error).__name__}: {error}", traceback.format_exc(), error)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fault, (self.summary, self.trace)


class Outcome(NamedTuple):
    """The results of a chunk's first rows. A fault belongs to the row after them."""

    values: Floats
    violations: Floats
    seconds: float
    fault: Fault | None = None


@attrs.frozen
class Objective:
    problem: Any
    count_errors: bool

    @property
    def takes_batches(self) -> bool:
        return not isinstance(self.problem, FunctionProblem) or self.problem.vectorized

    def __call__(self, solutions: Solutions) -> Outcome:
        began = time.perf_counter()
        if not self.takes_batches:
            return self._row_by_row(solutions, began)
        try:
            answers = self._answers(solutions)
        except Exception as error:
            if len(solutions) == 1:
                return self._failed(error, began)
            return self._find_culprit(solutions, Fault.of(error), began)
        values = as_numbers(answers[0], len(solutions), "the objective")
        violations = as_numbers(refuse_truth(answers[1]), len(solutions), "the violation")
        return Outcome(values, violations, time.perf_counter() - began)

    def _answers(self, solutions: Solutions) -> tuple[Any, Any]:
        """Each hook gets a copy of its own, since it may change it."""
        violation = getattr(self.problem, "violation", None)
        values = self.problem.evaluate(solutions.copy())
        return values, violation(solutions.copy()) if violation else np.zeros(len(solutions))

    def _failed(self, error: Exception, began: float) -> Outcome:
        values = np.full(int(self.count_errors), math.nan)
        fault = None if self.count_errors else Fault.of(error)
        return Outcome(values, values, time.perf_counter() - began, fault)

    def _find_culprit(self, solutions: Solutions, fault: Fault, began: float) -> Outcome:
        """A batch raised: its rows go in singly, to tell the bad ones from the good."""
        singles = []
        for row in range(len(solutions)):
            singles.append(self(solutions[row : row + 1]))
            if singles[-1].fault:
                break
        values = np.concatenate([single.values for single in singles])
        violations = np.concatenate([single.violations for single in singles])
        if len(values) == len(solutions) and not self.count_errors:
            # No row fails alone, so the first stands for the batch: the error must not vanish.
            return Outcome(values[:0], violations[:0], time.perf_counter() - began, fault)
        return Outcome(values, violations, time.perf_counter() - began, singles[-1].fault)

    def _row_by_row(self, solutions: Solutions, began: float) -> Outcome:
        function, violation_of = self.problem.function, self.problem.violation_of
        decode = self.problem.space.decode
        values, violations, fault = [], [], None
        for solution in solutions:
            try:
                value = function(decode(solution))
                violation = violation_of(decode(solution)) if violation_of else 0.0
            except (Exception, KeyboardInterrupt) as error:
                if not (self.count_errors and isinstance(error, Exception)):
                    fault = Fault.of(error)
                    break
                value = violation = math.nan
            values.append(as_number(value, "the objective"))
            violations.append(as_number(refuse_truth(violation), "the violation"))
            if time.perf_counter() - began > LONGEST_CHUNK:
                break
        return Outcome(np.array(values), np.array(violations), time.perf_counter() - began, fault)
