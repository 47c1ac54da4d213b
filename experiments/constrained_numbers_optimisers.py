"""The optimisers that are compared on numbers with constraints. The meter ends a peer's run."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from constrained_numbers_task import BUDGET, EQUALITY_TOLERANCE, Meter, Task
from scipy import optimize

import edakit as ek
from edakit.arrays import Floats

Optimiser = Callable[[Meter, int], None]


def space_of(task: Task) -> tuple[ek.Space, Callable[[Any], Floats]]:
    """With the function that turns one of its solutions into a point."""
    low, high, whole = task.low, task.high, task.whole
    if whole in (0, len(low)):
        return (ek.Integer if whole else ek.Real)(low, high), lambda x: np.array(x, float)
    parts = {
        "whole": ek.Integer(low[:whole], high[:whole]),
        "real": ek.Real(low[whole:], high[whole:]),
    }
    return ek.Mixed(parts), lambda x: np.concatenate([x["whole"], x["real"]], dtype=float)


def run_edakit(meter: Meter, seed: int) -> None:
    """Each call of the objective is charged."""
    (space, point), (inequalities, equalities) = space_of(meter.task), meter.task.counts()
    options: dict[str, Any] = {"evaluations": BUDGET, "target": meter.task.target, "seed": seed}
    if inequalities:
        options["violation"] = lambda x: meter.outcome(point(x))[1]
    if equalities:
        options["equality"] = lambda x: meter.outcome(point(x))[2]
        options["tolerance"] = EQUALITY_TOLERANCE
    ek.minimize(lambda x: meter.charge(point(x)), space, **options)


def ranges(task: Task) -> tuple[Floats, Floats]:
    """The lower ends and the widths, such that rounding gives each integer an equal share."""
    margin = 0.499 * (np.arange(len(task.low)) < task.whole)
    return task.low - margin, task.high - task.low + 2 * margin


def rounded(task: Task, x: Floats) -> Floats:
    point = np.minimum(np.maximum(x, task.low), task.high)
    point[: task.whole] = point[: task.whole].round() + 0.0  # without a negative zero
    return np.asarray(point)


def starts(task: Task, seed: int) -> Iterator[Floats]:
    rng = np.random.default_rng(seed)
    while True:
        yield rng.random(len(task.low))


def run_scipy(meter: Meter, seed: int, method: str, options: dict[str, Any]) -> None:
    """From random starts in the unit cube, with the objective in units of its first size."""
    (low, width), (inequalities, equalities) = ranges(meter.task), meter.task.counts()

    def outcome(unit: Floats) -> tuple[float, Floats, Floats]:
        return meter(rounded(meter.task, low + width * unit))

    constraints = [{"type": "ineq", "fun": lambda unit: -outcome(unit)[1]}] * (inequalities > 0)
    constraints += [{"type": "eq", "fun": lambda unit: outcome(unit)[2]}] * (equalities > 0)
    for start in starts(meter.task, seed):
        size = max(1, abs(outcome(start)[0]))
        optimize.minimize(
            lambda unit, size=size: outcome(unit)[0] / size,
            start,
            method=method,
            bounds=[(0, 1)] * len(start),
            constraints=constraints,
            options=options,
        )


def run_slsqp(meter: Meter, seed: int) -> None:
    """With gradients from forward differences, whose points count."""
    run_scipy(meter, seed, "SLSQP", {"maxiter": 200, "ftol": 1e-9})


def run_cobyqa(meter: Meter, seed: int) -> None:
    """With a first radius of a fifth of the range."""
    run_scipy(meter, seed, "COBYQA", {"initial_tr_radius": 0.2, "final_tr_radius": 1e-8})


def run_pycma(meter: Meter, seed: int) -> None:
    """IPOP on the augmented Lagrangian. Equalities are given as such, not as pairs of limits."""
    import cma  # type: ignore[import-untyped]

    task, (low, width) = meter.task, ranges(meter.task)
    is_equality = np.repeat([False, True], task.counts())

    def amounts(x: Floats) -> list[float]:
        _, below, level = meter(rounded(task, x))
        return [*below.tolist(), *level.tolist()]

    for run, start in enumerate(starts(task, seed)):
        options = {
            "bounds": [low, low + width],
            "CMA_stds": width,
            "integer_variables": list(range(task.whole)),
            "popsize_factor": 2**run,
            "seed": 100 * seed + run,
            "tolstagnation": 0,
            # The default tolerances are far finer than any target, and would only delay a restart.
            "tolfun": 1e-6 * abs(task.optimum),
            "tolfunhist": 1e-7 * abs(task.optimum),
            "verbose": -9,
        }
        function = cma.ConstrainedFitnessAL(
            lambda x: meter(rounded(task, x))[0], amounts, logging=0, archives=False
        )
        # The wrapper has no keyword for equalities.
        function._al = cma.constraints_handler.AugmentedLagrangian(len(low), is_equality)
        function._al.logging = 0
        strategy = cma.CMAEvolutionStrategy(low + width * start, 0.2, options)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [function(x) for x in points])
            function.update(strategy)


PEERS: dict[str, Optimiser] = {"SLSQP": run_slsqp, "COBYQA": run_cobyqa, "pycma": run_pycma}
