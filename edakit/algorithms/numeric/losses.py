"""For searches that do arithmetic on values, where the others only rank them."""

from edakit.arrays import Floats
from edakit.context import Context

ROUNDING = 1e-14  # values that differ by this share are as good as equal
MAX_VARIABLES = 2000  # a generation that probes each is a square matrix
MIN_PROBES = 4  # of each variable, that the budget must pay for


def can_probe(context: Context) -> bool:
    """Whether moving each variable in turn is within the run's means."""
    space = context.space
    return len(space) <= MAX_VARIABLES and 0 < MIN_PROBES * space.free <= context.budget


def vertex(places: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The place and the value of the extreme of the parabola through three rows of points."""
    (left, middle, right), (first, second, third) = places, values
    before, after = (second - first) / (middle - left), (third - second) / (right - middle)
    curvature = (after - before) / (right - left)
    slope = before + curvature * (middle - left)
    return middle - slope / (2 * curvature), second - slope / (4 * curvature) * slope
