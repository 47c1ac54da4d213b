"""Single-precision arithmetic that the compiler can turn into vector instructions.

It calls `math.exp` and `math.log` one number at a time, and adds up floats strictly in turn.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from edakit.compiled.kernels import inner

Single = np.float32
MANTISSA_BITS, EXPONENT_BIAS = 23, 127
LOG_2 = Single(math.log(2))
LOWEST_EXPONENT = Single(-60)  # so that products stay clear of the slow, denormal numbers


def _plus(typing_context: Any, total: Any, term: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=("reassoc", "contract"))

    return types.float32(types.float32, types.float32), generate


plus: Callable[[Single, Single], Single] = intrinsic(_plus)
"""For a sum whose terms may be added in any order."""


@inner
def exp(exponent: Single) -> Single:
    """Of a number that is not positive, to about six digits."""
    exponent = max(exponent, LOWEST_EXPONENT)
    doublings = np.int32(exponent * Single(1 / LOG_2) - Single(0.5))
    rest, series = exponent - Single(doublings) * LOG_2, Single(1)
    for order in range(6, 0, -1):
        series = Single(1) + series * rest * Single(1 / order)
    return series * np.int32((doublings + EXPONENT_BIAS) << MANTISSA_BITS).view(np.float32)


@inner
def log(number: Single) -> Single:
    """Of a positive number, to about six digits."""
    bits = Single(number * Single(math.sqrt(2))).view(np.int32)
    doublings = np.int32((bits >> MANTISSA_BITS) - EXPONENT_BIAS)
    rest = np.int32(Single(number).view(np.int32) - (doublings << MANTISSA_BITS)).view(np.float32)
    ratio, series = (rest - Single(1)) / (rest + Single(1)), Single(0)
    for order in range(7, 0, -2):  # of the inverse hyperbolic tangent
        series = Single(2 / order) + series * ratio * ratio
    return Single(doublings) * LOG_2 + series * ratio
