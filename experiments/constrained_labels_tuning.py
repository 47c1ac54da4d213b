"""The constrained problems on subsets, bits and labels that the search is tuned on."""

from collections.abc import Callable

import numpy as np
from constrained_labels_task import BINARY, CATEGORICAL, SUBSET, Task, cost

from edakit.arrays import Floats, Integers


@cost
def covered_weight(covers: Floats, weights: Floats, chosen: Integers, _: Floats) -> float:
    is_covered, total = np.zeros(len(weights), np.bool_), 0.0
    for one in chosen:
        for element in covers[one]:
            total += weights[int(element)] * (not is_covered[int(element)])
            is_covered[int(element)] = True
    return -total


def coverage() -> Task:
    """20 of 300 sets, each of 25 elements among 400 with weights."""
    rng = np.random.default_rng(1)
    covers = [rng.choice(400, 25, replace=False) for _ in range(300)]
    return Task(SUBSET, 20, 300, covered_weight, covers, rng.integers(1, 11, 400))


@cost
def spread(apart: Floats, _: Floats, chosen: Integers, amounts: Floats) -> float:
    total = 0.0
    for place, one in enumerate(chosen):
        for other in chosen[:place]:
            total += apart[one, other]
    return -total


def diversity() -> Task:
    """30 of 300 items with the greatest sum of random distances."""
    upper = np.triu(np.random.default_rng(2).integers(0, 100, (300, 300)), 1)
    return Task(SUBSET, 30, 300, spread, upper + upper.T)


@cost
def residual(products: Floats, _: Floats, chosen: Integers, amounts: Floats) -> float:
    """By Cholesky's factor of the products of the chosen columns and the last, the response."""
    size, last, rest = len(chosen), len(products) - 1, 0.0
    factor = np.empty((size + 1, size + 1))
    for row in range(size + 1):
        one = chosen[row] if row < size else last
        for column in range(row + 1):
            rest = products[one, chosen[column] if column < size else last]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            factor[row, column] = rest / factor[column, column] if column < row else np.sqrt(rest)
    return rest


def regression() -> Task:
    """The best 12 of 200 correlated columns, of which 30 have an effect, on 100 rows."""
    rng = np.random.default_rng(3)
    inputs = rng.normal(size=(100, 200)) + rng.normal(size=(100, 10)) @ rng.normal(
        0, 0.4, (10, 200)
    )
    response = inputs[:, rng.choice(200, 30, replace=False)] @ rng.choice([-1, 1], 30)
    table = np.column_stack([inputs, response + rng.normal(0, 2, 100)])
    return Task(SUBSET, 12, 200, residual, table.T @ table)


def random_edges(rng: np.random.Generator, nodes: int, count: int) -> Integers:
    pairs = np.column_stack(np.triu_indices(nodes, 1))
    return np.asarray(pairs[rng.choice(len(pairs), count, replace=False)])


@cost
def cut(edges: Floats, weights: Floats, sides: Integers, amounts: Floats) -> float:
    amounts[0], total = sides.sum() - len(sides) // 2, 0.0
    for edge in range(len(edges)):
        total += weights[edge] * (sides[int(edges[edge, 0])] != sides[int(edges[edge, 1])])
    return total


def bisection() -> Task:
    """Equal halves of a random graph of 120 nodes, with the lightest cut."""
    rng = np.random.default_rng(4)
    edges, weights = random_edges(rng, 120, 360), rng.integers(1, 10, 360)
    return Task(BINARY, 120, 2, cut, edges, weights, equalities=1)


@cost
def cover_price(covers: Floats, prices: Floats, bits: Integers, amounts: Floats) -> float:
    amounts[:], total = 1, 0.0
    for one in range(len(bits)):
        if bits[one]:
            total += prices[one]
            for element in covers[one]:
                amounts[int(element)] -= 1
    return total


def set_covering() -> Task:
    """150 sets with prices, each of 6 elements among 60."""
    rng = np.random.default_rng(5)
    covers = [rng.choice(60, 6, replace=False) for _ in range(150)]
    return Task(BINARY, 150, 2, cover_price, covers, rng.integers(20, 60, 150), inequalities=60)


@cost
def paired_profit(profits: Floats, weights: Floats, bits: Integers, amounts: Floats) -> float:
    """The last weight is the capacity."""
    amounts[0], total, chosen = -weights[-1], 0.0, np.flatnonzero(bits)
    for place, one in enumerate(chosen):
        amounts[0] += weights[one]
        for other in chosen[: place + 1]:
            total += profits[one, other]
    return -total


def quadratic_knapsack() -> Task:
    """150 items, with a profit for a tenth of the pairs."""
    rng = np.random.default_rng(6)
    profits = rng.integers(1, 101, (150, 150)) * (rng.random((150, 150)) < 0.1)
    weights = rng.integers(10, 51, 150)
    vector = np.r_[weights, weights.sum() // 5]
    return Task(BINARY, 150, 2, paired_profit, profits, vector, inequalities=1)


@cost
def profit(items: Floats, capacities: Floats, bits: Integers, amounts: Floats) -> float:
    """An item's row is its weights and then its profit."""
    amounts -= capacities
    total = 0.0
    for one in range(len(bits)):
        if bits[one]:
            total += items[one, -1]
            for limit in range(len(amounts)):
                amounts[limit] += items[one, limit]
    return -total


def knapsack() -> Task:
    """100 items and 5 limits, with profits that follow the weights as Chu and Beasley's do."""
    rng = np.random.default_rng(7)
    weights = rng.integers(1, 1001, (100, 5))
    items = np.column_stack([weights, weights.sum(axis=1) // 5 + rng.integers(0, 500, 100)])
    return Task(BINARY, 100, 2, profit, items, weights.sum(axis=0) // 4, inequalities=5)


@cost
def scatter(points: Floats, capacities: Floats, groups: Integers, amounts: Floats) -> float:
    """The squared distances to the groups' centres. A row is a place and then a demand."""
    sums, total = np.zeros((len(capacities), 3)), 0.0
    amounts -= capacities
    for one, group in enumerate(groups):
        across, up = points[one, 0], points[one, 1]
        amounts[group] += points[one, 2]
        sums[group, 0] += 1
        sums[group, 1] += across
        sums[group, 2] += up
        total += across * across + up * up
    for group in range(len(sums)):
        total -= (sums[group, 1] ** 2 + sums[group, 2] ** 2) / max(1, sums[group, 0])
    return total


def clustering() -> Task:
    """80 points in 8 groups, whose capacities have 3% to spare."""
    rng = np.random.default_rng(8)
    places, demands = rng.normal(0, 10, (80, 2)), rng.integers(1, 21, 80)
    points, capacities = np.column_stack([places, demands]), [demands.sum() * 1.03 // 8] * 8
    return Task(CATEGORICAL, 80, 8, scatter, points, capacities, inequalities=8)


@cost
def clashes(edges: Floats, weights: Floats, colours: Integers, amounts: Floats) -> float:
    amounts -= len(colours) // len(amounts)
    for colour in colours:
        amounts[colour] += 1
    total = 0.0
    for edge in range(len(edges)):
        total += weights[edge] * (colours[int(edges[edge, 0])] == colours[int(edges[edge, 1])])
    return total


def colouring() -> Task:
    """60 nodes in 4 equal classes, with the least weight of edges inside the classes."""
    rng = np.random.default_rng(9)
    edges, weights = random_edges(rng, 60, 600), rng.integers(1, 10, 600)
    return Task(CATEGORICAL, 60, 4, clashes, edges, weights, equalities=4)


@cost
def dislike(dislikes: Floats, teachers: Floats, periods: Integers, amounts: Floats) -> float:
    """Class c has lessons 12c to 12c + 11, one in each period. A teacher has at most one."""
    count, total = dislikes.shape[1], 0.0
    first_equality = len(amounts) - len(periods)
    amounts -= 1
    for lesson, period in enumerate(periods):
        amounts[int(teachers[lesson]) * count + period] += 1
        amounts[first_equality + lesson // count * count + period] += 1
        total += dislikes[lesson, period]
    return total


def timetable() -> Task:
    """4 classes and 5 teachers in 12 periods."""
    rng = np.random.default_rng(10)
    dislikes, teachers = rng.integers(1, 30, (48, 12)), rng.permutation(48) % 5
    return Task(CATEGORICAL, 48, 12, dislike, dislikes, teachers, inequalities=60, equalities=48)


@cost
def squared_loads(times: Floats, memory: Floats, machines: Integers, amounts: Floats) -> float:
    """Each machine has a memory, the vector's last number, and takes as many jobs as the others."""
    count = times.shape[1]
    loads = np.zeros(count)
    amounts[:count], amounts[count:] = -memory[-1], -(len(machines) // count)
    for job, machine in enumerate(machines):
        loads[machine] += times[job, machine]
        amounts[machine] += memory[job]
        amounts[count + machine] += 1
    return float((loads * loads).sum())


def machine_loading() -> Task:
    """60 jobs on 6 unrelated machines, with 3% of the memory to spare."""
    rng = np.random.default_rng(11)
    times, needs = rng.integers(10, 50, (60, 6)), rng.integers(1, 10, 60)
    memory = np.r_[needs, np.ceil(needs.sum() * 1.03 / 6)]
    return Task(CATEGORICAL, 60, 6, squared_loads, times, memory, inequalities=6, equalities=6)


# Each problem, its reference value, and how that was found. "HiGHS" is a proven optimum.
# "annealing" is the best of the long runs that `constrained_labels.py --references` makes.
TUNING: dict[str, tuple[Callable[[], Task], float, str]] = {
    "coverage": (coverage, -2064, "annealing"),
    "diversity": (diversity, -29_204, "annealing"),
    "regression": (regression, 1185.8074337, "annealing"),
    "bisection": (bisection, 350, "annealing"),
    "set-covering": (set_covering, 339, "HiGHS"),
    "quadratic-knapsack": (quadratic_knapsack, -10_176, "annealing"),
    "knapsack": (knapsack, -24_586, "HiGHS"),
    "clustering": (clustering, 2804.7027526, "annealing"),
    "colouring": (colouring, 227, "annealing"),
    "timetable": (timetable, 229, "HiGHS"),
    "machine-loading": (machine_loading, 140_708, "annealing"),
}
