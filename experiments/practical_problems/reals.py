"""The families on real numbers."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from practical_references import compiled, descended, evolved, programmed
from scipy.optimize import least_squares

import edakit as ek
from edakit.arrays import Floats
from practical_problems.task import Task, correlated, of_reals

# The least energies known, by the number of atoms or charges.
LENNARD_JONES = {7: -16.505384, 8: -19.821489}
THOMSON = {8: 19.675288, 9: 25.759987, 10: 32.716949, 11: 40.596451, 12: 49.165253}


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
