"""The default solver: PBIL with repeated search, guided by the relaxation and a tabu search.

The settings were tuned together, on the instances that docs/knapsack-benchmarks.md names.
"""

from typing import ClassVar

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Solutions
from edakit.parallel import thread_map
from edakit.storage import stored
from problems.knapsack.instance import Instance, Packing
from problems.knapsack.solver.proof import search_exhaustively
from problems.knapsack.solver.relaxation import Relaxation, relax, relax_around
from problems.knapsack.solver.repair import repair
from problems.knapsack.solver.walks import Guidance, Plan, Walker, standardised

PRIOR_WIDTH = 0.3
"""The standardised reduced cost at which the prior's odds are e to 1. It is well below 1, so that
samples differ mostly in the items that are in doubt."""
MODEL_WEIGHT = 3.0
"""The leaning of an item on which a whole generation agrees. A strong model did best in tuning."""
FIRST_LEGS, ADDED_LEGS, MAX_LEGS = 2, 6, 26
"""Walks start short and grow with each generation, so that an easy knapsack is answered at once."""
LARGE_PROFIT_RATIO = 4
"""An item is large if its profit is over this many times the median. Among evenly spread profits,
which reach twice the median, none is."""
LEADERS = 6
"""A walk takes its number of items from one of so many best solutions."""
COUNT_CHANGES = (-1, 0, 0, 0, 0, 0, 1)
"""It changes that number by one of these, as the optimum may have an item more or fewer."""
PROOF_NODES, MAX_PROOF_NODES = 200_000, 5_000_000
GENERATIONS_PER_PROOF_NODES = 4
"""A proof's nodes grow with the generations, so that proofs take a bounded share of the work."""
NODE_OVERHEAD = 10
"""A node is taken to cost as much as so many resources, besides its own."""
RANKING_DECIMALS = 9
"""Items whose ratios differ by the solver's rounding alone are ranked as equal."""
PATIENCE, MAX_GENERATIONS = 150, 1000
"""With no limit, a run ends after so many generations without a new best, or so many in all."""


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
    """`leaders` holds the value and the number of items of the best solutions, `pull` is the walks'
    (see `tabu`), and `optimum` is the best value once a search has proven it."""

    leaders: list[tuple[float, int]] = attrs.Factory(list)
    pull: float = 1.0
    optimum: float | None = None


class GuidedKnapsack:
    """One run's view of a knapsack. Its own methods work on the useful items alone."""

    direction: ClassVar[str] = "max"

    def __init__(self, knapsack: Instance, context: ek.Context) -> None:
        self.knapsack, self.expired = knapsack, context.expired
        self.space = knapsack.space
        self.evaluate, self.violation = knapsack.evaluate, knapsack.violation
        self.items = items = knapsack.useful_items()
        self.relaxation = relaxation = relax(items, context.expired)
        self.by_count: dict[int, Relaxation] = {}
        self.walker = Walker(items, relaxation.prices)
        gain_per_profit = (relaxation.reduced_costs / items.profits).round(RANKING_DECIMALS)
        self.repair_order = np.lexsort((-relaxation.fractions, -gain_per_profit))
        self.state = State()

    @property
    def prior(self) -> Floats:
        log_odds = standardised(self.relaxation.reduced_costs, len(self.items.limits)) / PRIOR_WIDTH
        chances = np.zeros(len(self.space))
        chances[self.items.places] = (1 + np.tanh(log_odds / 2)) / 2  # a sigmoid, with no overflow
        return np.column_stack([1 - chances, chances])

    def repair(self, solutions: Solutions, rng: np.random.Generator) -> Solutions:
        return self._in_full(self._repaired(solutions[:, self.items.places]))

    def improve(self, solutions: Solutions, context: ek.Context) -> Solutions:
        """A walk from each solution; now and then, a try at proving the best one optimal."""
        samples = np.ascontiguousarray(solutions[:, self.items.places])
        best = self._best_of(samples, context)
        if self.state.optimum is None and self.relaxation.could_beat(self.items.value(best)):
            samples = self._walk_all(samples, best, context)
        is_proof_due = context.generation.bit_count() <= 1  # generations 0, 1, 2, 4, 8, ...
        if is_proof_due and not self.expired():
            self._try_proof(samples, context)
        return self._in_full(samples)

    def solved(self, context: ek.Context) -> bool:
        return context.best is not None and self._is_proven(context.best.solution)

    def settled(self, context: ek.Context) -> bool:
        last_gain = context.best.generation if context.best else 0
        return context.generation >= min(last_gain + max(PATIENCE, last_gain), MAX_GENERATIONS)

    def decode(self, solution: Solutions) -> Packing:
        bound = self.relaxation.bound
        gap = 1 - self.items.value(solution[self.items.places]) / bound if bound else 0.0
        return self.knapsack.decode(solution)._replace(
            bound=bound * self.items.unit, gap=gap, proven=self._is_proven(solution)
        )

    def _is_proven(self, solution: Solutions) -> bool:
        value = self.items.value(solution[self.items.places])
        return value == self.state.optimum or not self.relaxation.could_beat(value)

    def _repaired(self, solutions: Solutions) -> Solutions:
        solutions = np.ascontiguousarray(solutions)
        repair(self.items, self.repair_order, solutions)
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
            is_below = count <= self.relaxation.item_count
            min_count, max_count = (0, count) if is_below else (count, None)
            basis = self.relaxation.basis
            self.by_count[count] = relax(self.items, self.expired, min_count, max_count, basis)
        return self.by_count[count]

    def _try_proof(self, solutions: Solutions, context: ek.Context) -> None:
        """Search each side of the relaxation's count. The best comes back in the first row."""
        growth = max(context.generation // GENERATIONS_PER_PROOF_NODES, 1)
        nodes = min(PROOF_NODES * growth, MAX_PROOF_NODES)
        nodes = nodes * NODE_OVERHEAD // (NODE_OVERHEAD + len(self.items.limits))
        start = best = self._best_of(solutions, context)
        if not self.relaxation.could_beat(self.items.value(best)):
            return
        finished = []
        for count in (self.relaxation.item_count, self.relaxation.item_count + 1):
            best, done = search_exhaustively(self.items, self._relaxation_for(count), best, nodes)
            finished.append(done)
        if all(finished):
            self.state.optimum = self.items.value(best)
        if best is not start:
            solutions[0] = best

    def _walk_all(self, samples: Solutions, best: Solutions, context: ek.Context) -> Solutions:
        shared = Guidance(
            leaning=MODEL_WEIGHT * (2 * samples.mean(axis=0) - 1),
            best=self.items.value(best),
            legs=min(FIRST_LEGS + ADDED_LEGS * context.generation, MAX_LEGS),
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
        leaders, middle = self.state.leaders, self.relaxation.item_count
        wanted = leaders[rng.integers(len(leaders))][1] if leaders else middle
        wanted += COUNT_CHANGES[rng.integers(len(COUNT_CHANGES))]
        for count in (wanted, middle, middle + 1):
            if self.expired():
                break
            if 0 < count < len(sample) and self._relaxation_for(count).could_beat(best):
                return Plan(sample, count, self._relaxation_for(count), rng)
        return Plan(sample, middle, self.relaxation, rng)

    def _among_small_items(
        self, plans: list[Plan], best: Solutions, rng: np.random.Generator
    ) -> list[Plan]:
        """Large items drown the differences between small ones. If there are any, these plans
        hold those past a random size as the best solution has them, and price the rest anew."""
        profits = self.items.profits
        large = profits[profits > LARGE_PROFIT_RATIO * np.median(profits)]
        if not len(large) or self.expired():
            return plans
        relaxation = relax_around(self.items, self.expired, best, profits >= rng.choice(large))
        if not relaxation.could_beat(self.items.value(best)):
            return plans
        held_in = np.count_nonzero(relaxation.reduced_costs == np.inf)
        max_count = np.count_nonzero(relaxation.reduced_costs > -np.inf)
        wanted = relaxation.item_count + rng.integers(-1, 2, len(plans))
        counts = np.clip(wanted, held_in, max_count)
        return [
            Plan(best, int(count), relaxation, plan.rng)
            for plan, count in zip(plans, counts, strict=True)
        ]
