"""The peer on subsets, bits and labels: simulated annealing, tuned for each problem and budget."""

import math
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np
from constrained_labels_task import BINARY, COST, MATRIX, SUBSET, VECTOR, Cost, Task
from numba import njit, types

from edakit.arrays import Floats, Integers

# Temperatures are in mean changes of the value, and penalties in that over the mean change of the
# amounts. Both means are of single changes to random solutions.
HEATS = 0.02, 0.06, 0.2, 0.6, 2.0
PENALTIES = 0.15, 0.4, 1.0, 2.5, 6.0, 15.0
COOLINGS = 4, 30  # the first temperature over the last
FIRST_SEED = 1000  # above those that are reported
FINALISTS, FINAL_SEEDS = 8, 5
EXCHANGES = 0.5  # their share of the moves on bits and labels
LONG_BUDGET, LONG_RUNS = 2_000_000, 6


class Settings(NamedTuple):
    penalty: float  # for each unit by which a constraint is broken
    hot: float
    cold: float


@njit(cache=True)  # type: ignore[untyped-decorator]
def _below(count: int) -> int:
    return int(np.random.random() * count)  # noqa: NPY002


@njit(cache=True)  # type: ignore[untyped-decorator]
def _move(kind: int, length: int, labels: int, codes: Integers) -> tuple[int, int, int, int]:
    """Returns two places and their former codes. A subset's codes go on to the items left out."""
    one = _below(length)
    other = one
    if kind == SUBSET:
        other = length + _below(labels - length)
    elif np.random.random() < EXCHANGES:  # noqa: NPY002
        for _ in range(20 if kind == BINARY else 5):
            other = _below(length)
            if codes[other] != codes[one]:
                break
    first, second = codes[one], codes[other]
    if first == second:
        codes[one] = (first + 1 + _below(labels - 1)) % labels
    else:
        codes[one], codes[other] = second, first
    return one, first, other, second


_ANNEAL = types.float64(COST, MATRIX, VECTOR, *[types.int64] * 7, *[types.float64] * 3)


@njit(_ANNEAL, cache=True)  # type: ignore[untyped-decorator]
def _anneal(
    function: Cost,
    matrix: Floats,
    vector: Floats,
    kind: int,
    length: int,
    labels: int,
    inequalities: int,
    constraints: int,
    budget: int,
    seed: int,
    penalty: float,
    hot: float,
    cold: float,
) -> float:
    np.random.seed(seed)  # noqa: NPY002
    codes = np.random.permutation(labels)  # noqa: NPY002
    if kind != SUBSET:
        codes = np.random.randint(0, labels, length)  # noqa: NPY002
    solution, amounts = codes[:length], np.zeros(constraints)
    best, current, heat, cooling = math.inf, math.inf, hot, (cold / hot) ** (1 / budget)
    for _ in range(budget):
        one, first, other, second = _move(kind, length, labels, codes)
        amounts[:] = 0
        value, broken = function(matrix, vector, solution, amounts), 0.0
        for at in range(constraints):
            broken += max(0.0, amounts[at]) if at < inequalities else abs(amounts[at])
        if broken == 0:
            best = min(best, value)
        tried, heat = value + penalty * broken, heat * cooling
        if tried - current <= heat * np.random.exponential():  # noqa: NPY002
            current = tried
        else:
            codes[other], codes[one] = second, first
    return best


def anneal(task: Task, settings: Settings, budget: int, seed: int) -> float:
    """The best feasible value of one run, or infinity."""
    problem = task.function, task.matrix, task.vector, task.kind, task.length, task.labels
    return float(_anneal(*problem, task.inequalities, task.constraints, budget, seed, *settings))


def grid(task: Task) -> list[Settings]:
    rng, count = np.random.default_rng(0), 500
    if task.kind == SUBSET:
        items = rng.permuted(np.tile(np.arange(task.labels), (count, 1)), axis=1)
        before, after = items[:, : task.length], items[:, 1 : task.length + 1]
    else:
        before = rng.integers(task.labels, size=(count, task.length))
        after, at = before.copy(), (np.arange(count), rng.integers(task.length, size=count))
        after[at] = (after[at] + rng.integers(1, task.labels, count)) % task.labels
    pairs = zip(task.evaluate(before), task.evaluate(after), strict=True)
    value, below, level = (float(abs(old - new).sum()) / count for old, new in pairs)
    penalties = [each * value / (below + level) for each in PENALTIES] if task.constraints else [0]
    return [
        Settings(penalty, heat * value, heat * value / cooling)
        for penalty, heat, cooling in product(penalties, HEATS, COOLINGS)
    ]


def ranked(task: Task, budget: int) -> list[Settings]:
    """The grid's best by one run, in order of their misses and mean values over further runs."""

    def merit(settings: Settings, seeds: range) -> tuple[int, float]:
        values = [anneal(task, settings, budget, FIRST_SEED + seed) for seed in seeds]
        return values.count(math.inf), fmean([each for each in values if each < math.inf] or [0])

    finalists = sorted(grid(task), key=lambda settings: merit(settings, range(1)))[:FINALISTS]
    return sorted(finalists, key=lambda settings: merit(settings, range(1, 1 + FINAL_SEEDS)))


def long_runs(task: Task) -> list[float]:
    """For a reference value: long runs with the three best settings for a short one."""
    best = ranked(task, 30_000)[:3]
    seeds = range(2 * FIRST_SEED, 2 * FIRST_SEED + LONG_RUNS)
    return sorted(anneal(task, best[seed % 3], LONG_BUDGET, seed) for seed in seeds)
