"""The constrained problems on numbers that the search is tuned on.

Those named hs are from Hock and Schittkowski (1981), with their optima, and with finite bounds
where they have none. A planted problem is convex and meets the KKT conditions at a chosen point.
Each other docstring says where the optimum is from.
"""

import math
from itertools import combinations

import numpy as np
from constrained_numbers_task import (
    EQUALITIES,
    INEQUALITIES,
    INTEGERS,
    KINKS,
    LOCAL_OPTIMA,
    Outcome,
    Task,
    boxed,
)

from edakit.arrays import Floats

ROOT_2 = math.sqrt(2)


def hs43(x: Floats) -> Outcome:
    a, b, c, d = x.tolist()
    below = [
        a * a + b * b + c * c + d * d + a - b + c - d - 8,
        a * a + 2 * b * b + c * c + 2 * d * d - a - d - 10,
        2 * a * a + b * b + c * c + 2 * a - b - d - 5,
    ]
    return a * a + b * b + 2 * c * c + d * d - 5 * a - 5 * b - 21 * c + 7 * d, below, ()


def hs64(x: Floats) -> Outcome:
    a, b, c = x.tolist()
    value = 5 * a + 50_000 / a + 20 * b + 72_000 / b + 10 * c + 144_000 / c
    return value, [4 / a + 32 / b + 120 / c - 1], ()


def hs71(x: Floats) -> Outcome:
    a, b, c, d = x.tolist()
    return a * d * (a + b + c) + c, [25 - a * b * c * d], [a * a + b * b + c * c + d * d - 40]


def hs77(x: Floats) -> Outcome:
    a, b, c, d, e = x.tolist()
    value = (a - 1) ** 2 + (a - b) ** 2 + (c - 1) ** 2 + (d - 1) ** 4 + (e - 1) ** 6
    return value, (), [a * a * d + math.sin(d - e) - 2 * ROOT_2, b + c**4 * d * d - 8 - ROOT_2]


def hs93(x: Floats) -> Outcome:
    a, b, c, d, e, f = x.tolist()
    first, second = a * d * (a + b + c), b * c * (a + 1.57 * b + d)
    value = first * (0.0204 + 0.0607 * e * e) + second * (0.0187 + 0.0437 * f * f)
    loss = 0.00062 * e * e * first + 0.00058 * f * f * second
    return value, [2.07 - 0.001 * a * b * c * d * e * f, loss - 1], ()


def hs104(x: Floats) -> Outcome:
    a, b, c, d, e, f, g, h = x.tolist()
    value = 0.4 * (a / g) ** 0.67 + 0.4 * (b / h) ** 0.67 + 10 - a - b
    below = [
        0.0588 * e * g + 0.1 * a - 1,
        0.0588 * f * h + 0.1 * a + 0.1 * b - 1,
        4 * c / e + 2 / (c**0.71 * e) + 0.0588 * g / c**1.3 - 1,
        4 * d / f + 2 / (d**0.71 * f) + 0.0588 * h / d**1.3 - 1,
    ]
    return value, [*below, 1 - value, value - 4.2], ()


def hs114(x: Floats) -> Outcome:
    """An alkylation process, whose variables and constraints differ widely in scale."""
    a, b, c, d, e, f, g, h, i, j = x.tolist()
    fits = [
        (35.82 - 0.222 * j, i, 0.9),
        (3 * g - 133, j, 0.99),
        (a * (1.12 + 0.13167 * h - 0.00667 * h * h), d, 0.99),
        (57.425 + 1.098 * h - 0.038 * h * h + 0.325 * f, g, 0.99),
    ]
    below = [gap for fit, own, share in fits for gap in (share * own - fit, fit - own / share)]
    level = [1.22 * d - a - e, 98_000 * c / (d * i + 1000 * c) - f, (b + e) / a - h]
    return 5.04 * a + 0.035 * b + 10 * c + 3.36 * e - 0.063 * d * g, below, level


def planted(
    seed: int,
    size: int,
    active: int,
    equalities: int = 0,
    condition: float = 10,
    bend: float = 0,
    decades: float = 0,
) -> Task:
    """A rotated ellipsoid, with as many idle inequalities as active ones.

    `bend` makes the inequalities quadratic. Each variable and each inequality has its own unit,
    which is up to `decades` above or below 1.
    """
    rng, count = np.random.default_rng(seed), 2 * active
    best, turn = rng.uniform(-2, 2, size), np.linalg.qr(rng.normal(size=(size, size)))[0]
    curvature = turn * np.geomspace(1, condition, size) @ turn.T
    normals = rng.normal(size=(count + equalities, size))
    slack = np.r_[np.zeros(active), rng.uniform(1, 5, active)]
    slope = -(rng.uniform(0.5, 2, len(normals)) * (np.r_[slack, [0] * equalities] == 0)) @ normals
    bends = bend * rng.normal(size=(count, size, size)) / math.sqrt(size)
    units, weights = (10 ** rng.uniform(-decades, decades, each) for each in (size, count))

    def function(x: Floats) -> Outcome:
        step = x / units - best
        amounts = normals @ step
        below = amounts[:count] - slack + (((bends @ step) ** 2).sum(axis=1) if bend else 0)
        return 10 + slope @ step + step @ curvature @ step / 2, weights * below, amounts[count:]

    return Task(EQUALITIES if equalities else INEQUALITIES, function, -5 * units, 5 * units, 10)


def rosenbrock(x: Floats) -> Outcome:
    """With three linear limits. The optimum is the best of 200 runs of SLSQP."""
    value = (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()
    return value, [x.sum() - 4, x[0] + x[1] - 1.7, x[-2] - x[-1] + 0.1], ()


def chain(x: Floats) -> Outcome:
    """Eight links hang between two hooks. The optimum is the best of 200 runs of SLSQP."""
    across, up = np.diff(x[:7], prepend=-2, append=2), np.diff(x[7:], prepend=0, append=1)
    return x[7:].sum(), (), across**2 + up**2 - 1


def control(x: Floats) -> Outcome:
    """Eight Euler steps bring a pendulum to rest: 8 torques, 7 angles and 7 speeds.

    The optimum is the best of 200 runs of SLSQP.
    """
    torques, angles, speeds = x[:8], np.r_[2, x[8:15], 0], np.r_[0, x[15:], 0]
    turning = np.diff(angles) - 0.4 * speeds[:-1]
    pushing = np.diff(speeds) - 0.4 * (torques - np.sin(angles[:-1]))
    return torques @ torques + angles @ angles, -1.2 - speeds[1:-1], np.r_[turning, pushing]


def portfolio() -> Task:
    """The least variance of 15 assets for a return. It is convex, and SLSQP gave the optimum."""
    rng = np.random.default_rng(1)
    loadings, returns = rng.normal(0.08, 0.08, (15, 3)), rng.uniform(0.02, 0.14, 15)
    covariance = loadings @ loadings.T + np.diag((1.5 * returns) ** 2)

    def function(x: Floats) -> Outcome:
        return x @ covariance @ x, [0.1 - returns @ x, x[:5].sum() - 0.3], [x.sum() - 1]

    return boxed(EQUALITIES, function, 15, 0, 0.4, 0.0099118163)


def absolute_fit() -> Task:
    """Least absolute deviations with linear limits. The optimum is that of a linear programme."""
    rng = np.random.default_rng(2)
    inputs, limits = rng.normal(size=(30, 8)), rng.normal(size=(4, 8))
    outputs = inputs @ rng.normal(size=8) + rng.laplace(0, 0.3, 30)

    def function(x: Floats) -> Outcome:
        return abs(inputs @ x - outputs).sum(), limits @ x + 0.5, ()

    return boxed(KINKS, function, 8, -5, 5, 14.4011)


def enclosing_ball() -> Task:
    """The least ball around 20 points, with its centre in another ball and on a plane.

    It is convex, and SLSQP gave the optimum of its smooth form.
    """
    points = np.random.default_rng(3).normal(size=(20, 6))

    def function(x: Floats) -> Outcome:
        return ((points - x) ** 2).sum(axis=1).max(), [(x - 1) @ (x - 1) - 4], [x[0] + x[1] - 1]

    return boxed(KINKS, function, 6, -5, 5, 15.294773)


def lasso() -> Task:
    """Least squares within an L1 ball. It is convex, and SLSQP gave the optimum of a split form."""
    rng = np.random.default_rng(4)
    inputs = rng.normal(size=(25, 10)) + rng.normal(size=(25, 1))
    outputs = inputs[:, :4] @ [2, -1.5, 1, 0.5] + rng.normal(0, 0.5, 25)

    def function(x: Floats) -> Outcome:
        return ((inputs @ x - outputs) ** 2).sum(), [abs(x).sum() - 3.5], ()

    return boxed(KINKS, function, 10, -3, 3, 22.680257)


def redundancy(x: Floats) -> Outcome:
    """The parts of five stages in series, and their reliabilities. Its best known is 0.931682."""
    parts, sound = x[:5], x[5:]
    price = np.array([2.33, 1.45, 0.541, 8.05, 1.95]) * 1e-5 * (-1000 / np.log(sound)) ** 1.5
    below = [
        parts**2 @ [1, 2, 3, 4, 2] - 110,
        price @ (parts + np.exp(parts / 4)) - 175,
        parts * np.exp(parts / 4) @ [7, 8, 8, 6, 9] - 200,
    ]
    return 1 - np.prod(1 - (1 - sound) ** parts), below, ()


def whole_quadratic() -> Task:
    """A planted problem with 4 integers of 8. SLSQP solved it for each likely set of integers."""
    relaxed = planted(5, 8, 3, bend=0.3)
    return Task(INTEGERS, relaxed.function, relaxed.low, relaxed.high, 10.720147, whole=4)


def lot_sizes(x: Floats) -> Outcome:
    """Six whole lots share a store and a budget. The optimum is from enumeration."""
    value = (np.array([310, 520, 140, 760, 450, 230]) / x).sum() + x @ [2, 1, 3, 2, 1, 2]
    return value, [x @ [3, 5, 2, 7, 4, 6] - 215, x @ [9, 2, 7, 3, 8, 4] - 250], ()


def spread_points(x: Floats) -> Outcome:
    """Seven points in a square, as far apart as can be: 4 - 2 sqrt(3) (Schaer, 1965)."""
    apart, *places = x.tolist()
    pairs = combinations(zip(places[:7], places[7:], strict=True), 2)
    return -apart, [apart**2 - (a - c) ** 2 - (b - d) ** 2 for (a, b), (c, d) in pairs], ()


def unequal_circles(x: Floats) -> Outcome:
    """Circles of radius 1 to 6 in the least circle. The optimum is the best of 200 SLSQP runs."""
    radius, *places = x.tolist()
    circles = list(zip(range(1, 7), places[:6], places[6:], strict=True))
    apart = [r + s - math.hypot(a - c, b - d) for (r, a, b), (s, c, d) in combinations(circles, 2)]
    return radius, apart + [math.hypot(a, b) + r - radius for r, a, b in circles], ()


def rastrigin(x: Floats) -> Outcome:
    """Kept from its centre. The optimum is the best of SLSQP's from the nearer lattice points."""
    value = (x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum()
    return value, [4.2 - x.sum(), (x - 1) @ (x - 1) - 6], ()


HS114_LOW = [1e-5, 1e-5, 1e-5, 1e-5, 1e-5, 85, 90, 3, 1.2, 145]
HS114_HIGH = [2000, 16_000, 120, 5000, 2000, 93, 95, 12, 4, 162]

TUNING = {
    "hs43": boxed(INEQUALITIES, hs43, 4, -10, 10, -44),
    "hs64": boxed(INEQUALITIES, hs64, 3, 1, 1000, 6299.842428),
    "hs93": boxed(INEQUALITIES, hs93, 6, 0.1, 15, 135.075961),
    "hs104": boxed(INEQUALITIES, hs104, 8, 0.1, 10, 3.9511634396),
    "qp-20": planted(1, 20, 8),
    "qcqp-10": planted(2, 10, 4, bend=0.5),
    "qcqp-30": planted(3, 30, 8, bend=0.3),
    "ellipsoid-10": planted(4, 10, 3, condition=1e6),
    "scaled-qcqp-8": planted(6, 8, 4, condition=100, bend=0.4, decades=4),
    "rosenbrock-8": boxed(INEQUALITIES, rosenbrock, 8, -2, 2, 3.6173192),
    "hs71": boxed(EQUALITIES, hs71, 4, 1, 5, 17.0140173),
    "hs77": boxed(EQUALITIES, hs77, 5, -4, 4, 0.24150513),
    "hs114": Task(EQUALITIES, hs114, HS114_LOW, HS114_HIGH, -1768.80696),
    "qp-equalities-12": planted(7, 12, 2, equalities=4),
    "chain": boxed(EQUALITIES, chain, 14, -4, 4, -10.740623),
    "control": boxed(EQUALITIES, control, 22, -3, 3, 21.180149),
    "portfolio": portfolio(),
    "absolute-fit": absolute_fit(),
    "enclosing-ball": enclosing_ball(),
    "lasso": lasso(),
    "redundancy": Task(
        INTEGERS, redundancy, [1] * 5 + [0.5] * 5, [5] * 5 + [0.99] * 5, 1 - 0.931682, whole=5
    ),
    "whole-quadratic": whole_quadratic(),
    "lot-sizes": Task(INTEGERS, lot_sizes, [1] * 6, [20] * 6, 375.52778, whole=6),
    "spread-points": boxed(LOCAL_OPTIMA, spread_points, 15, 0, 1, 2 * math.sqrt(3) - 4),
    "unequal-circles": Task(
        LOCAL_OPTIMA, unequal_circles, [6] + [-15] * 12, [21] + [15] * 12, 11.05704
    ),
    "rastrigin-5": boxed(LOCAL_OPTIMA, rastrigin, 5, -5.12, 5.12, 4.9747953),
}
