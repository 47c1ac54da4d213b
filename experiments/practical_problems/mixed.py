"""The families on mixed spaces."""

from functools import cache
from typing import Any

import numpy as np
from practical_references import compiled

import edakit as ek
from edakit.arrays import Floats, Integers
from practical_problems.task import Task

# The tuning half


@compiled
def waiting_and_energy(jobs: Floats, order: Integers, speeds: Floats) -> float:
    clock = total = 0.0
    for job in order:
        work, weight, price = jobs[job]
        clock += work / speeds[job]
        total += weight * clock + price * work * speeds[job] ** 2
    return total


@cache
def order_with_speeds(seed: int) -> Task:
    """Twelve jobs, for which speed costs energy. 0.5% above the dynamic programme's optimum."""
    jobs = np.random.default_rng([12, seed]).uniform([1, 1, 1], [10, 5, 6], (12, 3))
    slowest, fastest, rows = 0.2, 5.0, jobs.tolist()
    # The best speed of a job depends only on the weight of the jobs that are left.
    least = [0.0]
    for subset in range(1, 2**12):
        left = [(subset ^ 1 << job, *rows[job]) for job in range(12) if subset >> job & 1]
        waiting, costs = sum(weight for _, _, weight, _ in left), []
        for rest, work, _, price in left:
            speed = min(fastest, max(slowest, (waiting / (2 * price)) ** (1 / 3)))
            costs.append(least[rest] + work * (waiting / speed + price * speed**2))
        least.append(min(costs))

    def function(solution: Any) -> float:
        order, speeds = np.asarray(solution["order"]), np.asarray(solution["speeds"])
        return waiting_and_energy(jobs, order, speeds)

    space = ek.Mixed({"order": ek.Permutation(12), "speeds": ek.Real(slowest, fastest, size=12)})
    return Task("order with speeds", space, function, 1.005 * least[-1])


# The held-out half


@compiled
def generation_cost(units: Floats, demand: float, running: Integers, outputs: Floats) -> float:
    total = 0.0
    for unit in range(len(units)):
        if running[unit]:
            fixed, linear, square = units[unit]
            total += fixed + linear * outputs[unit] + square * outputs[unit] ** 2
            demand -= outputs[unit]
    return total + 0.5 * demand**2


@cache
def unit_commitment(seed: int) -> Task:
    """Which of twelve generators run, and at what output. 1% above the enumerated optimum."""
    rng = np.random.default_rng([24, seed])
    units, high = rng.uniform([100, 10, 0.02], [500, 25, 0.1], (12, 3)), rng.uniform(60, 250, 12)
    low, demand = 0.2 * high, 0.4 * float(high.sum())
    # Each subset's best outputs share a marginal price, which equals the shortfall.
    subsets = np.arange(2**12)[:, None] >> np.arange(12) & 1
    prices = np.zeros((len(subsets), 1))
    for step in 2.0 ** np.arange(11, -30, -1):
        outputs = np.clip((prices - units[:, 1]) / (2 * units[:, 2]), low, high)
        prices += step * np.sign(demand - (subsets * outputs).sum(axis=1, keepdims=True) - prices)
    least = min(
        generation_cost(units, demand, *each) for each in zip(subsets, outputs, strict=True)
    )

    def function(solution: Any) -> float:
        running, outputs = np.asarray(solution["running"]), np.asarray(solution["outputs"])
        return generation_cost(units, demand, running, outputs)

    space = ek.Mixed({"running": ek.Binary(12), "outputs": ek.Real(low, high)})
    return Task("unit commitment", space, function, 1.01 * least)
