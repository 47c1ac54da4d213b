"""The constrained problems on numbers that the search is judged by, and never tuned on.

G1 to G24 are pymoo's, with the optima of Liang and others (2006). The designs have their usual
formulas and best known values. Each other docstring says where its problem is from.
"""

import math
from itertools import accumulate
from typing import Any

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
# G20 is left out, since no feasible point of it is known. pymoo's values for G18 and G23 are above
# the published ones, and so is that for G3, whose equality it takes as exact.
G_OPTIMA = {
    1: -15.0,
    2: -0.80361910,
    3: -1.00050010,
    4: -30665.538672,
    5: 5126.4967140,
    6: -6961.8138756,
    7: 24.306209068,
    8: -0.0958250414,
    9: 680.63005737,
    10: 7049.2480205,
    11: 0.7499,
    12: -1.0,
    13: 0.053941514,
    14: -47.764888459,
    15: 961.71502229,
    16: -1.9051552586,
    17: 8853.5396748,
    18: -0.8660254038,
    19: 32.655592950,
    21: 193.72451007,
    22: 236.43097550,
    23: -400.0551,
    24: -5.5080132716,
}


def g11(x: Floats) -> Outcome:
    """pymoo makes the equality an inequality."""
    a, b = x.tolist()
    return a * a + (b - 1) ** 2, (), [b - a * a]


def g12(x: Floats) -> Outcome:
    """pymoo tries each of the 729 balls, where this rounds to the nearest."""
    offset = x - x.round().clip(1, 9)
    return (x - 5) @ (x - 5) / 100 - 1, [offset @ offset - 0.0625], ()


def g_problem(number: int) -> Task:
    from pymoo.problems import get_problem  # type: ignore[import-untyped]

    problem = get_problem(f"g{number}")

    def pymoos(x: Floats) -> Outcome:
        out: dict[str, Any] = {}
        problem._evaluate(x[None], out)  # far quicker than `evaluate`
        return np.ravel(out["F"])[0], np.ravel(out.get("G", ())), np.ravel(out.get("H", ()))

    function = {11: g11, 12: g12}.get(number, pymoos)
    group = EQUALITIES if problem.n_eq_constr or number == 11 else INEQUALITIES
    group = LOCAL_OPTIMA if number in (2, 8, 12) else group
    return Task(group, function, problem.xl, problem.xu, G_OPTIMA[number])


def welded_beam(x: Floats) -> Outcome:
    weld, length, height, width = x.tolist()
    inertia = length**2 / 12 + (weld + height) ** 2 / 4
    radius = math.hypot(length, weld + height) / 2
    direct = 6000 / (ROOT_2 * weld * length)
    twist = 6000 * (14 + length / 2) * radius / (2 * ROOT_2 * weld * length * inertia)
    buckling = 4.013 * 30e6 * height * width**3 / 6 / 196 * (1 - height / 28 * math.sqrt(30 / 48))
    bar = 0.04811 * height * width * (14 + length)
    below = [
        math.sqrt(direct**2 + direct * twist * length / radius + twist**2) - 13_600,
        504_000 / (width * height**2) - 30_000,
        weld - width,
        0.10471 * weld**2 + bar - 5,
        0.125 - weld,
        2.1952 / (height**3 * width) - 0.25,
        6000 - buckling,
    ]
    return 1.10471 * weld**2 * length + bar, below, ()


def spring(x: Floats) -> Outcome:
    """The wire's usual bound of 2 is 0.24 here, since the shear has a pole at wire = coil."""
    wire, coil, turns = x.tolist()
    shear = (4 * coil**2 - wire * coil) / (12_566 * wire**3 * (coil - wire))
    below = [
        1 - coil**3 * turns / (71_785 * wire**4),
        shear + 1 / (5108 * wire**2) - 1,
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
    ]
    return (turns + 2) * coil * wire**2, below, ()


def vessel(x: Floats) -> Outcome:
    shell, head, radius, length = x.tolist()
    value = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    volume = math.pi * radius**2 * (length + 4 / 3 * radius)
    below = [0.0193 * radius - shell, 0.00954 * radius - head, 1_296_000 - volume]
    return value + shell**2 * (3.1661 * length + 19.84 * radius), below, ()


def stepped_vessel(x: Floats) -> Outcome:
    """Its plates come in sixteenths of an inch."""
    return vessel(x * [0.0625, 0.0625, 1, 1])


def reducer(x: Floats) -> Outcome:
    teeth, face, module, first, second, thin, thick = x.tolist()
    value = (
        0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
        - 1.508 * face * (thin**2 + thick**2)
        + 7.4777 * (thin**3 + thick**3)
        + 0.7854 * (first * thin**2 + second * thick**2)
    )
    pitch = module * teeth
    shares = [
        27 / (face * module * pitch),
        397.5 / (face * pitch**2),
        1.93 * first**3 / (pitch * thin**4),
        1.93 * second**3 / (pitch * thick**4),
        math.sqrt((745 * first / pitch) ** 2 + 16.9e6) / (110 * thin**3),
        math.sqrt((745 * second / pitch) ** 2 + 157.5e6) / (85 * thick**3),
        pitch / 40,
        5 * module / face,
        face / (12 * module),
        (1.5 * thin + 1.9) / first,
        (1.1 * thick + 1.9) / second,
    ]
    return value, [share - 1 for share in shares], ()


def truss(x: Floats) -> Outcome:
    a, b = x.tolist()
    both = ROOT_2 * a * a + 2 * a * b
    stresses = [(ROOT_2 * a + b) / both, b / both, 1 / (a + ROOT_2 * b)]
    return 100 * (2 * ROOT_2 * a + b), [2 * stress - 2 for stress in stresses], ()


def cantilever(x: Floats) -> Outcome:
    return 0.0624 * x.sum(), [x**-3 @ [61, 37, 19, 7, 1] - 1], ()


def minimax_filter(x: Floats) -> Outcome:
    """A low-pass filter's greatest error, with a limit on its greatest gain in the stop band.

    The optimum is that of a linear programme.
    """
    return abs(PASSED @ x - 1).max(), [abs(STOPPED @ x).max() - 0.02], ()


PASSED, STOPPED = (
    np.cos(np.outer(np.linspace(low, high, 20), np.arange(7)) * np.pi)
    for low, high in [(0, 0.3), (0.5, 1)]
)


def production(x: Floats) -> Outcome:
    """Eight months' production, with costs of stock, of shortage and of each change of pace.

    The optimum is that of a linear programme.
    """
    stocks = list(accumulate((x - [4, 7, 11, 6, 3, 9, 12, 5]).tolist()))
    value = sum(max(stock, -4 * stock) for stock in stocks) + 1.5 * abs(np.diff(x)).sum()
    return value, [max(stocks) - 3], [stocks[-1]]


def depots(x: Floats) -> Outcome:
    """Three depots serve four towns each, by street distance, and lie within 3 of each other.

    The optimum is that of a linear programme.
    """
    places = x.reshape(3, 1, 2)
    value = (abs(places - TOWNS).sum(axis=2) @ [1, 2, 3, 5]).sum()
    return value, abs(places - places[[1, 2, 0]]).sum(axis=(1, 2)) - 3, ()


TOWNS = np.array(
    [
        [[0, 1], [2, 3], [1, 0], [3, 1]],
        [[9, 2], [7, 0], [6, 3], [8, 4]],
        [[4, 9], [2, 7], [6, 8], [5, 6]],
    ]
)


def synthesis(x: Floats) -> Outcome:
    """Four choices and three flows, from Yuan and others (1988)."""
    p, q, r, s, a, b, c = x.tolist()
    value = (p - 1) ** 2 + (q - 2) ** 2 + (r - 1) ** 2 - math.log(s + 1)
    below = [
        p + q + r + a + b + c - 5,
        r * r + a * a + b * b + c * c - 5.5,
        p + a - 1.2,
        q + b - 1.8,
        r + c - 2.5,
        s + a - 1.2,
        q * q + b * b - 1.64,
        r * r + c * c - 4.25,
        q * q + c * c - 4.64,
    ]
    return value + (a - 1) ** 2 + (b - 2) ** 2 + (c - 3) ** 2, below, ()


def planning(x: Floats) -> Outcome:
    """Three choices and two flows, from Kocis and Grossmann (1988)."""
    p, q, r, a, b = x.tolist()
    below = [a + p - 1.6, 1.333 * b + q - 3, r - p - q]
    return (
        2 * a + 3 * b + 1.5 * p + 2 * q - 0.5 * r,
        below,
        [a * a + p - 1.25, b**1.5 + 1.5 * q - 3],
    )


def dispatch(x: Floats) -> Outcome:
    """Three generators with valve points meet a demand, from Walters and Sheble (1993)."""
    fuel = x * x @ [0.001562, 0.00194, 0.00482] + x @ [7.92, 7.85, 7.97] + 949
    ripple = abs(np.sin((x - [100, 100, 50]) * [0.0315, 0.042, 0.063])) @ [300, 200, 150]
    return fuel + ripple, (), [x.sum() - 850]


def concave(x: Floats) -> Outcome:
    """A concave quadratic on a knapsack, the first problem of Floudas and Pardalos (1990)."""
    return x @ [42, 44, 45, 47, 47.5] - 50 * x @ x, [x @ [20, 12, 11, 7, 4] - 40], ()


REDUCER = [17, 2.6, 0.7, 7.3, 7.3, 2.9, 5], [28, 3.6, 0.8, 8.3, 8.3, 3.9, 5.5], 2994.471066

OTHERS = {
    "welded-beam": Task(INEQUALITIES, welded_beam, [0.1] * 4, [2, 10, 10, 2], 1.724852),
    "spring": Task(INEQUALITIES, spring, [0.05, 0.25, 2], [0.24, 1.3, 15], 0.012665233),
    "vessel": Task(
        INEQUALITIES, vessel, [0.0625] * 2 + [10] * 2, [6.1875] * 2 + [200] * 2, 5885.3328
    ),
    "reducer": Task(INEQUALITIES, reducer, *REDUCER),
    "truss": boxed(INEQUALITIES, truss, 2, 0.001, 1, 263.895843),
    "cantilever": boxed(INEQUALITIES, cantilever, 5, 0.01, 100, 1.339956),
    "minimax-filter": boxed(KINKS, minimax_filter, 7, -1, 1, 0.1263147),
    "production": boxed(KINKS, production, 8, 0, 10, 27),
    "depots": boxed(KINKS, depots, 6, 0, 10, 99),
    "stepped-vessel": Task(
        INTEGERS, stepped_vessel, [1, 1, 10, 10], [99, 99, 200, 200], 6059.714335, whole=2
    ),
    "whole-reducer": Task(INTEGERS, reducer, *REDUCER, whole=1),
    "synthesis": Task(INTEGERS, synthesis, [0] * 7, [1] * 4 + [1.2, 1.8, 2.5], 4.579582, whole=4),
    "planning": Task(INTEGERS, planning, [0] * 5, [1, 1, 1, 1.6, 2.3], 7.667180, whole=3),
    "dispatch": Task(LOCAL_OPTIMA, dispatch, [100, 100, 50], [600, 400, 200], 8234.0717),
    "concave": boxed(LOCAL_OPTIMA, concave, 5, 0, 1, -17),
}


def held_out() -> dict[str, Task]:
    return {f"g{number}": g_problem(number) for number in G_OPTIMA} | OTHERS
