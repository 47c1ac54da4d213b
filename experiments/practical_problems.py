"""Families of practical black-box problems: one half to tune on, and one half to judge by.

Each family makes a task from a seed. Its docstring says how the target is set, which is never by a
search of edakit's.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import attrs
import numpy as np
from practical_references import ORDER, Cost, annealed, compiled, descended, evolved, programmed
from scipy import sparse
from scipy.optimize import least_squares

import edakit as ek
from edakit.arrays import Floats, Integers

BUDGET = 50_000
ROUNDING = 1e-6  # so that a value that equals the target on paper reaches it

# The least energies known, by the number of atoms or charges.
LENNARD_JONES = {7: -16.505384, 8: -19.821489}
THOMSON = {8: 19.675288, 9: 25.759987, 10: 32.716949, 11: 40.596451, 12: 49.165253}


@attrs.frozen
class Task:
    """A function to minimise. It is solved by a value at or below the target."""

    name: str
    space: ek.Space
    function: Callable[[Any], float]
    target: float
    budget: int = BUDGET


def of_reals(cost: Cost, data: Any) -> Callable[[Any], float]:
    return lambda solution: cost(data, np.ascontiguousarray(solution, np.float64))


def of_codes(cost: Cost, data: Any) -> Callable[[Any], float]:
    return lambda solution: cost(data, np.ascontiguousarray(solution, np.int64))


def distances(points: Floats, others: Floats) -> Floats:
    return np.asarray(np.linalg.norm(points[:, None] - others, axis=2))


def correlated(rng: np.random.Generator, rows: int, columns: int, strength: float) -> Floats:
    lags = np.abs(np.subtract.outer(np.arange(columns), np.arange(columns)))
    return np.asarray(rng.normal(size=(rows, columns)) @ np.linalg.cholesky(strength**lags).T)


def near_pairs(rng: np.random.Generator, vertices: int, edges: int) -> Integers:
    """The edges of a graph that joins mostly near points, as a mesh or a circuit does."""
    points, pairs = rng.random((vertices, 2)), np.column_stack(np.triu_indices(vertices, 1))
    lengths = distances(points, points)[pairs[:, 0], pairs[:, 1]]
    return np.ascontiguousarray(
        pairs[np.argsort(lengths * rng.lognormal(0, 0.5, len(pairs)))[:edges]]
    )


def fit(
    name: str,
    model: Callable[[Floats, Floats], Floats],
    inputs: Floats,
    planted: Any,
    noise: Floats,
    low: Any,
    high: Any,
    log: Any = False,
) -> Task:
    """Least squares. The target is 1% above the fit that starts at the planted parameters."""
    observed = model(inputs, np.array(planted, np.float64)) + noise

    def residuals(parameters: Any) -> Floats:
        return model(inputs, np.ascontiguousarray(parameters, np.float64)) - observed

    def squares(parameters: Any) -> float:
        errors = residuals(parameters)
        return float(errors.dot(errors))

    best = least_squares(residuals, planted, bounds=(low, high), x_scale="jac").x
    return Task(name, ek.Real(low, high, log=log), squares, 1.01 * squares(best))


# The tuning half


@compiled
def decays(times: Floats, x: Floats) -> Floats:
    return np.asarray(x[0] * np.exp(-x[1] * times) + x[2] * np.exp(-x[3] * times) + x[4])


@cache
def exponential_fit(seed: int) -> Task:
    """Two decays and an offset, with the target of a `fit`."""
    rng = np.random.default_rng([1, seed])
    planted = rng.uniform([2, 1.5, 1, 0.15, 0.1], [8, 4, 5, 0.5, 1])
    times, noise = np.linspace(0, 10, 60), rng.normal(0, 0.02, 60)
    return fit("exponential fit", decays, times, planted, noise, [0] * 5, [20, 10, 20, 10, 5])


@compiled
def tracking_error(plant: Floats, x: Floats) -> float:
    """Time-weighted error and actuator travel, over a step in the set point and one in the load."""
    gain, lags, delay, step = plant[0], plant[1:4], int(plant[4]), 0.1
    pushes, state = np.zeros(400 + delay), np.zeros(3)
    integral = smooth = total = 0.0
    for tick in range(400):
        reading = state[2] + 0.002 * math.sin(2.1 * tick)  # ripple, which the filter is for
        slope = (reading - smooth) / (x[3] + step)
        smooth += step * slope
        integral += step * (1 - reading)
        push = min(3.0, max(-3.0, x[0] * (1 - reading) + x[1] * integral - x[2] * slope))
        pushes[tick + delay] = push
        flow = gain * (pushes[tick] - (0.5 if tick >= 200 else 0.0))
        for stage in range(3):
            state[stage] += step * (flow - state[stage]) / lags[stage]
            flow = state[stage]
        total += step * step * (tick % 200) * abs(1 - state[2])
        total += 0.1 * abs(push - pushes[tick + delay - 1])
    return total


@cache
def pid_control(seed: int) -> Task:
    """Three gains and a filter, for a plant with a delay. 1% above differential evolution."""
    plant = np.random.default_rng([2, seed]).uniform([0.8, 2, 0.8, 0.3, 3], [2, 5, 2, 0.8, 10])
    function = of_reals(tracking_error, plant)
    low, high = np.zeros(4), np.array([20.0, 10, 20, 2])
    return Task(
        "PID control", ek.Real(low, high), function, 1.01 * evolved(function, low, high, 200)
    )


@compiled
def haulage(customers: Floats, x: Floats) -> float:
    total = 0.0
    for row in range(len(customers)):
        east, north, nearest = customers[row, 0], customers[row, 1], math.inf
        for at in range(0, len(x), 2):
            nearest = min(nearest, (x[at] - east) ** 2 + (x[at + 1] - north) ** 2)
        total += customers[row, 2] * math.sqrt(nearest)
    return total


@compiled
def relocated(customers: Floats, x: Floats) -> float:
    """Cooper's method: give each customer to the nearest depot, and take a Weiszfeld step."""
    for _ in range(100):
        sums = np.zeros((len(x) // 2, 3))
        for row in range(len(customers)):
            east, north, nearest, depot = customers[row, 0], customers[row, 1], math.inf, 0
            for each in range(len(sums)):
                square = (x[2 * each] - east) ** 2 + (x[2 * each + 1] - north) ** 2
                if square < nearest:
                    nearest, depot = square, each
            pull = customers[row, 2] / math.sqrt(nearest + 1e-12)
            sums[depot, 0] += pull * east
            sums[depot, 1] += pull * north
            sums[depot, 2] += pull
        for at in range(len(x)):
            if sums[at // 2, 2]:
                x[at] = sums[at // 2, at % 2] / sums[at // 2, 2]
    return haulage(customers, x)


@cache
def weber_location(seed: int) -> Task:
    """Five depots for 60 customers. 0.5% above the best of 500 runs of Cooper's method."""
    rng = np.random.default_rng([3, seed])
    places = rng.beta(1.2, 1.8, (60, 2)) * [100, 60]
    customers = np.column_stack([places, rng.lognormal(0, 0.7, 60)])
    starts = places[rng.integers(60, size=(500, 5))].reshape(500, 10) + rng.normal(size=(500, 10))
    target = 1.005 * min(relocated(customers, start) for start in starts)
    return Task("Weber location", ek.Real(0, [100, 60] * 5), of_reals(haulage, customers), target)


@compiled
def deviations(data: tuple[Floats, Floats], x: Floats) -> float:
    return float(np.abs(data[0] @ x - data[1]).sum())


@cache
def lad_regression(seed: int) -> Task:
    """Nine correlated columns and an intercept. 1% above the linear programme's optimum."""
    rng = np.random.default_rng([4, seed])
    columns = (correlated(rng, 100, 9, 0.7) + rng.uniform(0, 2, 9)) * rng.lognormal(0, 1, 9)
    table = np.column_stack([np.ones(100), columns])
    observed = table @ rng.uniform(-3, 8, 10) + rng.standard_t(2, 100)
    least = programmed(
        np.repeat([0, 1], [10, 100]),
        np.block([[table, np.eye(100)], [-table, np.eye(100)]]),
        np.concatenate([observed, -observed]),
        np.repeat([-10, 0], [10, 100]),
        np.repeat([10, np.inf], [10, 100]),
    )
    function, name = of_reals(deviations, (table, observed)), "least-absolute-deviation regression"
    return Task(name, ek.Real(-10, 10, size=10), function, 1.01 * least)


@compiled
def cluster_energy(atoms: int, x: Floats) -> float:
    total = 0.0
    for one in range(atoms):
        for other in range(one):
            square = 1e-12  # so that atoms in one place have a finite energy
            for axis in range(3):
                square += (x[3 * one + axis] - x[3 * other + axis]) ** 2
            total += 4 * (square**-6 - square**-3)
    return total


@cache
def lennard_jones(seed: int) -> Task:
    """Seven or eight atoms in a box. 0.01 above the known minimum, which no other one is within."""
    atoms, side = 7 + seed % 2, np.random.default_rng([5, seed]).uniform(3, 4)
    space, function = ek.Real(0, side, size=3 * atoms), of_reals(cluster_energy, atoms)
    return Task("Lennard-Jones cluster", space, function, LENNARD_JONES[atoms] + 0.01)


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
def peaks(places: Floats, x: Floats) -> Floats:
    heights = np.full(len(places), x[-1])
    for at in range(0, len(x) - 1, 3):
        heights += x[at] * np.exp(-0.5 * ((places - x[at + 1]) / x[at + 2]) ** 2)
    return heights


@cache
def gaussian_peaks(seed: int) -> Task:
    """Three overlapping peaks on a baseline, with the target of a `fit`."""
    rng = np.random.default_rng([13, seed])
    centres = np.cumsum(rng.uniform(12, 25, 3)) + rng.uniform(0, 10)
    shapes = np.column_stack([rng.uniform(2, 10, 3), centres, rng.uniform(3, 7, 3)])
    planted, noise = np.append(shapes, rng.uniform(0.2, 1.5)), rng.normal(0, 0.1, 100)
    low, high = [0, 0, 0.5] * 3 + [0], [20, 100, 30] * 3 + [5]
    return fit("Gaussian peaks fit", peaks, np.linspace(0, 100, 100), planted, noise, low, high)


@compiled
def populations(gaps: Floats, x: Floats) -> Floats:
    """The logarithms of prey and predators. Semi-implicit steps keep the orbits closed."""
    prey, predators, path = math.log(x[4]), math.log(x[5]), np.empty(2 * len(gaps))
    for at, gap in enumerate(gaps):
        path[2 * at], path[2 * at + 1] = prey, predators
        for _ in range(5):
            prey = max(-20.0, prey + gap / 5 * (x[0] - x[1] * math.exp(predators)))
            predators = max(-20.0, predators + gap / 5 * (x[3] * math.exp(prey) - x[2]))
    return path


@cache
def lotka_volterra(seed: int) -> Task:
    """Four rates and two starting populations, with the target of a `fit`."""
    rng = np.random.default_rng([14, seed])
    planted = rng.uniform([0.5, 0.03, 0.5, 0.02, 35, 3], [1, 0.06, 1, 0.04, 60, 8])
    low, high, noise = [0, 0, 0, 0, 1, 1], [3, 0.3, 3, 0.3, 100, 100], rng.normal(0, 0.1, 60)
    return fit("Lotka-Volterra fit", populations, np.full(30, 0.5), planted, noise, low, high)


@compiled
def swing_cost(pendulum: Floats, x: Floats) -> float:
    gravity, friction, angle = pendulum
    rate = effort = 0.0
    for torque in x:
        effort += torque**2 / len(x)
        for _ in range(10):
            rate += 0.04 * (torque - gravity * math.sin(angle) - friction * rate)
            angle += 0.04 * rate
    return float(20 * (1 + math.cos(angle)) + rate**2 + 0.3 * effort)


@cache
def pendulum_control(seed: int) -> Task:
    """Twelve torques that swing a pendulum up. 2% above the best of 40 runs of SLSQP."""
    rng = np.random.default_rng([15, seed])
    function = of_reals(swing_cost, rng.uniform([6, 0.05, -0.5], [10, 0.2, 0.5]))
    target = 1.02 * descended(function, rng.uniform(-4, 4, (40, 12)), -4, 4)
    return Task("pendulum control", ek.Real(-4, 4, size=12), function, target)


@compiled
def ripple(data: tuple[Floats, Floats], x: Floats) -> float:
    return float(np.abs(data[0] @ x - data[1]).max())


@cache
def minimax_filter(seed: int) -> Task:
    """A symmetric low-pass filter of 21 taps. 2% above the linear programme's optimum."""
    rng = np.random.default_rng([16, seed])
    edge, gap, weight = rng.uniform([0.2, 0.1, 1], [0.5, 0.16, 5])
    angles = np.pi * np.append(np.linspace(0, edge, 40), np.linspace(edge + gap, 1, 60))
    weights, wanted = np.repeat([1, weight], [40, 60]), np.repeat([1.0, 0], [40, 60])
    table = weights[:, None] * np.cos(np.outer(angles, np.arange(11))) * np.repeat([1, 2], [1, 10])
    rows = np.column_stack([np.vstack([table, -table]), np.ones(200)])
    least = programmed(np.eye(12)[-1], rows, np.append(wanted, -wanted), -1, 1)
    function = of_reals(ripple, (table, wanted))
    return Task("minimax FIR filter", ek.Real(-1, 1, size=11), function, 1.02 * least)


@compiled
def repulsion(charges: int, x: Floats) -> float:
    heights, radii, total = np.cos(x[::2]), np.sin(x[::2]), 0.0
    for one in range(charges):
        for other in range(one):
            level = radii[one] * radii[other] * math.cos(x[2 * one + 1] - x[2 * other + 1])
            total += 1 / math.sqrt(max(1e-12, 2 - 2 * (level + heights[one] * heights[other])))
    return total


@cache
def thomson(seed: int) -> Task:
    """8 to 12 charges on a sphere, each with two angles. 0.001 above the known minimum."""
    charges = 8 + seed % 5
    space, function = ek.Real(0, [np.pi, 2 * np.pi] * charges), of_reals(repulsion, charges)
    return Task("Thomson problem", space, function, THOMSON[charges] + 0.001)


@compiled
def responses(doses: Floats, x: Floats) -> Floats:
    return np.asarray(x[0] + (x[1] - x[0]) / (1 + (x[2] / doses) ** x[3]))


@cache
def hill_fit(seed: int) -> Task:
    """Floor, ceiling, half-way dose (on a log scale) and slope, with the target of a `fit`."""
    rng = np.random.default_rng([17, seed])
    planted = rng.uniform([2, 70, -1.5, 0.7], [15, 110, 1.5, 2.5])
    planted[2] = 10 ** planted[2]
    doses, noise = np.repeat(np.geomspace(1e-3, 1e3, 12), 3), rng.normal(0, 2, 36)
    low, high, log = [0, 0, 1e-3, 0.1], [100, 200, 1e3, 10], [False, False, True, False]
    return fit("Hill dose-response fit", responses, doses, planted, noise, low, high, log)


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


TUNING: dict[str, Callable[[int], Task]] = {
    "exponential fit": exponential_fit,
    "PID control": pid_control,
    "Weber location": weber_location,
    "least-absolute-deviation regression": lad_regression,
    "Lennard-Jones cluster": lennard_jones,
    "uncapacitated facility location": facility_location,
    "set cover with penalty": set_cover,
    "graph bisection": graph_bisection,
    "load balancing": load_balancing,
    "job shop": job_shop,
    "weighted tardiness": weighted_tardiness,
    "order with speeds": order_with_speeds,
}
HELD_OUT: dict[str, Callable[[int], Task]] = {
    "Gaussian peaks fit": gaussian_peaks,
    "Lotka-Volterra fit": lotka_volterra,
    "pendulum control": pendulum_control,
    "minimax FIR filter": minimax_filter,
    "Thomson problem": thomson,
    "Hill dose-response fit": hill_fit,
    "feature selection by BIC": feature_selection,
    "sensor placement": sensor_placement,
    "timetabling": timetabling,
    "clustering": clustering,
    "vehicle routing as a giant tour": vehicle_routing,
    "linear arrangement": linear_arrangement,
    "unit commitment": unit_commitment,
}
