"""The families on orders."""

from functools import cache

import numpy as np
from practical_references import ORDER, annealed, compiled

import edakit as ek
from edakit.arrays import Floats, Integers
from practical_problems.task import ROUNDING, Task, distances, near_pairs, of_codes

# The tuning half


@compiled
def makespan(data: tuple[Integers, Floats], x: Integers) -> float:
    """Each item stands for the next operation of its job, so that every order is a schedule."""
    routes, times = data
    jobs, machines = routes.shape
    done, ready = np.zeros(jobs, np.int64), np.zeros(jobs + machines)
    for item in x:
        job = item // machines
        machine = jobs + routes[job, done[job]]
        ready[job] = ready[machine] = max(ready[job], ready[machine]) + times[job, done[job]]
        done[job] += 1
    return float(ready.max())


@cache
def job_shop(seed: int) -> Task:
    """Eight jobs on six machines. 1% above long annealing."""
    rng = np.random.default_rng([10, seed])
    routes = np.array([rng.permutation(6) for _ in range(8)])
    data = routes, rng.integers(1, 100, (8, 6)).astype(np.float64)
    target = 1.01 * annealed(makespan, data, 48, ORDER) + ROUNDING
    return Task("job shop", ek.Permutation(48), of_codes(makespan, data), target)


@compiled
def tardiness(data: tuple[Floats, Floats, Floats], x: Integers) -> float:
    times, weights, due = data
    clock = total = 0.0
    for job in x:
        clock += times[job]
        total += weights[job] * max(0.0, clock - due[job])
    return total


@cache
def weighted_tardiness(seed: int) -> Task:
    """40 jobs on one machine. 0.5% above long annealing."""
    rng = np.random.default_rng([11, seed])
    times = rng.uniform(1, 100, 40)
    data = times, rng.uniform(1, 10, 40), times.sum() * rng.uniform(0.1, 0.7, 40)
    target = 1.005 * annealed(tardiness, data, 40, ORDER)
    return Task("weighted tardiness", ek.Permutation(40), of_codes(tardiness, data), target)


# The held-out half


@compiled
def route_length(data: tuple[Floats, Floats], x: Integers) -> float:
    """The tour is cut into trips in the best way. The depot is last, and a vehicle carries 1."""
    lengths, demands = data
    least = np.full(len(x) + 1, np.inf)
    least[0] = 0
    for first in range(len(x)):
        load, length, place = 0.0, least[first], len(x)
        for last in range(first, len(x)):
            load += demands[x[last]]
            if load > 1:
                break
            length, place = length + lengths[place, x[last]], x[last]
            least[last + 1] = min(least[last + 1], length + lengths[place, len(x)])
    return float(least[-1])


@cache
def vehicle_routing(seed: int) -> Task:
    """20 customers, for about four trips. 1% above long annealing."""
    rng = np.random.default_rng([22, seed])
    places = rng.random((21, 2))
    data = distances(places, places), rng.uniform(0.05, 0.3, 20)
    target, name = 1.01 * annealed(route_length, data, 20, ORDER), "vehicle routing as a giant tour"
    return Task(name, ek.Permutation(20), of_codes(route_length, data), target)


@compiled
def wire_length(edges: Integers, x: Integers) -> float:
    places, total = np.empty_like(x), 0
    for place, vertex in enumerate(x):
        places[vertex] = place
    for edge in range(len(edges)):
        total += abs(places[edges[edge, 0]] - places[edges[edge, 1]])
    return float(total)


@cache
def linear_arrangement(seed: int) -> Task:
    """30 vertices and 75 edges. 1% above long annealing."""
    edges = near_pairs(np.random.default_rng([23, seed]), 30, 75)
    target = 1.01 * annealed(wire_length, edges, 30, ORDER) + ROUNDING
    return Task("linear arrangement", ek.Permutation(30), of_codes(wire_length, edges), target)
