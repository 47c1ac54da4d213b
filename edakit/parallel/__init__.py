"""Threads for compiled work, and processes or clusters for Python functions."""

from edakit.parallel import compiling  # noqa: F401  (it listens for kernels that must be compiled)
from edakit.parallel.processes import WorkerLost
from edakit.parallel.threads import (
    cores,
    one_blas_thread,
    split_rows,
    thread_count,
    thread_map,
    using_threads,
)
from edakit.parallel.waiting import result_of
from edakit.parallel.workers import Workers

__all__ = [
    "WorkerLost",
    "Workers",
    "cores",
    "one_blas_thread",
    "result_of",
    "split_rows",
    "thread_count",
    "thread_map",
    "using_threads",
]
