"""The families on bits."""

import math
from functools import cache

import numpy as np
from practical_references import annealed, compiled, programmed
from scipy import sparse

import edakit as ek
from edakit.arrays import Floats, Integers
from practical_problems.task import ROUNDING, Task, correlated, distances, near_pairs, of_codes

# The tuning half


@compiled
def supply_cost(data: tuple[Floats, Floats], x: Integers) -> float:
    opening, serving = data
    total, cheapest = 0.0, np.full(serving.shape[1], 100.0)  # what an unserved customer costs
    for site in range(len(x)):
        if x[site]:
            total += opening[site]
            for customer in range(len(cheapest)):
                cheapest[customer] = min(cheapest[customer], serving[site, customer])
    return total + float(cheapest.sum())


@cache
def facility_location(seed: int) -> Task:
    """50 sites and 60 customers. The integer programme's optimum."""
    rng, sites, customers = np.random.default_rng([6, seed]), 50, 60
    serving = distances(rng.random((sites, 2)), rng.random((customers, 2)))
    opening, serving = rng.uniform(1, 2, sites), serving * rng.uniform(1, 5, customers)
    is_open = sparse.kron(sparse.eye(sites), np.ones((customers, 1)))
    is_served = sparse.kron(np.ones((1, sites)), sparse.eye(customers))
    rows = sparse.bmat([[is_open, -sparse.eye(serving.size)], [None, is_served]])
    least, whole = np.repeat([0, 1], [serving.size, customers]), np.arange(rows.shape[1]) < sites
    best = programmed(np.append(opening, serving), rows, least, 0, 1, whole)
    function = of_codes(supply_cost, (opening, serving))
    return Task("uncapacitated facility location", ek.Binary(sites), function, best + ROUNDING)


@compiled
def cover_cost(data: tuple[Floats, Integers, Floats], x: Integers) -> float:
    prices, covers, penalties = data
    total = float((prices * x).sum())
    for element in range(len(covers)):
        count = 0
        for place in range(covers.shape[1]):
            count += x[covers[element, place]]
        total += 0.0 if count else penalties[element]
    return total


@cache
def set_cover(seed: int) -> Task:
    """60 sets, and 60 elements that are each in five. 3% above the integer programme's optimum."""
    rng = np.random.default_rng([7, seed])
    prices = rng.integers(3, 21, 60).astype(np.float64)
    covers = np.array([rng.choice(60, 5, replace=False) for _ in range(60)])
    best = programmed(prices, np.eye(60)[covers].sum(axis=1), 1, 0, 1, 1)
    # An element left out costs more than its cheapest set, so the optimum is a cover.
    function = of_codes(cover_cost, (prices, covers, prices[covers].min(axis=1) + 1))
    return Task("set cover with penalty", ek.Binary(60), function, 1.03 * best + ROUNDING)


@compiled
def cut_cost(edges: Integers, x: Integers) -> float:
    cut = 0
    for edge in range(len(edges)):
        cut += x[edges[edge, 0]] != x[edges[edge, 1]]
    return float(cut + 0.25 * (x.sum() - len(x) / 2) ** 2)


@cache
def graph_bisection(seed: int) -> Task:
    """64 vertices and 192 edges, with a penalty on imbalance. The best cost in long annealing."""
    edges = near_pairs(np.random.default_rng([8, seed]), 64, 192)
    target = annealed(cut_cost, edges, 64, 2) + ROUNDING
    return Task("graph bisection", ek.Binary(64), of_codes(cut_cost, edges), target)


# The held-out half


@compiled
def bic(data: tuple[Floats, int], x: Integers) -> float:
    """Cholesky's last pivot is the residual sum of squares, since the response comes last."""
    products, rows = data
    chosen = np.append(np.nonzero(x)[0], len(x))
    factor, rest = np.empty((len(chosen), len(chosen))), 0.0
    for one in range(len(chosen)):
        for other in range(one + 1):
            rest = products[chosen[one], chosen[other]]
            for at in range(other):
                rest -= factor[one, at] * factor[other, at]
            factor[one, other] = rest / factor[other, other] if other < one else math.sqrt(rest)
    return rows * math.log(rest / rows) + (len(chosen) - 1) * math.log(rows)


@cache
def feature_selection(seed: int) -> Task:
    """50 correlated columns, of which ten matter. The best BIC in long annealing."""
    rng = np.random.default_rng([18, seed])
    columns, effects = correlated(rng, 150, 50, 0.85), rng.uniform(0.4, 1.2, 10)
    signal = columns[:, rng.choice(50, 10, replace=False)] @ (effects * rng.choice([-1, 1], 10))
    table = np.column_stack([columns, signal + rng.normal(size=150)])
    table -= table.mean(axis=0)
    data = table.T @ table, 150
    target = annealed(bic, data, 50, 2, 20_000) + ROUNDING
    return Task("feature selection by BIC", ek.Binary(50), of_codes(bic, data), target)


@compiled
def missed_events(data: tuple[Floats, Floats, Floats], x: Integers) -> float:
    prices, misses, losses = data
    total, left = 0.0, losses.copy()
    for site in range(len(x)):
        if x[site]:
            total += prices[site]
            for place in range(len(left)):
                left[place] *= misses[site, place]
    return total + float(left.sum())


@cache
def sensor_placement(seed: int) -> Task:
    """60 sites, by price and the expected loss at 80 places. 0.2% above long annealing."""
    rng = np.random.default_rng([19, seed])
    misses = 1 - 0.95 * np.exp(-((distances(rng.random((60, 2)), rng.random((80, 2))) / 0.2) ** 2))
    data = rng.uniform(1, 2, 60), misses, rng.uniform(0.5, 2, 80)
    target = 1.002 * annealed(missed_events, data, 60, 2, 40_000)
    return Task("sensor placement", ek.Binary(60), of_codes(missed_events, data), target)
