"""The default solver: PBIL with repeated search, guided by the relaxation and a tabu search."""

from typing import TYPE_CHECKING, ClassVar, NamedTuple

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Solutions
from edakit.threads import thread_map
from problems.knapsack import tabu
from problems.knapsack.items import repair, useful_items
from problems.knapsack.proof import exhaust
from problems.knapsack.relaxation import Relaxation, relax

if TYPE_CHECKING:
    from problems.knapsack.instance import Knapsack, Packing

IN_DOUBT = 52
"""So many items, and one more for each resource, set the scale of a small margin."""
PRIOR_WIDTH = 0.3
"""The margin, on that scale, at which the prior's odds are e to 1."""
CORE_WIDTHS = (0.4, 1.5)
"""The same for an item's odds of staying out of a core. Each walk draws its own."""
MODEL_SAY = 2.0
"""What a generation's agreement on an item adds to those log odds."""
POOL_SIDE = 100
"""A walk can move so many chosen items, and so many others."""
LEGS, STEPS = 16, 200
STRAY = 0.5
"""The share of the gap that a walk spends on margins; unused room takes the rest."""
WORTH_KEEPING = 0.4
"""A walk looks only for solutions within this share of the gap below the best."""
OWN_PRICE, MEAN_PRICE = 0.5, 3.5
"""Overweight costs these multiples of its resource's price and of the mean price."""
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


@attrs.define
class State:
    """`leaders` holds the value and the number of items of the best solutions."""

    leaders: list[tuple[float, int]] = attrs.Factory(list)
    pull: float = 1.0
    optimum: float | None = None


class Plan(NamedTuple):
    """What one walk needs, drawn beforehand so that threads do not change the result."""

    sample: Solutions
    count: int
    relaxation: Relaxation
    rng: np.random.Generator


class GuidedKnapsack:
    """One run's view of a knapsack. Its own methods work on the useful items alone."""

    direction: ClassVar[str] = "max"

    def __init__(self, knapsack: "Knapsack", context: ek.Context) -> None:
        self.knapsack, self.expired = knapsack, context.expired
        self.space = knapsack.space
        self.evaluate, self.violation = knapsack.evaluate, knapsack.violation
        self.items = items = useful_items(knapsack)
        self.relaxation = relaxation = relax(items, context.expired)
        self.relaxed_count = int(relaxation.fractions.sum())
        self.by_count: dict[int, Relaxation] = {}
        self.state = State()

        priced_weights = items.profits - relaxation.margins
        self.order = np.lexsort((-relaxation.fractions, (priced_weights / items.profits).round(9)))
        sizes = np.sort(np.abs(relaxation.margins))[: IN_DOUBT + len(items.limits)]
        self.doubt = float(sizes.max(initial=1e-6))
        typical = items.weights.sum(axis=0) / max(len(items.profits), 1)
        self.mean_prices = (relaxation.prices * typical).sum() / (typical * len(typical))

    @property
    def prior(self) -> Floats:
        log_odds = self.relaxation.margins / (PRIOR_WIDTH * self.doubt)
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
            samples = self._walk_all(samples, self.items.value(best), context)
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
            fewest, most = (0, count) if count <= self.relaxed_count else (count, None)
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
        for count in (self.relaxed_count, self.relaxed_count + 1):
            best, done = exhaust(self.items, self._relaxation_for(count), best, nodes)
            finished.append(done)
        if all(finished):
            self.state.optimum = self.items.value(best)
        if best is not start:
            solutions[0] = best

    def _walk_all(self, samples: Solutions, best: float, context: ek.Context) -> Solutions:
        agreement = MODEL_SAY * (2 * samples.mean(axis=0) - 1)
        legs = min(LEGS, 1 + 4 * context.generation)
        rngs = map(np.random.default_rng, context.rng.bit_generator.random_raw(len(samples)))
        plans = [self._plan(sample, best, rng) for sample, rng in zip(samples, rngs, strict=True)]
        walks = thread_map(lambda plan: self._walk(plan, agreement, best, legs), plans)
        solutions = self._repaired(np.array([solution for solution, _ in walks]))
        self.state.pull = float(np.median([pull for _, pull in walks]))
        met = [(self.items.value(solution), int(solution.sum())) for solution in solutions]
        self.state.leaders = sorted({*map(tuple, self.state.leaders), *met})[-LEADERS:]
        return solutions

    def _plan(self, sample: Solutions, best: float, rng: np.random.Generator) -> Plan:
        """Swaps keep the number of items, so each walk is given one that could beat the best."""
        leaders, middle = self.state.leaders, self.relaxed_count
        wanted = leaders[rng.integers(len(leaders))][1] if leaders else middle
        wanted += COUNT_CHANGES[rng.integers(len(COUNT_CHANGES))]
        for count in (wanted, middle, middle + 1):
            if self.expired():
                break
            if 0 < count < len(sample) and self._relaxation_for(count).bound >= best + 1:
                return Plan(sample, count, self._relaxation_for(count), rng)
        return Plan(sample, middle, self.relaxation, rng)

    def _walk(
        self, plan: Plan, agreement: Floats, best: float, legs: int
    ) -> tuple[Solutions, float]:
        sample, count, relaxation, rng = plan
        if self.expired():
            return sample, self.state.pull
        width = self.doubt * np.exp(rng.uniform(*np.log(CORE_WIDTHS)))
        leaning = relaxation.margins / width + agreement
        ranked = np.argsort(-(leaning + 2 * sample + rng.random(len(sample))))
        start = np.zeros_like(sample)
        start[ranked[:count]] = 1
        movable = np.append(ranked[:count][::-1][:POOL_SIDE], ranked[count:][:POOL_SIDE])

        gap = relaxation.bound - best
        aim = max(self.items.value(sample) + 1, np.floor(best - WORTH_KEEPING * gap))
        room = np.append(self.items.limits - self.items.load(start), self.items.value(start) - aim)
        # A last item of nothing, on either side, lets a swap add or drop one.
        pool = tabu.Pool(np.zeros((len(movable) + 1, len(room))), *np.zeros((2, len(movable) + 1)))
        pool.weights[:-1, :-1] = self.items.weights[movable]
        pool.weights[:-1, -1] = -self.items.profits[movable]
        pool.margins[:-1], pool.leaning[:-1] = relaxation.margins[movable], leaning[movable]
        chosen = np.append(start[movable], np.int8(rng.integers(2)))
        penalties = np.append(OWN_PRICE * relaxation.prices + MEAN_PRICE * self.mean_prices, 1.0)
        effort = tabu.Effort(legs, STEPS, self.state.pull, STRAY * gap)
        stream = rng.bit_generator.random_raw(1)
        found, pull = tabu.search(pool, penalties, chosen, room, effort, stream)
        if found is None:
            return sample, pull
        start[movable] = found[:-1]
        return start, pull
