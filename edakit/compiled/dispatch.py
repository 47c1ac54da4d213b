"""Kernel-level functions that choose an implementation by the class of their first argument.

The choice is made when a kernel is compiled, so it costs nothing when the kernel runs.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba.extending import overload

from edakit.compiled.kernels import inner

Function = TypeVar("Function", bound=Callable[..., Any])

_implementations: dict[Callable[..., Any], dict[type, Callable[..., Any]]] = {}


def generic(default: Function) -> Function:
    """As `inner`, for a function whose first argument is a NamedTuple of any class.

    Its own body serves the classes for which no function `implements` it.
    """
    by_class = _implementations[default] = {}
    options = {"_nrt": False, "forceinline": True, "error_model": "numpy"}

    def choose(first: Any, *_: Any) -> Callable[..., Any]:
        return by_class.get(first.instance_class, default)

    overload(default, jit_options=options, strict=False)(choose)
    return default


def implements(function: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """Mark an `inner` function as what the generic `function` does for this class."""

    def register(implementation: Function) -> Function:
        _implementations[function][kind] = implementation
        return inner(implementation)

    return register
