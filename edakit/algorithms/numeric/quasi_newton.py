"""Descents by BFGS on finite differences, which is the quickest way down a smooth function."""

import math

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.algorithms.numeric.line_search import next_length
from edakit.algorithms.numeric.losses import ROUNDING, can_probe
from edakit.arrays import Floats, Integers
from edakit.context import Context
from edakit.population import Population, Proposal
from edakit.spaces.cube import Cube
from edakit.storage import stored

DOUBLE, SINGLE = (float(np.finfo(kind).epsneg) for kind in (np.float64, np.float32))
"""The relative errors that values may have."""

# Lengths in the unit cube.
FIRST_STEP = 0.1  # of a variable
MIN_DIFFERENCE = 1e-12

MIN_RESCALING = 0.1  # of the Hessian, in one update
LINE_TOLERANCE = 0.1  # a trial must promise this share of what a gradient's evaluation gains


@stored("descent")
@attrs.define
class Descent:
    """Gradients and the Hessian are in units of `scale`, so that no product overflows."""

    cube: Cube
    spread: Floats
    point: Floats
    moving: Integers
    is_central: bool
    loss: float | None = None
    precision: float = DOUBLE
    scale: float = 0.0
    gradient: Floats | None = None
    hessian: Floats | None = None
    step: Floats | None = None
    """From where the gradient was taken."""
    direction: Floats | None = None
    """During a line search, which tries `length` next."""
    length: float = 1.0
    trials: list[tuple[float, float]] = attrs.Factory(list)
    has_gained: bool = False
    generations: int = 0
    finished: bool = False


@attrs.frozen
class QuasiNewton(Algorithm[Descent]):
    """One descent by BFGS on finite differences, from the best known solution or the middle.

    A generation is a gradient, or one trial of a line search. `Restarts` makes more descents.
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
        loss = float(best.losses[0])
        if state.gradient is None and loss < (math.inf if state.loss is None else state.loss):
            state.point, state.loss = state.cube.to_unit(best.solutions[0]), loss
            state.generations += 1

    def propose(self, state: Descent, context: Context) -> Proposal:
        """The memo tells a generation that was asked for twice."""
        if state.loss is None:
            points = state.point[None]
        elif state.direction is not None:
            points = _along(state, state.length)[None]
        else:
            with np.errstate(all="ignore"):
                offsets = _offsets(state)
            points = np.tile(state.point, (offsets.size, 1))
            points[np.arange(offsets.size), np.tile(state.moving, len(offsets))] += offsets.ravel()
        return Proposal(state.cube.from_unit(points), state.generations)

    def learn(self, state: Descent, population: Population, context: Context) -> None:
        if population.memo != state.generations:
            return
        values = population.losses
        with np.errstate(all="ignore"):
            if state.loss is None:
                state.loss = float(values[0])
                goes_on = state.loss < math.inf
            elif state.direction is None:
                slopes = _slopes(state, state.cube.to_unit(population.solutions), values)
                goes_on = _aim(state, slopes) or _refine(state)
            else:
                goes_on = _try(state, float(values[0])) or _refine(state)
        state.generations, state.finished = state.generations + 1, not goes_on


def _along(descent: Descent, length: float) -> Floats:
    assert descent.direction is not None
    point = descent.point.copy()
    point[descent.moving] += length * descent.direction
    return point


def _offsets(descent: Descent) -> Floats:
    """A row of steps for each side of the differences. One-sided ones point to the centre."""
    assert descent.loss is not None
    cube, spread = descent.cube, descent.spread[descent.moving]
    steps = math.sqrt(descent.precision) * spread
    if descent.hessian is not None:  # the error from rounding is to match that from curvature
        error = descent.precision * abs(descent.loss) / descent.scale
        steps = 2 * np.sqrt(error / abs(descent.hessian.diagonal()))
    steps = np.fmin(np.fmax(steps, MIN_DIFFERENCE * spread), FIRST_STEP * spread)
    if cube.has_cells:
        steps = np.maximum(steps, cube.cells(descent.point)[descent.moving])
    inward = np.where(descent.point[descent.moving] > 0.5, -steps, steps)
    return np.array([inward, -inward] if descent.is_central else [inward])


def _slopes(descent: Descent, points: Floats, values: Floats) -> Floats:
    """A side that has no value is left out, and a variable with neither has a slope of 0."""
    assert descent.loss is not None
    count = len(descent.moving)
    moves = (points - descent.point)[np.arange(len(points)), np.resize(descent.moving, len(points))]
    moves = np.where(values < math.inf, moves, 0).reshape(-1, count)
    rises = np.where(values < math.inf, values - descent.loss, 0).reshape(-1, count)
    spans = abs(moves).sum(axis=0)
    return np.asarray((np.sign(moves) * rises).sum(axis=0) / np.where(spans > 0, spans, 1))


def _aim(descent: Descent, slopes: Floats) -> bool:
    """Update the Hessian, and begin a line search. Returns whether there is a way down."""
    descent.scale = descent.scale or float(abs(slopes).max())
    gradient = slopes / descent.scale
    if not np.isfinite(gradient).all():
        return False
    if descent.hessian is None:
        first, spread = FIRST_STEP * math.sqrt(len(gradient)), descent.spread[descent.moving]
        descent.hessian = np.diag(np.linalg.norm(gradient * spread) / first / spread**2)
    elif descent.step is not None and descent.gradient is not None:
        _update_hessian(descent.hessian, descent.step, gradient - descent.gradient)
    point = descent.point[descent.moving]
    free = np.where(gradient > 0, point > 0, point < 1)
    direction = np.zeros_like(gradient)
    try:
        direction[free] = -np.linalg.solve(descent.hessian[free][:, free], gradient[free])
    except np.linalg.LinAlgError:
        return False
    direction[np.where(direction < 0, point <= 0, point >= 1)] = 0
    descent.gradient, descent.step = gradient, None
    if not -math.inf < gradient @ direction < 0:
        return False
    descent.direction, descent.trials = direction, []
    descent.length = min(1.0, 1 / float(abs(direction).max()))
    return True


def _update_hessian(hessian: Floats, step: Floats, change: Floats) -> None:
    """BFGS, in place. It is slow to lower a curvature, so all are scaled down when one is high."""
    if (curvature := step @ change) > 0:
        hessian *= np.clip(curvature / (step @ hessian @ step), MIN_RESCALING, 1)
        expected = hessian @ step
        hessian += np.outer(change, change / curvature)
        hessian -= np.outer(expected, expected / (step @ expected))


def _try(descent: Descent, loss: float) -> bool:
    """Take in a trial of the line search. Returns false if the search ends with no gain."""
    assert descent.loss is not None
    assert descent.direction is not None
    assert descent.gradient is not None
    descent.trials.append((descent.length, loss - descent.loss))
    slope = float(descent.gradient @ descent.direction) * descent.scale
    if length := next_length(descent.trials, slope, LINE_TOLERANCE / len(descent.moving)):
        descent.length = length
        return True
    length, change = min(descent.trials, key=lambda trial: trial[1])
    reached, descent.direction = descent.cube.snapped(_along(descent, length)), None
    if not -change > ROUNDING * abs(descent.loss):
        return False
    descent.step, descent.point = (reached - descent.point)[descent.moving], reached
    descent.loss += change
    descent.has_gained = True
    return True


def _refine(descent: Descent) -> bool:
    """After a failure, hold the whole numbers still, or take other differences, if any are left."""
    is_whole = descent.cube.is_whole[descent.moving]
    if is_whole.any():
        descent.moving, descent.hessian = descent.moving[~is_whole], None
    elif not descent.has_gained and descent.precision == DOUBLE:
        descent.precision, descent.hessian = SINGLE, None
        return True
    elif descent.is_central:
        return False
    descent.is_central = not descent.is_central
    return len(descent.moving) > 0
