"""The decorators for compiled kernels."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np

from edakit.compiled.disk import DiskCache
from edakit.compiled.pipeline import BODIES, Pipeline, bodies_of, full_name, register_helper
from edakit.compiled.watching import off_the_clock
from edakit.modules import REGISTRATION, is_own

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

as_int64 = cast(Callable[[Any], int], np.int64)
"""Makes an argument a plain integer: each other type compiles a callee anew."""


def kernel(function: Function, serving: str | None = None) -> Function:
    """Compile a function at its first call, to run without the GIL.

    Only edakit's own kernels are kept on disk. Numba builds in whatever global or callee a function
    uses, and no key can be sure to cover those of a user's program.

    Args:
        function: A function that numba can compile.
        serving: If the function calls `generic` functions whose implementations its own module
            does not import, the name of a module that imports both.
    """
    if numba.config.DISABLE_JIT:
        return cast(Function, wraps(function)(lambda *_, **__: check_compiler()))
    register_helper(function, may_allocate=True)
    compiled = numba.njit(pipeline_class=Pipeline, **_OPTIONS)(function)
    if is_own(function.__module__):
        compiled._cache = DiskCache(function, serving)
        compiled.compile = partial(off_the_clock, compiled.compile)
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Mark a function that only kernels call, and that neither makes nor returns an array.

    It has no entry from Python and counts no references, and it is inlined unless it is large. For
    a tuple of arrays, these would cost more than the function itself.
    """
    vars(function)[REGISTRATION] = _Registration(function)
    return function


def generic(default: Function) -> Function:
    """As `inner`, for a function whose first argument is a NamedTuple of any class.

    Its own body serves the classes for which no function `implements` it. The choice is made when a
    kernel is compiled, so it costs nothing when the kernel runs.
    """
    return inner(default)


def implements(function: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """Mark an `inner` function as what the generic `function` does for this class."""

    def register(implementation: Function) -> Function:
        setattr(kind, BODIES, bodies_of(kind) | {full_name(function): implementation})
        return inner(implementation)

    return register


class _Registration:
    """Numba knows a helper by its identity. Pickled with a helper, this registers the copy too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        register_helper(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Registration, (self.function,)


def check_compiler() -> None:
    """Run as Python, kernels would overflow, and could give wrong answers without an error."""
    if numba.config.DISABLE_JIT:
        raise ValueError(
            "edakit's kernels run only when compiled, but NUMBA_DISABLE_JIT is set: "
            "unset it before Python starts"
        )
