"""Kernels on several cores. They release the GIL, so plain threads do, and forking stays safe."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from threading import Lock, current_thread
from typing import Any, TypeVar

from edakit.parallel.loky_import import import_loky
from edakit.parallel.waiting import result_of

Item = TypeVar("Item")
Answer = TypeVar("Answer")

POOL_NAME = "edakit"
MIN_PART_NANOSECONDS = 200_000  # several times what it takes to wake a thread

_limit: ContextVar[int | None] = ContextVar("threads", default=None)
_blas_lock = Lock()


@cache
def cores() -> int:
    """The cores that this process may use, container limits included."""
    return int(import_loky().cpu_count())


def thread_count() -> int:
    """The threads that the current run may use.

    By default, `OMP_NUM_THREADS` limits them: joblib and Dask give each worker its share by it.
    """
    if limit := _limit.get():
        return limit
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(int(share) or cores(), cores()) if share.isdecimal() else cores()


def may_use_other_cores() -> bool:
    """Whether the current run may. The pool's threads work alone, but only such runs have them."""
    return thread_count() > 1 or current_thread().name.startswith(POOL_NAME)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Limit the threads inside the block. None keeps the limit that is in force."""
    token = _limit.set(count or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A context in which NumPy and SciPy each use one thread for linear algebra.

    Each has a pool of BLAS threads. On small matrices the two pools compete for the cores, which
    can make a fit several times slower. The limit is the whole process's, so only one thread at a
    time sets it: a second would take it for the original, and restore it last.
    """
    if not _blas_lock.acquire(blocking=False):
        yield
        return
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        _blas_lock.release()


@cache
def _libraries() -> Any:
    import scipy.optimize  # noqa: F401  (its pool must be there to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    # Work inside the pool stays on its thread: waiting for the same pool would deadlock.
    return ThreadPoolExecutor(size, POOL_NAME, initializer=_limit.set, initargs=(1,))


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_map(function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`[function(item) for item in items]`, on the run's threads."""
    items = list(items)
    if len(items) < 2 or thread_count() == 1:
        return [function(item) for item in items]
    pool = _pool(thread_count())
    futures = [pool.submit(function, item) for item in items]
    try:
        return [result_of(future) for future in futures]
    except BaseException:
        for future in futures:
            future.cancel()
        raise


def split_rows(function: Callable[[slice], Answer], rows: int, cost: int) -> list[Answer]:
    """Call `function` on slices that cover `rows` rows, one slice a thread.

    `cost` is a row's rough time in nanoseconds: a small job is not worth a thread's wake-up.
    """
    parts = max(1, min(thread_count(), rows, rows * cost // MIN_PART_NANOSECONDS))
    edges = [rows * part // parts for part in range(parts + 1)]
    return thread_map(function, [slice(*pair) for pair in pairwise(edges)])
