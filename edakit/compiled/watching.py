"""While edakit compiles or loads its own kernels, the clock of time limits stands still."""

import time
from collections.abc import Callable
from typing import Any

from numba.core.compiler_lock import global_compiler_lock


class _Stopwatch:
    stopped_at: float | None = None
    seconds_stopped = 0.0
    restarted = 0.0


_watch = _Stopwatch()  # as globals, its numbers would be part of every kernel's key


def off_the_clock(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """Compile with the clock stopped. A wait for someone else's compiling is not taken off."""
    with global_compiler_lock:
        if _watch.stopped_at is not None:  # for the kernel that calls this one
            return compile_for(signature)
        reading = clock()
        try:
            _watch.stopped_at = reading
            return compile_for(signature)
        finally:
            try:
                _watch.restarted = time.perf_counter()
                _watch.seconds_stopped = _watch.restarted - reading
            finally:  # Ctrl-C may strike at any call, so this makes none
                _watch.stopped_at = None


def seconds_since_compiling() -> float:
    """Zero while any thread compiles or loads one of edakit's kernels."""
    return time.perf_counter() - _watch.restarted if _watch.stopped_at is None else 0.0


def clock() -> float:
    """Seconds since an arbitrary moment, but for compiling and loading edakit's own kernels."""
    reading = _watch.stopped_at
    return time.perf_counter() - _watch.seconds_stopped if reading is None else reading
