"""Threads for compiled work, and processes or clusters for Python functions."""

from edakit.parallel.threads import cores, split_rows, thread_count, thread_map, using_threads
from edakit.parallel.workers import Workers

__all__ = ["Workers", "cores", "split_rows", "thread_count", "thread_map", "using_threads"]
