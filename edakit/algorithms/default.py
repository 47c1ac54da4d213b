"""What runs when the user names no algorithm and the problem prefers none."""

from edakit.algorithms.base import Algorithm
from edakit.algorithms.presets import pbil_rs


def black_box(cache: int = 1_000_000) -> Algorithm:
    return pbil_rs(population=100, selected=10, cache=cache)
