"""One run of an algorithm on a problem, a generation at a time."""

import math
import secrets
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions
from edakit.cache import Cache
from edakit.checks import check_whole
from edakit.compiled import clock
from edakit.context import Best, Context
from edakit.population import Population
from edakit.problem import Problem, as_numbers, check_problem, refuse_truth
from edakit.run.batch import Batch, fill, rank, summarise
from edakit.run.history import History, Row
from edakit.run.result import Result
from edakit.spaces import Space
from edakit.storage import stored

if TYPE_CHECKING:
    from edakit.algorithms.base import Algorithm

# So many generations in a row with nothing new to evaluate end a run.
MOST_IDLE = 1000
NO_PENALTIES = np.empty(0)


@attrs.frozen
class _Told:
    """The problem of a run whose values come from `tell`."""

    space: Space
    direction: str | None
    evaluate: None = None


@stored("run", version_1="edakit.run.run:Tally")
@attrs.define
class Tally:
    """The run's own bookkeeping."""

    history: History = attrs.Factory(History)
    batch: Batch | None = None
    started: bool = False
    failures: int = 0
    idle: int = 0
    recorded: int = 0  # evaluations in the open batch
    mean: float = math.nan


class Run:
    """Drive it with `ask` and `tell`; `optimize` takes the same steps: open, record, close.

    >>> import edakit as ek
    >>> run = ek.pbil().start(ek.Binary(20), direction="max", seed=1)
    >>> while not run.stop_reason:
    ...     run.tell(run.ask().sum(axis=1))
    >>> run.result.value
    20.0
    """

    def __init__(
        self,
        algorithm: "Algorithm",
        problem: Problem | Space,
        *,
        direction: str | None = None,
        seed: int | None = None,
        seconds: float | None = None,
    ) -> None:
        target: Any = _Told(problem, direction) if isinstance(problem, Space) else problem
        if seed is not None:
            check_whole("seed", seed, least=0)
        self.algorithm = algorithm
        self.seed = secrets.randbits(32) if seed is None else int(seed)
        self.began = clock()
        deadline = self.began + (math.inf if seconds is None else seconds)
        rng = np.random.default_rng(self.seed)
        if algorithm.guided and hasattr(target, "prepare"):
            target = target.prepare(Context(target, rng, deadline))
        check_problem(target)
        if direction not in (None, target.direction):
            raise ValueError(f"direction is {direction!r}, but the problem's is not")
        self.sign = 1.0 if target.direction == "max" else -1.0
        cache = Cache(algorithm.cache) if algorithm.cache else None
        self.context = Context(target, rng, deadline, cache=cache)
        self.search = algorithm.begin(self.context)
        self.tally = Tally()
        self.between_steps = True

    def ask(self) -> Integers:
        """Candidates to evaluate, one a row, as label indexes: see `space.decode`.

        It gives the same ones until they are told, and none when nothing new is left.
        """
        while not len(rows := self.open()) and not self.stop_reason:
            self.close()
        return self.batch.solutions[rows].astype(np.int64)

    def tell(self, values: Any, violations: Any = None) -> None:
        """The candidates' values, in order, with NaN for a failure; and their violations."""
        if self.tally.batch is None:
            raise RuntimeError("tell was called before ask: no candidates are waiting for values")
        rows = self.open()
        values = as_numbers(values, len(rows), "tell")
        if violations is None and hasattr(self.context.problem, "violation"):
            violations = self.context.problem.violation(self.batch.solutions[rows])
        violations = np.zeros(len(rows)) if violations is None else refuse_truth(violations)
        self.record(rows, values, as_numbers(violations, len(rows), "the violations"))
        self.close()

    def open(self) -> Integers:
        """Make the next generation unless one is open, and give its rows that await a value."""
        tally = self.tally
        if tally.batch is None:
            self.between_steps = False
            initial = None if tally.started else getattr(self.context.problem, "initial", None)
            initial = initial if initial is not None and len(initial) else None
            tally.batch = Batch.of(
                self._candidates(initial), self.context.cache, initial is not None
            )
            tally.started = self.between_steps = True
        return tally.batch.waiting.nonzero()[0]

    @property
    def batch(self) -> Batch:
        assert self.tally.batch is not None, "no generation is open"
        return self.tally.batch

    def record(self, rows: Integers, values: Floats, violations: Floats) -> None:
        """Note the outcomes of some open rows. Their order of arrival makes no difference."""
        self.between_steps = False
        batch, tally = self.batch, self.tally
        tally.failures += fill(batch.outcomes, batch.waiting, rows, values, violations)
        tally.recorded += len(rows)
        self.context.evaluations += len(rows)
        self.between_steps = True

    def close(self) -> None:
        """End a generation whose rows all have values: the algorithm learns from it."""
        self.between_steps = False
        batch, tally, context = self.batch, self.tally, self.context
        if context.cache is not None:
            batch.share_with(context.cache)
        generation, context.best, tally.mean = self._standing()
        tally.idle = 0 if tally.recorded else tally.idle + 1
        tally.batch, tally.recorded, context.generation = None, 0, generation
        population = Population(batch.solutions, self._fitness(batch))
        if batch.is_initial:
            self.algorithm.adopt(self.search, population, context)
        else:
            self.algorithm.learn(self.search, population, context)
            if tally.history.wants(generation):
                tally.history.add(self._row(generation, context.best, tally.mean))
        self.between_steps = True

    @property
    def seconds(self) -> float:
        return clock() - self.began

    @property
    def stop_reason(self) -> str | None:
        """Why going on is of no use, whatever the budget; or None."""
        tally, context = self.tally, self.context
        if tally.batch is not None and tally.batch.waiting.any():
            return None
        if context.cache and not tally.recorded and context.cache.count >= context.space.size:
            return "exhausted"
        if context.best and hasattr(context.problem, "solved") and context.problem.solved(context):
            return "solved"
        if tally.idle >= MOST_IDLE or self.algorithm.finished(self.search, context):
            return "converged"
        return None

    @property
    def result(self) -> Result:
        """The result so far, with what is known of a generation that is still open."""
        context = self.context
        generation, best, mean = self._standing()
        latest = self._row(generation, best, mean) if context.evaluations else None
        return Result(
            best=self.decode(best.solution) if best else None,
            value=best.value if best else math.nan,
            feasible=best is not None and best.violation == 0,
            violation=best.violation if best else math.nan,
            evaluations=context.evaluations,
            failures=self.tally.failures,
            generations=generation,
            seconds=self.seconds,
            seed=self.seed,
            stop_reason=self.stop_reason if self.between_steps else None,
            solution=best.solution.copy() if best else None,
            history=self.tally.history.columns(latest),
            model=self.algorithm.inspect(self.search, context),
        )

    def decode(self, solution: Solutions) -> Any:
        """A candidate as the user sees it."""
        decode = getattr(self.context.problem, "decode", self.context.space.decode)
        return decode(solution.astype(self.context.space.dtype))

    def _candidates(self, initial: Solutions | None) -> Solutions:
        context = self.context
        problem, check = context.problem, context.space.check
        if initial is not None:
            solutions = check(initial, "the problem's initial").copy()
        else:
            solutions = check(self.algorithm.propose(self.search, context), "sample or mutate")
        if hasattr(problem, "repair"):
            solutions = check(problem.repair(solutions, context.rng), "repair")
        # Known solutions are judged as given: a local search may only lose them.
        if initial is None and self.algorithm.guided and hasattr(problem, "improve"):
            solutions = check(problem.improve(solutions, context), "improve")
        return solutions

    def _standing(self) -> tuple[int, Best | None, float]:
        """The generation, the best solution and the mean value, with the open batch counted."""
        context, batch, best = self.context, self.tally.batch, self.context.best
        if batch is None or (not self.tally.recorded and batch.waiting.any()):
            return context.generation, best, self.tally.mean
        generation = context.generation + (not batch.is_initial)
        row, mean = summarise(batch.outcomes, self.sign)
        if row >= 0:
            value, violation = batch.outcomes[row].tolist()
            standing = (-violation, self.sign * value)
            if best is None or standing > (-best.violation, self.sign * best.value):
                solution = batch.solutions[row].copy()
                best = Best(solution, value, violation, generation, context.evaluations)
        return generation, best, mean

    def _fitness(self, batch: Batch) -> Floats:
        penalties = NO_PENALTIES
        if penalty := getattr(self.context.problem, "penalty", None):
            violations = batch.outcomes[:, 1].copy()
            penalties = as_numbers(penalty(violations), len(violations), "penalty")
        return rank(batch.outcomes, self.sign, penalties)

    def _row(self, generation: int, best: Best | None, mean: float) -> Row:
        value = best.value if best and best.violation == 0 else math.nan
        statistics = self.algorithm.statistics(self.search, self.context)
        return Row(generation, self.context.evaluations, value, mean, *statistics)
