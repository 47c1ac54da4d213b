"""A second process that compiles, on a spare core, the kernels that a job will probably need.

This process compiles them as it meets them. The helper starts from the job's last kernel and
leaves its work on disk, so the two meet in the middle. If the helper fails, only time is lost.
"""

import atexit
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from edakit.compiled import ahead, disk
from edakit.compiled.watching import seconds_since_compiling
from edakit.parallel.threads import may_use_other_cores

MAX_WAIT_SECONDS = 20.0  # for a kernel that the helper has begun
MAX_IDLE_SECONDS = 1.0  # after which this process is at its real work, and may want every core
POLL_SECONDS = 0.01


class _Helper:
    """Hands calls to the helper process, one at a time, for as long as this one compiles."""

    def __init__(self) -> None:
        self.owner = os.getpid()
        self.lock = threading.Lock()
        self.taken: set[ahead.Call] = set()
        self.pending: list[ahead.Call] = []
        self.current: ahead.Call | None = None
        self.is_running = False

    def before_compiling(self, files: disk.DiskCache, arguments: Any) -> None:
        """Set the helper to the calls that follow this one, and wait if it is busy with this."""
        if files.key is None or os.getpid() != self.owner or not _may_start():
            return
        call = ahead.describe_call(files, arguments)
        with self.lock:
            self.taken.add(call)
            self.pending = [each for each in ahead.calls_after(call) if each not in self.taken]
            if self.pending and not self.is_running:
                self.is_running = True
                with suppress(OSError, RuntimeError):  # no process or no thread is to be had
                    threading.Thread(target=self._feed, args=[_start()], daemon=True).start()
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        while self.current == call and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    def _feed(self, process: subprocess.Popen[str]) -> None:
        """The helper prints a line whenever it is free."""
        assert process.stdout is not None
        with suppress(OSError), process:
            while process.stdout.readline():
                with self.lock:
                    if not self.pending or seconds_since_compiling() > MAX_IDLE_SECONDS:
                        self.current, self.is_running = None, False
                        return
                    self.current = self.pending.pop()
                    self.taken.add(self.current)
                print(self.current, file=process.stdin, flush=True)
        self.current = None  # It failed. `is_running` stays true, so that no other is started.


def _may_start() -> bool:
    """Not in a pool's worker, whose neighbours have the other cores, and only with a real Python:
    in a frozen or embedded one, `sys.executable` is the user's program."""
    import multiprocessing

    program = Path(sys.executable or "").name.lower()
    return (
        program.startswith("python")
        and not getattr(sys, "frozen", False)
        and multiprocessing.current_process().name == "MainProcess"
        and numba.config.NUMBA_NUM_THREADS > 1
        and may_use_other_cores()
    )


def _start() -> subprocess.Popen[str]:
    settings = {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "NUMBA_CACHE_DIR": str(numba.config.CACHE_DIR),
        "NUMBA_NUM_THREADS": "1",  # so that it starts no helper of its own
    }
    process = subprocess.Popen(
        [sys.executable, "-Pc", f"from {__name__} import serve; serve({os.getpid()})"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | settings,
        text=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    atexit.register(_stop, process, os.getpid())
    return process


def _stop(process: subprocess.Popen[str], parent: int) -> None:
    if os.getpid() == parent:  # and not a fork of it
        process.kill()
        process.wait()


def serve(parent: int) -> None:
    """The helper's program. It ends with its parent, however that ends."""
    import psutil  # type: ignore[import-untyped]

    def follow(process: psutil.Process) -> None:
        process.wait()
        os._exit(0)

    threading.Thread(target=follow, args=[psutil.Process(parent)], daemon=True).start()
    print(flush=True)
    for call in sys.stdin:
        with suppress(ImportError, AttributeError, TypeError, numba.NumbaError):  # an outdated list
            ahead.compile_call(call)
        print(flush=True)
    os._exit(0)


disk.on_miss.append(_Helper().before_compiling)
