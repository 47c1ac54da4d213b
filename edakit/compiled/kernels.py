"""The decorators for compiled kernels, and a clock that stands still while they compile."""

import re
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from edakit.compiled.cache_key import cache_key
from edakit.progress import notice

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_EDITIONS = 3
"""Of one kernel on disk: enough to undo an edit, or to switch branches, without compiling."""

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_cache_setting = threading.Lock()
_numba_folders: dict[tuple[str, str], Path] = {}

as_int64 = cast(Callable[[Any], int], np.int64)
"""Makes an argument a plain integer: each other type, and each literal, compiles a callee anew."""


def kernel(function: Function, serving: str | None = None) -> Function:
    """Compile a function at its first call, to run without the GIL, and keep it on disk.

    If it calls `generic` functions whose implementations its own module does not import, `serving`
    names a module that imports both.
    """
    key = None if numba.config.DISABLE_JIT else cache_key(serving or function.__module__)
    if key is not None:
        # These mean that no folder is writable, so each process compiles for itself.
        with _cache_setting, suppress(RuntimeError, OSError):
            folder = _cache_folder(function, serving, key)
            compiled = _cached_in(folder, function)
            if compiled.stats.cache_path.startswith(str(folder)):  # numba may have gone elsewhere
                return cast(Function, compiled)
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inner(function: Function) -> Function:
    """Mark a function that only kernels call, and that neither makes nor returns an array.

    It is inlined, and has no Python entry and no reference counts. For a tuple of arrays these
    cost more than the function itself: a call alone takes over 100 ns.
    """
    register = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
    return cast(Function, register(function))


def _cache_folder(function: Function, serving: str | None, key: str) -> Path:
    """A folder for this edition of a kernel, inside the one that numba would choose."""
    file = function.__code__.co_filename
    place = file, numba.config.CACHE_DIR
    if place not in _numba_folders:
        _numba_folders[place] = Path(numba.njit(cache=True)(function).stats.cache_path)
    name = re.sub("[<>]", "", f"{serving or Path(file).stem}.{function.__qualname__}")
    folder = _numba_folders[place] / name / key
    if not folder.is_dir():
        older = sorted(folder.parent.glob("*"), key=lambda edition: -edition.stat().st_mtime)
        for edition in older[MAX_EDITIONS - 1 :]:
            shutil.rmtree(edition, ignore_errors=True)
    return folder


def _cached_in(folder: Path, function: Function) -> Any:
    """Numba reads its setting when it decorates a function, so the user's is put back at once."""
    users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_setting


class _CompilerTime(event.Listener):  # type: ignore[misc]
    """The time in which any thread wants numba's lock, which covers compiling and loading."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.depth = 0
        self.began = 0.0
        self.seconds = 0.0

    def on_start(self, _: Any) -> None:
        with self.lock:
            if self.depth == 0:
                self.began = time.perf_counter()
            self.depth += 1

    def on_end(self, _: Any) -> None:
        with self.lock:
            if self.depth == 1:
                self.seconds += time.perf_counter() - self.began
            self.depth = max(self.depth - 1, 0)  # edakit may have been imported under the lock


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow."""

    has_announced = False

    def on_start(self, started: Any) -> None:
        package = str(started.data["dispatcher"].py_func.__module__).partition(".")[0]
        if package in ("edakit", "problems") and not self.has_announced:
            self.has_announced = True
            notice("compiling for this machine; later runs start at once")

    def on_end(self, _: Any) -> None:
        pass


_compiler_time = _CompilerTime()
event.register("numba:compiler_lock", _compiler_time)
event.register("numba:compile", _Announcer())


def clock() -> float:
    """Seconds since an arbitrary moment, not counting compiling and loading compiled code."""
    now = _compiler_time.began if _compiler_time.depth else time.perf_counter()
    return now - _compiler_time.seconds
