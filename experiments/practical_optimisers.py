"""The optimisers that the practical benchmark compares, and the meter that counts their calls."""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

import attrs
import numpy as np
from practical_problems import Task
from scipy import optimize

import edakit as ek
from edakit.arrays import Floats

SCALE_SAMPLES = 20
# The best of seven schedules on the tuning half, with other seeds.
HOT, COLD = 0.3, 0.002  # in mean absolute changes of value
FIRST_LENGTH = 10  # moves for each variable


class Finished(Exception):
    """Ends a run from inside an optimiser that has no such stopping rule."""


@attrs.define
class Meter:
    """Counts every call of a function, up to the target or the end of the budget."""

    task: Task
    calls: int = 0
    best: float = math.inf

    @property
    def solved(self) -> bool:
        return self.best <= self.task.target

    @property
    def done(self) -> bool:
        return self.solved or self.calls >= self.task.budget

    def __call__(self, solution: Any) -> float:
        value = self.task.function(solution)
        if not self.done:
            self.calls += 1
            self.best = min(self.best, value)
        return value

    def or_finish(self, solution: Any) -> float:
        if self.done:
            raise Finished
        return self(solution)


Optimiser = Callable[[Meter, int], None]


def run_edakit(meter: Meter, seed: int) -> None:
    task = meter.task
    ek.minimize(meter, task.space, evaluations=task.budget, target=task.target, seed=seed)


def in_unit_cube(function: Callable[[Floats], float], space: Any) -> Callable[[Any], float]:
    """So that a peer knows what the space tells edakit: each range, and which are logarithmic."""
    logs, ends = np.flatnonzero(space.is_log), np.array([space.low, space.high])
    ends[:, logs] = np.log(ends[:, logs])
    low, width = ends[0], ends[1] - ends[0]

    def scaled(point: Any) -> float:
        solution = low + width * point
        if len(logs):
            solution[logs] = np.exp(solution[logs])
        return function(solution)

    return scaled


def starts(meter: Meter, seed: int) -> Iterator[Floats]:
    rng = np.random.default_rng(seed)
    while True:
        yield rng.random(len(meter.task.space))


def run_pycma(meter: Meter, seed: int) -> None:
    """IPOP, with the usual first step size of a fifth of the range."""
    import cma  # type: ignore[import-untyped]

    function = in_unit_cube(meter.or_finish, meter.task.space)
    # The default tolerances are far finer than any target, and would only delay a restart.
    options = {"bounds": [0, 1], "seed": seed, "verbose": -9, "tolfun": 1e-5, "tolfunhist": 1e-6}
    cma.fmin2(function, starts(meter, seed).__next__, 0.2, options, restarts=20, incpopsize=2)


def run_lbfgsb(meter: Meter, seed: int) -> None:
    """With gradients from forward differences, whose calls count."""
    function = in_unit_cube(meter.or_finish, meter.task.space)
    for start in starts(meter, seed):
        optimize.minimize(function, start, method="L-BFGS-B", bounds=[(0, 1)] * len(start))


def run_nelder_mead(meter: Meter, seed: int) -> None:
    """With coefficients for the dimension, and a first simplex of a fifth of the range."""
    function = in_unit_cube(meter.or_finish, meter.task.space)
    for start in starts(meter, seed):
        simplex = np.vstack([start, start + np.diag(np.where(start < 0.5, 0.2, -0.2))])
        options = {"adaptive": True, "initial_simplex": simplex, "maxfev": 1000 * len(start)}
        bounds = [(0, 1)] * len(start)
        optimize.minimize(function, start, method="Nelder-Mead", bounds=bounds, options=options)


def run_dual_annealing(meter: Meter, seed: int) -> None:
    function, rng = in_unit_cube(meter.or_finish, meter.task.space), np.random.default_rng(seed)
    while True:
        optimize.dual_annealing(function, [(0, 1)] * len(meter.task.space), seed=rng)


def run_gomea(meter: Meter, seed: int) -> None:
    """With a linkage tree and the package's interleaved populations. It maximises."""
    import gomea  # type: ignore[import-untyped]

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):  # type: ignore[misc]
        def objective_function(self, objective: int, codes: Any) -> float:
            return -meter(codes)

    space: Any = meter.task.space
    # The package keeps no reference to these two, so they must outlive the call.
    labels, tree = int(space.sizes.max()), gomea.linkage.LinkageTree()
    fitness = Fitness(len(space), alphabet_size=labels, value_to_reach=-meter.task.target)
    gomea.DiscreteGOMEA(
        fitness=fitness,
        linkage_model=tree,
        max_number_of_evaluations=meter.task.budget,
        random_seed=seed,
    ).run()


def run_real_gomea(meter: Meter, seed: int) -> None:
    """With the full linkage model. It takes no bounds, so the cube is mirrored at its faces."""
    import gomea

    function = in_unit_cube(meter, meter.task.space)

    class Fitness(gomea.fitness.BBOFitnessFunctionRealValued):  # type: ignore[misc]
        def objective_function(self, objective: int, point: Any) -> float:
            return function(1 - np.abs(np.asarray(point) % 2 - 1))

    fitness = Fitness(len(meter.task.space), value_to_reach=meter.task.target)
    full = gomea.linkage.Full()
    gomea.RealValuedGOMEA(
        fitness=fitness,
        linkage_model=full,
        lower_init_range=0,
        upper_init_range=1,
        max_number_of_evaluations=meter.task.budget,
        random_seed=seed,
    ).run()


def neighbour(space: Any, solution: Any, rng: random.Random, varied: bool) -> Any:
    """A flip, a new label, an insertion, or a step of any scale in one real.

    Varied moves also exchange two values, and reverse a stretch of an order.
    """
    if isinstance(space, ek.Mixed):
        name, part = rng.choice(list(zip(space.names, space.parts, strict=True)))
        return solution | {name: neighbour(part, solution[name], rng, varied)}
    moved, one = solution.copy(), rng.randrange(len(solution))
    kind = rng.random() if varied else 1
    if isinstance(space, ek.Real):
        low, high = space.low[one], space.high[one]
        step = rng.gauss() * (high - low) * 10 ** rng.uniform(-2, -0.5)
        moved[one] = min(high, max(low, moved[one] + step))
    elif kind < 0.4 and len(unlike := np.flatnonzero(solution != solution[one])):
        other = unlike[rng.randrange(len(unlike))]
        moved[one], moved[other] = solution[other], solution[one]
    elif isinstance(space, ek.Permutation):
        other = (one + rng.randrange(1, len(solution))) % len(solution)
        ends = slice(min(one, other), max(one, other) + 1)
        new, old = moved[ends], solution[ends]
        if kind < 0.6:
            new[:] = old[::-1]
        elif one < other:
            new[:-1], new[-1] = old[1:], old[0]
        else:
            new[1:], new[0] = old[:-1], old[-1]
    else:
        moved[one] = (moved[one] + rng.randrange(1, space.sizes[one])) % space.sizes[one]
    return moved


def run_annealing(meter: Meter, seed: int, varied: bool = False) -> None:
    """Geometric cooling from random starts, each run twice as long as the last.

    A short random walk at the start of each run measures the scale of the temperatures.
    """
    space, rng, generator = meter.task.space, random.Random(seed), np.random.default_rng(seed)
    changes = []
    for run in count():
        solution = space.decode(space.random(1, generator)[0])
        value, length = meter.or_finish(solution), FIRST_LENGTH * len(space) << run
        for _ in range(SCALE_SAMPLES):
            solution, former = neighbour(space, solution, rng, varied), value
            value = meter.or_finish(solution)
            changes.append(abs(value - former))
        for heat in (np.mean(changes) * np.geomspace(HOT, COLD, length)).tolist():
            tried = neighbour(space, solution, rng, varied)
            if (new := meter.or_finish(tried)) - value <= heat * rng.expovariate(1):
                solution, value = tried, new


ANNEALED = ek.Binary, ek.Categorical, ek.Permutation, ek.Mixed

# Each peer, and the spaces that it searches.
PEERS: dict[str, tuple[Optimiser, tuple[type, ...]]] = {
    "pycma": (run_pycma, (ek.Real,)),
    "L-BFGS-B": (run_lbfgsb, (ek.Real,)),
    "Nelder-Mead": (run_nelder_mead, (ek.Real,)),
    "dual annealing": (run_dual_annealing, (ek.Real,)),
    "real gomea": (run_real_gomea, (ek.Real,)),
    "gomea": (run_gomea, (ek.Binary, ek.Categorical)),
    "annealing": (run_annealing, ANNEALED),
    "varied annealing": (partial(run_annealing, varied=True), ANNEALED),
}
