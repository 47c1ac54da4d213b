"""The families on labels."""

from functools import cache

import numpy as np
from practical_references import annealed, compiled

import edakit as ek
from edakit.arrays import Floats, Integers
from practical_problems.task import ROUNDING, Task, near_pairs, of_codes

# The tuning half


@compiled
def longest_load(times: Floats, x: Integers) -> float:
    loads = np.zeros(times.shape[1])
    for job in range(len(x)):
        loads[x[job]] += times[job, x[job]]
    return float(loads.max())


@cache
def load_balancing(seed: int) -> Task:
    """The makespan of 30 jobs on five unlike machines. 4% above long annealing."""
    rng = np.random.default_rng([9, seed])
    times = np.outer(rng.uniform(5, 50, 30), rng.uniform(0.7, 1.5, 5))
    times *= rng.uniform(0.9, 1.1, times.shape)
    target = 1.04 * annealed(longest_load, times, 30, 5, 200_000)
    return Task("load balancing", ek.Categorical([5] * 30), of_codes(longest_load, times), target)


# The held-out half


@compiled
def exam_stress(data: tuple[Integers, Floats], x: Integers) -> float:
    """What it costs the students of two exams to sit both at once, or one after the other."""
    pairs, students = data
    total = 0.0
    for pair in range(len(pairs)):
        gap = abs(x[pairs[pair, 0]] - x[pairs[pair, 1]])
        total += students[pair] * (5 * (gap == 0) + (gap == 1))
    return total


@cache
def timetabling(seed: int) -> Task:
    """24 exams in six slots, with 100 pairs that share students. 10% above long annealing."""
    rng = np.random.default_rng([20, seed])
    data = near_pairs(rng, 24, 100), rng.integers(1, 10, 100).astype(np.float64)
    target = 1.1 * annealed(exam_stress, data, 24, 6) + ROUNDING
    return Task("timetabling", ek.Categorical([6] * 24), of_codes(exam_stress, data), target)


@compiled
def scatter(data: tuple[Floats, int], x: Integers) -> float:
    points, clusters = data
    sums, counts, total = np.zeros((clusters, points.shape[1])), np.zeros(clusters), 0.0
    for point in range(len(x)):
        counts[x[point]] += 1
        for axis in range(points.shape[1]):
            sums[x[point], axis] += points[point, axis]
            total += points[point, axis] ** 2
    for cluster in range(clusters):
        for axis in range(points.shape[1]):
            total -= sums[cluster, axis] ** 2 / max(1.0, counts[cluster])
    return total


@cache
def clustering(seed: int) -> Task:
    """The sum of squares of 50 points in five clusters. 0.5% above long annealing."""
    rng = np.random.default_rng([21, seed])
    data = rng.normal(0, 2, (5, 3))[rng.integers(5, size=50)] + rng.normal(size=(50, 3)), 5
    target = 1.005 * annealed(scatter, data, 50, 5)
    return Task("clustering", ek.Categorical([5] * 50), of_codes(scatter, data), target)
