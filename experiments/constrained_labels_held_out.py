"""The constrained problems on subsets and labels that the search is judged by, never tuned on."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from constrained_labels_task import CATEGORICAL, SUBSET, Task, cost, distances

from edakit.arrays import Floats, Integers

OFF, EARLY, LATE, NIGHT = range(4)
# The optima of Chu and Beasley's (1997) and Yagiura and others' (2004) instances.
ASSIGNMENTS = {
    "c05100": 1931,
    "c10100": 1402,
    "c20100": 1243,
    "d05100": 6353,
    "d10100": 6347,
    "e05100": 12_681,
}


@cost
def travel(apart: Floats, _: Floats, chosen: Integers, amounts: Floats) -> float:
    nearest = apart[chosen[0]].copy()
    for one in chosen[1:]:
        row = apart[one]
        for place in range(len(nearest)):
            nearest[place] = min(nearest[place], row[place])
    return float(nearest.sum())


def p_median(places: int, medians: int) -> Task:
    points = np.random.default_rng(places).uniform(0, 1000, (places, 2))
    return Task(SUBSET, medians, places, travel, distances(points).round())


@cost
def variance(rows: Floats, _: Floats, chosen: Integers, amounts: Floats) -> float:
    """The D criterion: one over the geometric mean of the information matrix's eigenvalues."""
    size, determinant = rows.shape[1], 1.0
    information = np.zeros((size, size))
    for one in chosen:
        for row in range(size):
            for column in range(row + 1):
                information[row, column] += rows[one, row] * rows[one, column]
    for step in range(size):
        pivot = max(information[step, step], 1e-9)
        determinant *= pivot
        for row in range(step + 1, size):
            share = information[row, step] / pivot
            for column in range(step + 1, row + 1):
                information[row, column] -= share * information[column, step]
    return float(determinant ** (-1 / size))


def quadratic_design() -> Task:
    """15 of 300 random settings of three factors, for a full quadratic model."""
    settings = np.random.default_rng(1).uniform(-1, 1, (300, 3))
    terms, (first, second) = np.column_stack([np.ones(300), settings]), np.triu_indices(4)
    return Task(SUBSET, 15, 300, variance, terms[:, first] * terms[:, second])


def linear_design() -> Task:
    """20 of 500 normal rows, for a linear model of 12 terms."""
    return Task(SUBSET, 20, 500, variance, np.random.default_rng(2).normal(size=(500, 12)))


@cost
def assignment_cost(table: Floats, capacities: Floats, agents: Integers, amounts: Floats) -> float:
    """The table has a row of costs for each agent, and then a row of weights for each."""
    amounts -= capacities
    total = 0.0
    for job, agent in enumerate(agents):
        total += table[agent, job]
        amounts[agent] += table[len(capacities) + agent, job]
    return total


def assignment(path: Path) -> Task:
    agents, jobs, *numbers = map(int, gzip.decompress(path.read_bytes()).split())
    table, capacities = np.reshape(numbers[:-agents], (2 * agents, jobs)), numbers[-agents:]
    return Task(CATEGORICAL, jobs, agents, assignment_cost, table, capacities, inequalities=agents)


@cost
def roster_cost(dislikes: Floats, rules: Floats, shifts: Integers, amounts: Floats) -> float:
    """A nurse has four inequalities, and a day three equalities.

    They are the most and fewest shifts, the most nights, and the count of shifts that are earlier
    than the day before's; and the cover of each shift.
    """
    days, most, fewest, nights = int(rules[0]), rules[1], rules[2], rules[3]
    nurses, total = len(shifts) // days, 0.0
    cover = amounts[4 * nurses :]
    for day in range(days):
        for shift in range(3):
            cover[3 * day + shift] = -rules[4 + shift]
    for nurse in range(nurses):
        worked, at_night, too_soon, former = 0, 0, 0, OFF
        for day in range(days):
            shift = shifts[nurse * days + day]
            total += dislikes[nurse * days + day, shift]
            if shift != OFF:
                cover[3 * day + shift - 1] += 1
                worked += 1
                at_night += shift == NIGHT
                too_soon += shift < former
            former = shift
        amounts[4 * nurse], amounts[4 * nurse + 1] = worked - most, fewest - worked
        amounts[4 * nurse + 2], amounts[4 * nurse + 3] = at_night - nights, too_soon
    return total


def roster(nurses: int, days: int, rules: list[int]) -> Task:
    """The rules are the most and fewest shifts, the most nights, and each shift's cover."""
    dislikes = np.random.default_rng(nurses).integers(1, 10, (nurses * days, 4))
    limits = {"inequalities": 4 * nurses, "equalities": 3 * days}
    return Task(CATEGORICAL, nurses * days, 4, roster_cost, dislikes, [days, *rules], **limits)


def held_out(shared: Path) -> dict[str, tuple[Callable[[], Task], float, str]]:
    """Each problem, its reference value, and how that was found, as in the tuning half."""
    return {
        "p-median-10-of-200": (partial(p_median, 200, 10), 23_083, "HiGHS"),
        "p-median-25-of-400": (partial(p_median, 400, 25), 27_556, "HiGHS"),
        "design-15-of-300": (quadratic_design, 0.20932518377, "annealing"),
        "design-20-of-500": (linear_design, 0.029817979735, "annealing"),
        **{
            name: (partial(assignment, shared / "assignment" / f"{name}.gz"), optimum, "published")
            for name, optimum in ASSIGNMENTS.items()
        },
        "roster-10-by-14": (partial(roster, 10, 14, [10, 7, 3, 3, 2, 1]), 405, "HiGHS"),
        "roster-16-by-21": (partial(roster, 16, 21, [15, 11, 4, 4, 4, 2]), 884, "HiGHS"),
    }
