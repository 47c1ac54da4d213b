"""Descents by BFGS on finite differences, which is the quickest way down a smooth function."""

import math

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.algorithms.numeric import sqp
from edakit.algorithms.numeric.descent import Descent
from edakit.algorithms.numeric.line_search import next_length
from edakit.algorithms.numeric.losses import ROUNDING, can_probe
from edakit.arrays import Floats
from edakit.context import Context
from edakit.population import Population, Proposal
from edakit.spaces.cube import Cube

LINE_TOLERANCE = 0.1  # a trial must promise this share of what a gradient's evaluation gains


@attrs.frozen
class QuasiNewton(Algorithm[Descent]):
    """One descent by BFGS on finite differences, from the best known solution or the middle.

    A generation is a gradient, or one trial of a line search. `Restarts` makes more descents.
    Under constraints it is sequential quadratic programming, and may start at an infeasible point.
    """

    @property
    def is_sequential(self) -> bool:
        return True

    def begin(self, context: Context) -> Descent:
        cube = Cube.of_numbers(context.space, self)
        point = np.full(len(cube), 0.5) if context.origin is None else cube.to_unit(context.origin)
        # A whole number's step is too long for a one-sided difference.
        return Descent(cube, cube.spread, cube.snapped(point), cube.varying, cube.has_cells)

    def finished(self, state: Descent, context: Context) -> bool:
        return state.finished or not can_probe(context)

    def adopt(self, state: Descent, population: Population, context: Context) -> None:
        best = population.best(1)
        [outputs] = _outputs(best)
        is_better = state.outputs is None or _standing(outputs) < _standing(state.outputs)
        if state.slopes is None and outputs[0] < math.inf and is_better:
            state.point, state.outputs = state.cube.to_unit(best.solutions[0]), outputs
            state.generations += 1

    def propose(self, state: Descent, context: Context) -> Proposal:
        """The memo tells a generation that was asked for twice."""
        if state.outputs is None:
            points = state.point[None]
        elif state.direction is not None:
            points = state.along(state.length)[None]
        else:
            with np.errstate(all="ignore"):
                offsets = state.offsets()
            points = np.tile(state.point, (offsets.size, 1))
            points[np.arange(offsets.size), np.tile(state.moving, len(offsets))] += offsets.ravel()
        return Proposal(state.cube.from_unit(points), state.generations)

    def learn(self, state: Descent, population: Population, context: Context) -> None:
        if population.memo != state.generations:
            return
        outputs, state.equalities = _outputs(population), context.equalities or 0
        aim, attempt = (_aim, _try) if outputs.shape[1] == 1 else (sqp.aim, sqp.attempt)
        with np.errstate(all="ignore"):
            if state.outputs is None or len(state.outputs) != outputs.shape[1]:
                goes_on = state.outputs is None and outputs[0, 0] < math.inf
                state.outputs = outputs[0]
            elif state.direction is None:
                slopes = state.differences(state.cube.to_unit(population.solutions), outputs)
                goes_on = (np.isfinite(slopes).all() and aim(state, slopes)) or state.refine()
            else:
                goes_on = attempt(state, outputs[0]) or state.refine()
        state.generations, state.finished = state.generations + 1, not goes_on


def _outputs(population: Population) -> Floats:
    """Each solution's loss, which is infinite if it is of no use, and its constraints."""
    if not population.constraints.size:
        return population.losses[:, None]
    losses = np.where(population.is_usable, -population.values, math.inf)
    return np.column_stack([losses, population.constraints])


def _standing(outputs: Floats) -> tuple[float, float]:
    return np.maximum(outputs[1:], 0).sum(), outputs[0]


def _aim(descent: Descent, slopes: Floats) -> bool:
    """Update the Hessian, and begin a line search. Returns whether there is a way down."""
    gradient = slopes[0]
    if descent.hessian is None:
        descent.hessian = descent.first_hessian(gradient)
    elif descent.step is not None and descent.slopes is not None:
        descent.update_hessian(gradient - descent.slopes[0])
    point = descent.point[descent.moving]
    free = np.where(gradient > 0, point > 0, point < 1)
    direction = np.zeros_like(gradient)
    try:
        direction[free] = -np.linalg.solve(descent.hessian[free][:, free], gradient[free])
    except np.linalg.LinAlgError:
        return False
    direction[np.where(direction < 0, point <= 0, point >= 1)] = 0
    descent.slopes, descent.step = slopes, None
    if not -math.inf < gradient @ direction < 0:
        return False
    descent.direction, descent.trials = direction, []
    descent.length = min(1.0, 1 / float(abs(direction).max()))
    return True


def _try(descent: Descent, outputs: Floats) -> bool:
    """Take in a trial of the line search. Returns false if the search ends with no gain."""
    assert descent.outputs is not None
    assert descent.direction is not None
    assert descent.slopes is not None
    loss = float(descent.outputs[0])
    descent.trials.append((descent.length, float(outputs[0]) - loss))
    slope = float(descent.slopes[0] @ descent.direction) * descent.scale
    if length := next_length(descent.trials, slope, LINE_TOLERANCE / len(descent.moving)):
        descent.length = length
        return True
    length, change = min(descent.trials, key=lambda trial: trial[1])
    reached, descent.direction = descent.cube.snapped(descent.along(length)), None
    if not -change > ROUNDING * abs(loss):
        return False
    descent.step, descent.point = (reached - descent.point)[descent.moving], reached
    descent.outputs, descent.has_gained = descent.outputs + change, True
    return True
