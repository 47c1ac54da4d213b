"""Kernel-level functions that choose an implementation by the class of their first argument.

The choice is made when a kernel is compiled, so it costs nothing when the kernel runs.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from edakit.compiled.kernels import inner
from edakit.compiled.pipeline import BODIES, bodies_of, full_name

Function = TypeVar("Function", bound=Callable[..., Any])


def generic(default: Function) -> Function:
    """As `inner`, for a function whose first argument is a NamedTuple of any class.

    Its own body serves the classes for which no function `implements` it.
    """
    return inner(default)


def implements(function: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """Mark an `inner` function as what the generic `function` does for this class."""

    def register(implementation: Function) -> Function:
        setattr(kind, BODIES, bodies_of(kind) | {full_name(function): implementation})
        return inner(implementation)

    return register
