"""The default solver: PBIL with repeated search, guided by the relaxation and a tabu search."""

from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Solutions
from edakit.parallel import thread_map
from edakit.storage import stored
from problems.knapsack.items import repair, useful_items
from problems.knapsack.proof import exhaust
from problems.knapsack.relaxation import Relaxation, relax, relax_around
from problems.knapsack.walks import Plan, Round, Walker, standardised

if TYPE_CHECKING:
    from problems.knapsack.instance import Knapsack, Packing

PRIOR_WIDTH = 0.3
"""The standardised margin at which the prior's odds are e to 1."""
MODEL_SAY = 3.0
"""The leaning of an item on which a whole generation agrees."""
LEGS = 26
LARGE = 4
"""An item is large if its profit is over this many times the median."""
LEADERS = 6
"""A walk takes its number of items from one of so many best solutions,"""
COUNT_CHANGES = (-1, 0, 0, 0, 0, 0, 1)
"""and changes it by one of these."""
PROOF_NODES = (200_000, 5_000_000)
PATIENCE, LONGEST = 150, 1000
"""With no limit: the generations without a new best that end a run, and the most in all."""


def default_algorithm() -> ek.EDA:
    return ek.EDA(
        model=ek.ProbabilityVector(learning_rate=0.3),
        population=16,
        selected=4,
        selection=ek.Truncation(distinct=True),
        operators=[ek.RepeatedSearch()],
        guided=True,
    )


@stored("knapsack", version_1="problems.knapsack.guided:State")
@attrs.define
class State:
    """`leaders` holds the value and the number of items of the best solutions."""

    leaders: list[tuple[float, int]] = attrs.Factory(list)
    pull: float = 1.0
    optimum: float | None = None


class GuidedKnapsack:
    """One run's view of a knapsack. Its own methods work on the useful items alone."""

    direction: ClassVar[str] = "max"

    def __init__(self, knapsack: "Knapsack", context: ek.Context) -> None:
        self.knapsack, self.expired = knapsack, context.expired
        self.space = knapsack.space
        self.evaluate, self.violation = knapsack.evaluate, knapsack.violation
        self.items = items = useful_items(knapsack)
        self.relaxation = relaxation = relax(items, context.expired)
        self.by_count: dict[int, Relaxation] = {}
        self.walker = Walker(items, relaxation.prices)
        self.order = np.lexsort(
            (-relaxation.fractions, -(relaxation.margins / items.profits).round(9))
        )
        self.state = State()

    @property
    def prior(self) -> Floats:
        log_odds = standardised(self.relaxation.margins, len(self.items.limits)) / PRIOR_WIDTH
        chances = np.zeros(len(self.space))
        chances[self.items.places] = (1 + np.tanh(log_odds / 2)) / 2
        return np.column_stack([1 - chances, chances])

    def repair(self, solutions: Solutions, rng: np.random.Generator) -> Solutions:
        return self._in_full(self._repaired(solutions[:, self.items.places]))

    def improve(self, solutions: Solutions, context: ek.Context) -> Solutions:
        """A walk from each solution; now and then, a try at proving the best one optimal."""
        samples = np.ascontiguousarray(solutions[:, self.items.places])
        best = self._best_of(samples, context)
        if self.state.optimum is None and self.relaxation.bound >= self.items.value(best) + 1:
            samples = self._walk_all(samples, best, context)
        if context.generation.bit_count() <= 1 and not self.expired():
            self._try_proof(samples, context)
        return self._in_full(samples)

    def solved(self, context: ek.Context) -> bool:
        return context.best is not None and self._is_proven(context.best.solution)

    def settled(self, context: ek.Context) -> bool:
        last_gain = context.best.generation if context.best else 0
        return context.generation >= min(last_gain + max(PATIENCE, last_gain), LONGEST)

    def decode(self, solution: Solutions) -> "Packing":
        bound = self.relaxation.bound
        gap = 1 - self.items.value(solution[self.items.places]) / bound if bound else 0.0
        return self.knapsack.decode(solution)._replace(
            bound=bound * self.items.unit, gap=gap, proven=self._is_proven(solution)
        )

    def _is_proven(self, solution: Solutions) -> bool:
        value = self.items.value(solution[self.items.places])
        return value == self.state.optimum or value + 1 > self.relaxation.bound

    def _repaired(self, solutions: Solutions) -> Solutions:
        solutions = np.ascontiguousarray(solutions)
        repair(self.items, self.order, solutions)
        return solutions

    def _in_full(self, solutions: Solutions) -> Solutions:
        full = np.zeros((len(solutions), len(self.space)), np.int8)
        full[:, self.items.places] = solutions
        return full

    def _best_of(self, solutions: Solutions, context: ek.Context) -> Solutions:
        earlier = [context.best.solution[self.items.places]] if context.best else []
        return max([*solutions, *earlier], key=self.items.value)

    def _relaxation_for(self, count: int) -> Relaxation:
        """It also covers every count that lies further from the plain relaxation's."""
        if count not in self.by_count:
            fewest, most = (0, count) if count <= self.relaxation.size else (count, None)
            basis = self.relaxation.basis
            self.by_count[count] = relax(self.items, self.expired, fewest, most, basis)
        return self.by_count[count]

    def _try_proof(self, solutions: Solutions, context: ek.Context) -> None:
        """Search each side of the relaxation's count. The best comes back in the first row."""
        nodes = min(PROOF_NODES[0] * max(context.generation // 4, 1), PROOF_NODES[1])
        nodes = nodes * 10 // (10 + len(self.items.limits))
        start = best = self._best_of(solutions, context)
        if self.relaxation.bound < self.items.value(best) + 1:
            return
        finished = []
        for count in (self.relaxation.size, self.relaxation.size + 1):
            best, done = exhaust(self.items, self._relaxation_for(count), best, nodes)
            finished.append(done)
        if all(finished):
            self.state.optimum = self.items.value(best)
        if best is not start:
            solutions[0] = best

    def _walk_all(self, samples: Solutions, best: Solutions, context: ek.Context) -> Solutions:
        shared = Round(
            leaning=MODEL_SAY * (2 * samples.mean(axis=0) - 1),
            best=self.items.value(best),
            legs=min(LEGS, 2 + 6 * context.generation),
            pull=self.state.pull,
        )

        def walk(plan: Plan) -> tuple[Solutions, float]:
            return (plan.sample, shared.pull) if self.expired() else self.walker.walk(plan, shared)

        rngs = map(np.random.default_rng, context.rng.bit_generator.random_raw(len(samples)))
        plans = [
            self._plan(sample, shared.best, rng) for sample, rng in zip(samples, rngs, strict=True)
        ]
        plans[1::2] = self._among_small_items(plans[1::2], best, context.rng)
        walks = thread_map(walk, plans)
        solutions = self._repaired(np.array([solution for solution, _ in walks]))
        self.state.pull = float(np.median([pull for _, pull in walks]))
        met = [(self.items.value(solution), int(solution.sum())) for solution in solutions]
        self.state.leaders = sorted({*self.state.leaders, *met})[-LEADERS:]
        return solutions

    def _plan(self, sample: Solutions, best: float, rng: np.random.Generator) -> Plan:
        """Swaps keep the number of items, so each walk is given one that could beat the best."""
        leaders, middle = self.state.leaders, self.relaxation.size
        wanted = leaders[rng.integers(len(leaders))][1] if leaders else middle
        wanted += COUNT_CHANGES[rng.integers(len(COUNT_CHANGES))]
        for count in (wanted, middle, middle + 1):
            if self.expired():
                break
            if 0 < count < len(sample) and self._relaxation_for(count).bound >= best + 1:
                return Plan(sample, count, self._relaxation_for(count), rng)
        return Plan(sample, middle, self.relaxation, rng)

    def _among_small_items(
        self, plans: list[Plan], best: Solutions, rng: np.random.Generator
    ) -> list[Plan]:
        """Large items drown the differences between small ones. If there are any, these plans
        hold those past a random size as the best solution has them, and price the rest anew."""
        profits = self.items.profits
        large = profits[profits > LARGE * np.median(profits)]
        if not len(large) or self.expired():
            return plans
        relaxation = relax_around(self.items, self.expired, best, profits >= rng.choice(large))
        if relaxation.bound < self.items.value(best) + 1:
            return plans
        held_in = np.count_nonzero(relaxation.margins == np.inf)
        most = np.count_nonzero(relaxation.margins > -np.inf)
        counts = np.clip(relaxation.size + rng.integers(-1, 2, len(plans)), held_in, most)
        return [
            Plan(best, int(count), relaxation, plan.rng)
            for plan, count in zip(plans, counts, strict=True)
        ]
