"""Sets held as bits, for use inside kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import types
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

ONE = np.uint64(1)

signed = cast(Callable[[Any], int], np.int64)
"""Makes an argument a plain integer: each other type, and each literal, compiles a callee anew."""


def inner(function: Function) -> Function:
    """Mark a function that only kernels call, and that neither makes nor returns an array.

    It is inlined, and has no Python entry and no reference counts. For a tuple of arrays these
    cost more than the function itself: a call alone takes over 100 ns.
    """
    register = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
    return cast(Function, register(function))


def _popcount(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


popcount: Callable[[np.uint64], int] = intrinsic(_popcount)
"""The number of bits set in a word."""


@inner
def lowest_bit(word: np.uint64) -> int:
    """The index of the first bit set in a word."""
    return popcount(~word & (word - ONE))


@inner
def bit(index: int) -> np.uint64:
    """The bit that stands for `index` in word `index >> 6` of a set."""
    return ONE << np.uint64(index & 63)
