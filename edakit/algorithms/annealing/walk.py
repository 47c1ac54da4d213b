"""One annealing walk: where it stands, how hot it is, and what it has learned."""

import math
from typing import NamedTuple

import attrs
import numpy as np

from edakit.algorithms.annealing.trials import (
    COLUMNS,
    TACTICS,
    accept,
    chances,
    draw_trials,
    study,
)
from edakit.arrays import Floats, Integers, Solutions
from edakit.cache import Cache
from edakit.compiled import kernel, streams
from edakit.context import Context
from edakit.models.permutation.effects import MODELS, SPREAD_SAMPLE, new_tables
from edakit.operators.novelty import Novelty
from edakit.population import MAX_VALUE, VALUE, VIOLATION, Population
from edakit.storage import Migration, stored

ROWS_A_SOLUTION = 4  # the most trials that are drawn for each new one
THERMOSTAT = 0.1  # how far one loss too many or too few shifts the log of the temperature
SETBACK = 3  # in temperatures; moves that together lose more than this are taken back


@stored("annealing.point", version_2=Migration(restarts=True))
class Point(NamedTuple):
    order: Solutions
    fitness: float
    violation: float

    @classmethod
    def of(cls, population: Population, row: int) -> "Point":
        fitness, violation = population.fitness[row], population.violations[row]
        return cls(population.solutions[row].copy(), float(fitness), float(violation))

    @property
    def is_feasible(self) -> bool:
        return self.violation == 0


@stored("annealing.step")
class Step(NamedTuple):
    """A generation's first rows are the origin and its trials. Under noise, the origin follows."""

    origin: Solutions
    anchor: Point
    trials: Integers
    batch: int


@stored("annealing.walk")
@attrs.define
class Walk:
    """It lowers the violation if it starts at an infeasible order, and else stays feasible."""

    order: Solutions
    """Several moves may have led here, so its fitness is not known until the next generation."""
    anchor: Point
    """The latest evaluated order that it accepted."""
    best: Point
    tables: Floats
    spreads: Floats = attrs.Factory(lambda: np.zeros(len(MODELS)))
    sizes: Floats = attrs.Factory(lambda: np.zeros((len(MODELS), SPREAD_SAMPLE)))
    record: Floats = attrs.Factory(lambda: np.zeros((len(TACTICS), 2)))  # gains, trials
    temperature: float = 0.0
    noise: float = 0.0  # the mean difference between two values of one order
    steps: int = 0

    @classmethod
    def starting_at(cls, start: Point) -> "Walk":
        return cls(start.order.copy(), start, start, new_tables(len(start.order)))

    def go_to(self, point: Point) -> None:
        self.order, self.anchor = point.order.copy(), point

    def propose(self, batch: int, context: Context) -> tuple[Solutions, Step]:
        # Without a cache the origin is paid for each time, and there must be a trial beside it.
        wanted = batch if context.cache else max(batch - context.noisy, 2)
        orders = np.repeat(self.order[None], ROWS_A_SOLUTION * wanted + 1, axis=0)
        trials = np.zeros((len(orders) - 1, len(COLUMNS)), np.int64)
        cache = context.cache or Cache(1)
        cache.make_room(wanted + 1)
        models = chances(self.record), self.tables, self.spreads
        known = cache.keys, cache.slots, cache.count
        stream = streams(context.rng, 1)[0]
        rows, new = draw_trials(orders, trials, wanted, *models, *known, stream)
        orders = orders[: rows + context.noisy]
        if new < wanted:
            orders = np.concatenate([orders, _further(orders, wanted - new, cache, context)])
        return orders, Step(self.order.copy(), self.anchor, trials[:rows], batch)

    def learn(self, population: Population, step: Step, losing: float, context: Context) -> None:
        """`losing` is the share of the trials that should lose and yet be accepted."""
        origin, anchor, trials, batch = step
        changes, lead = _changes(population.outcomes, anchor.fitness, anchor.violation)
        if lead == -math.inf or lead < -SETBACK * (self.temperature + self.noise):
            self.go_to(anchor)
            return
        self.steps += 1
        if context.noisy and (again := changes[len(trials)]) > -math.inf:
            self.noise += (abs(again) - self.noise) / self.steps
            changes -= again / 2
        models = self.tables, self.spreads, self.sizes, self.record
        study(origin, trials, changes, *models, self.steps * batch, self.noise)
        hottest = 2 * max(self.spreads.tolist())  # about a random move's change
        temperature = self.temperature or losing * hottest
        stream = streams(context.rng, 1)[0]
        leader, losses = accept(self.order, origin, trials, changes, temperature, stream)
        if leader:
            self.anchor = Point.of(population, leader)
        shift = THERMOSTAT * (losing * batch - losses) / max(1, THERMOSTAT * batch)
        self.temperature = min(temperature * math.exp(shift), hottest)


def _further(orders: Solutions, count: int, cache: Cache, context: Context) -> Solutions:
    """New orders near these, for when nearly all that one move can reach is known."""
    new = orders[cache.unseen(context.space.keys(orders))]
    copies = orders[context.rng.integers(len(orders), size=count)]
    return Novelty().mutate(np.concatenate([new, copies]), context)[len(new) :]


@kernel
def _changes(outcomes: Floats, anchor: float, anchor_violation: float) -> tuple[Floats, float]:
    """Each row's gain over the first, and the best row's over the anchor.

    What has failed, or has lost the anchor's feasibility, is infinitely worse.
    """
    changes, highest = np.empty(len(outcomes)), -math.inf
    for row in range(len(outcomes)):
        value, violation = outcomes[row, VALUE], outcomes[row, VIOLATION]
        level = min(max(-violation if anchor_violation else value, -MAX_VALUE), MAX_VALUE)
        is_lost = math.isnan(value) or (violation > 0 and not anchor_violation)
        changes[row] = -math.inf if is_lost else level
        highest = max(highest, changes[row])
    first = changes[0]
    if first == -math.inf:
        return changes, first
    for row in range(len(changes)):
        changes[row] -= first
    return changes, highest - (-anchor_violation or min(anchor, MAX_VALUE))
