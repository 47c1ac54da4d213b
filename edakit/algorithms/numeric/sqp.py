"""A descent's steps under constraints: sequential quadratic programming, after Powell and Kraft.

A trial that leaves a curved boundary is brought back with the slopes that are already known, which
costs one evaluation. So most iterates are feasible, and full steps are seldom refused.
"""

import math

import numpy as np

from edakit.algorithms.numeric import quadratic
from edakit.algorithms.numeric.descent import DOUBLE, Descent, MeritSearch
from edakit.algorithms.numeric.line_search import MAX_FACTOR, MAX_TRIALS
from edakit.algorithms.numeric.losses import ROUNDING
from edakit.arrays import Floats

LEAST_CURVATURE = 0.2  # Powell's, as a share of what the Hessian expected
SUFFICIENT = 0.1  # Armijo's share of the promise, as in SLSQP
FAILED_TRIALS, NULL_STEPS = 3, 2  # before a null step, and the most for each variable
UNMET = 1e-6  # of the largest change of a constraint: more is no rounding error
INSIDE = 1e-10  # the aim, in the unit cube, so that rounding leaves a point feasible


def aim(descent: Descent, slopes: Floats) -> bool:
    """Update the Hessian of the Lagrangian, and begin a line search, if there is a way down."""
    outputs, former, step = descent.outputs, descent.search, descent.step
    assert outputs is not None
    # The multipliers of constraints that could not all be met are huge, and mean nothing.
    former = former if former and former.is_consistent else None
    if descent.hessian is None:
        descent.hessian = descent.first_hessian(slopes[0])
    elif step is not None and former is not None and descent.slopes is not None:
        change = np.append(1, former.multipliers) @ (slopes - descent.slopes)
        if not descent.has_curvature:  # the first Hessian is a guess, whose scale may be far off
            descent.hessian *= max(step @ change / (step @ descent.hessian @ step), 1)
        expected, descent.has_curvature = descent.hessian @ step, True
        if (found := step @ change) < (least := LEAST_CURVATURE * step @ expected):
            change += (expected - change) * (least - found) / (step @ expected - found)
        # A step with no curvature, as between two kinks, says nothing of the other directions.
        descent.update_hessian(change, rescales=bool(found >= least))
    descent.slopes, descent.step = slopes, None
    if (solved := _solve(descent, None, outputs[1:])) is None:
        return False
    direction, multipliers = solved
    # Above its multiplier, a penalty is exact: the merit is least at the constrained optimum.
    penalties = 2 * multipliers
    if former is not None:
        penalties = np.maximum(penalties, (penalties + former.penalties) / 2)
    changes = slopes @ direction
    is_consistent = (outputs + changes)[1:].max() <= UNMET * abs(changes[1:]).max()
    search = descent.search = MeritSearch(multipliers, penalties, direction, bool(is_consistent))
    changes[0] *= descent.scale
    search.promise = _merit_change(descent, outputs + changes)
    rounding = ROUNDING * abs(outputs[0]) / descent.scale if (outputs[1:] <= 0).all() else 0
    descent.direction, descent.length, descent.trials = direction, 1.0, []
    return bool(search.promise < -rounding)


def attempt(descent: Descent, outputs: Floats) -> bool:
    """Take in a trial, and correct it, shorten it or move there. False if nothing has gained."""
    search = descent.search
    assert search is not None
    reached = descent.cube.snapped(descent.along(1.0))
    change = _merit_change(descent, outputs) if outputs[0] < math.inf else math.inf
    if search.excess == math.inf:
        descent.trials.append((search.share, change))
    if search.best is None or change < search.best[0]:
        search.best = change, reached, outputs
    if _corrects(descent, search, (reached - descent.point)[descent.moving], outputs, change):
        return True
    if search.best[0] >= 0 and change < math.inf and _is_at_a_kink(descent, search):
        descent.null_steps += 1
        return _move(descent, reached, outputs)
    change, reached, outputs = search.best
    is_sufficient = change < SUFFICIENT * search.share * search.promise
    if not is_sufficient and len(descent.trials) < MAX_TRIALS and _shortens(descent, search):
        return True
    descent.has_gained |= change < 0
    return change < 0 and _move(descent, reached, outputs)


def _move(descent: Descent, point: Floats, outputs: Floats) -> bool:
    descent.step, descent.point = (point - descent.point)[descent.moving], point
    descent.outputs, descent.direction = outputs, None
    return True


def _is_at_a_kink(descent: Descent, search: MeritSearch) -> bool:
    """Whether a real promise has failed at several lengths, so that the slopes must change there.

    As in bundle methods, a *null step* then crosses over, and the Hessian learns of the kink.
    """
    assert descent.outputs is not None
    is_real = -search.promise * descent.scale > math.sqrt(DOUBLE) * abs(descent.outputs[0])
    may_go_on = descent.null_steps < NULL_STEPS * len(descent.moving)
    is_rounded = descent.cube.is_whole[descent.moving].any()
    return len(descent.trials) >= FAILED_TRIALS and is_real and may_go_on and not is_rounded


def _corrects(
    descent: Descent, search: MeritSearch, step: Floats, outputs: Floats, change: float
) -> bool:
    """Aim back at the constraints, for as long as each correction halves the distance to them."""
    assert descent.slopes is not None
    excess = np.fmax(outputs[1:] / np.linalg.norm(descent.slopes[1:], axis=1), 0).max()
    would_gain = change < np.maximum(outputs[1:], 0) @ search.penalties
    # A shortened step was not meant to reach them, but rounding throws any step off.
    was_aimed = search.share == 1 or descent.cube.is_whole[descent.moving].any()
    if not (0 < excess < search.excess / 2 and would_gain and was_aimed):
        return False
    if (solved := _solve(descent, step, outputs[1:])) is None:
        return False
    descent.direction, search.excess = step + solved[0], excess
    return True


def _shortens(descent: Descent, search: MeritSearch) -> bool:
    """To the lowest point of a parabola through the latest trial, unless that is no step at all."""
    share, change = descent.trials[-1]
    lowest = np.divide(search.promise * share, 2 * (search.promise * share - change))
    search.share *= float(np.fmin(np.fmax(lowest, 1 / MAX_FACTOR), 0.5))
    descent.direction, search.excess = search.share * search.aimed, math.inf
    return bool((descent.cube.snapped(descent.along(1.0)) != descent.point).any())


def _merit_change(descent: Descent, outputs: Floats) -> float:
    assert descent.outputs is not None
    assert descent.search is not None
    violations = np.maximum(outputs[1:], 0) - np.maximum(descent.outputs[1:], 0)
    loss = (outputs[0] - descent.outputs[0]) / descent.scale
    return float(loss + violations @ descent.search.penalties)


def _solve(descent: Descent, step: Floats | None, amounts: Floats) -> tuple[Floats, Floats] | None:
    """The model's best move and its multipliers. After a `step`, whole numbers stay as rounded."""
    assert descent.slopes is not None
    assert descent.hessian is not None
    moving = descent.moving
    free = ~descent.cube.is_whole[moving] | (step is None)
    if not free.any():
        return None
    step = np.zeros(len(moving)) if step is None else step
    gradient, jacobian = (
        (descent.slopes[0] + descent.hessian @ step)[free],
        descent.slopes[1:, free],
    )
    lengths = np.linalg.norm(jacobian * descent.spread[moving][free], axis=1)
    margins, count = INSIDE * lengths, descent.equalities
    # The two sides of an equality leave only twice its tolerance between them.
    tolerances = -amounts[: 2 * count].reshape(2, count).mean(axis=0)
    margins[: 2 * count] = np.minimum(margins[: 2 * count], np.tile(tolerances, 2) / 2)
    limits, varies = -amounts - margins, lengths > 0
    point = (descent.point[moving] + step)[free]
    hessian = descent.hessian[free][:, free]
    try:
        move, prices = quadratic.solve(
            hessian, gradient, jacobian[varies], limits[varies], -point, 1 - point
        )
    except (ValueError, RuntimeError):  # the Hessian or the constraints are degenerate
        return None
    direction, multipliers = np.zeros(len(moving)), np.zeros(len(amounts))
    direction[free], multipliers[varies] = move, prices
    return direction, multipliers
