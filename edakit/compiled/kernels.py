"""The decorators for compiled kernels, and a clock that stands still while they compile."""

import hashlib
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


as_int64 = cast(Callable[[Any], int], np.int64)
"""Makes an argument a plain integer: each other type, and each literal, compiles a callee anew."""


def kernel(function: Function) -> Function:
    """Compile a function at its first call, to run without the GIL, and keep it on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Mark a function that only kernels call, and that neither makes nor returns an array.

    It is inlined, and has no Python entry and no reference counts. For a tuple of arrays these
    cost more than the function itself: a call alone takes over 100 ns.
    """
    register = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
    return cast(Function, register(function))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba watches a kernel's own file only, and would keep an old callee after an upgrade."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        _compilation.on_start(None)
        try:
            return super().load_overload(signature, context)
        finally:
            _compilation.on_end(None)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        built_from = repr(_ingredients(self._py_func, set())).encode()
        return *super()._index_key(signature, codegen), hashlib.sha256(built_from).hexdigest()


def _ingredients(function: FunctionType, seen: set[FunctionType]) -> list[Any]:
    """The code and the constants of a function, and of all that it calls."""
    seen.add(function)
    code = function.__code__
    constants = [each for each in code.co_consts if isinstance(each, Number | tuple)]
    found: list[Any] = [code.co_code, code.co_names, constants, function.__defaults__]
    for name in code.co_names:
        named = function.__globals__.get(name)
        named = getattr(named, "__wrapped__", named)
        if isinstance(named, Number):
            found.append(named)
        elif isinstance(named, FunctionType) and named not in seen:
            found += _ingredients(named, seen)
    return found


class _Compilation(event.Listener):  # type: ignore[misc]
    """Times compiling and loading compiled code. Numba's own lock keeps the calls in order."""

    def __init__(self) -> None:
        self.depth = 0
        self.began = 0.0
        self.seconds = 0.0
        self.announced = False

    def on_start(self, started: Any) -> None:
        if self.depth == 0:
            self.began = time.perf_counter()
        self.depth += 1
        if started is not None and not self.announced:
            package = str(started.data["dispatcher"].py_func.__module__).partition(".")[0]
            if package in ("edakit", "problems"):
                self.announced = True
                print(
                    "edakit: compiling for this machine; later runs start at once", file=sys.stderr
                )

    def on_end(self, ended: Any) -> None:
        if self.depth == 1:
            self.seconds += time.perf_counter() - self.began
        self.depth -= 1


_compilation = _Compilation()
event.register("numba:compile", _compilation)


def clock() -> float:
    """Seconds since an arbitrary moment, not counting compilation."""
    now = _compilation.began if _compilation.depth else time.perf_counter()
    return now - _compilation.seconds
