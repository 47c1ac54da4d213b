"""Where to try next along a descent direction."""

import math

import numpy as np

from edakit.algorithms.numeric.losses import vertex

MAX_TRIALS = 10
MAX_FACTOR = 10.0  # from one length to the next, as in Dennis and Schnabel's backtracking


def next_length(trials: list[tuple[float, float]], slope: float, tolerance: float) -> float | None:
    """The next step length, or None if it promises under `tolerance` of the gain so far.

    A trial is a length and its loss, less the loss at length 0. `slope` is the slope there.
    """
    if len(trials) >= MAX_TRIALS:
        return None
    points = sorted([(0.0, 0.0), *trials])
    at = min(range(len(points)), key=lambda each: points[each][1])
    best, lowest = points[at]
    if at == 0:
        shortest, loss = points[1]
        return max(_from_slope(slope, shortest, loss)[0], shortest / MAX_FACTOR)
    if at == len(points) - 1:
        length, loss = _from_slope(slope, best, lowest)
        length = min(length, MAX_FACTOR * best)
    elif points[at + 1][1] == math.inf:
        length, loss = (best + points[at + 1][0]) / 2, 1.5 * lowest
    else:
        length, loss = map(float, vertex(*np.array(points[at - 1 : at + 2]).T))
    return length if lowest - loss > tolerance * -lowest else None


def _from_slope(slope: float, length: float, loss: float) -> tuple[float, float]:
    """The lowest point of the parabola that leaves 0 with this slope, and passes this point."""
    bend = loss - slope * length
    if not bend > 0:
        return math.inf, -math.inf
    lowest = -slope * length / (2 * bend) * length
    return lowest, slope * lowest / 2
