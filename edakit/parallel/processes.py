"""Worker processes that can each die, or be stopped, without harm to the others."""

import faulthandler
import math
import os
import pickle
import signal
import threading
import time
import traceback
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from edakit.parallel.loky_import import import_loky
from edakit.parallel.threads import using_threads
from edakit.parallel.waiting import WAIT_SECONDS

# A scheduler signals every process of a job. A worker stays so long, for its parent to stop first.
GRACE_SECONDS = 2


class WorkerLost(RuntimeError):
    """A worker died, or was stopped for taking too long, before it answered."""


class Processes:
    """A pool cannot tell which task killed it. Here each thread has a process of its own.

    `timeout` is for one item, and leaves out starting a process and sending it the function.
    """

    def __init__(self, count: int, timeout: float | None) -> None:
        self.timeout = timeout or math.inf
        self.threads = ThreadPoolExecutor(count)
        self.workers: dict[int, _Worker] = {}
        self.lock, self.is_closed = threading.Lock(), False

    def submit(self, function: bytes, item: Any) -> Future[Any]:
        """`function` is pickled, and always the same."""
        return self.threads.submit(self._answer, function, item)

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            self.threads.shutdown(wait=False, cancel_futures=True)
            for worker in self.workers.values():
                worker.stop()

    def _answer(self, function: bytes, item: Any) -> Any:
        import cloudpickle

        worker = self.workers.get(thread := threading.get_ident())
        if worker is None or not worker.is_alive():
            with self.lock:
                if self.is_closed:
                    raise CancelledError
                worker = self.workers[thread] = _Worker()
            try:
                worker.ask(function, math.inf)
            except BaseException as error:  # for which the item is not to blame
                worker.stop()
                raise RuntimeError(f"a worker could not load the function: {error}") from error
        return worker.ask(cloudpickle.dumps(item), self.timeout)


class _Worker:
    def __init__(self) -> None:
        context = import_loky().backend.context.LokyContext()  # by name, it may be joblib's
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, os.getpid()))
        self.lock = threading.Lock()  # only one thread can learn a process's exit code
        with far_end:
            self.process.start()

    def is_alive(self) -> bool:
        with self.lock:
            return bool(self.process.is_alive())

    def stop(self) -> None:
        with self.lock:
            if self.process.is_alive():
                import_loky().backend.utils.kill_process_tree(self.process)

    def ask(self, message: bytes, timeout: float) -> Any:
        try:
            self.pipe.send_bytes(message)
            deadline = time.monotonic() + timeout
            while not self.pipe.poll(min(WAIT_SECONDS, deadline - time.monotonic())):
                if time.monotonic() >= deadline:
                    self.stop()
                    raise WorkerLost(f"passed the timeout of {timeout:g} s")
                if not self.is_alive():  # a child of its own may hold the pipe open
                    raise EOFError
            reply = self.pipe.recv_bytes()
        except (EOFError, OSError):
            self.stop()
            code = self.process.exitcode
            raise WorkerLost(
                f"crashed its process or ran out of memory (exit code {code})"
            ) from None
        answer, trace = pickle.loads(reply)
        if trace is None:
            return answer
        error = RuntimeError("a worker raised an exception that cannot be pickled")
        with suppress(Exception):
            error = pickle.loads(answer)
        raise error from RuntimeError(f"in the worker:\n{trace}")


def _serve(pipe: Connection, parent: int) -> None:
    """The first message is the function, and each later one an item."""
    import cloudpickle

    _follow(parent)
    with suppress(OSError, RuntimeError, ValueError):  # there may be no standard error
        faulthandler.enable()
    function, answer = None, None
    with suppress(EOFError, OSError), using_threads(1):
        while message := pipe.recv_bytes():
            try:
                if function is None:
                    function = pickle.loads(message)
                else:
                    answer = function(pickle.loads(message))
                reply = cloudpickle.dumps((answer, None))
            except BaseException as error:
                pickled = None
                with suppress(Exception):
                    pickled = cloudpickle.dumps(error)
                reply = pickle.dumps((pickled, traceback.format_exc()))
            pipe.send_bytes(reply)


def _follow(parent: int) -> None:
    """Signals are the parent's to handle, and a killed parent takes its workers with it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    def leave(number: int, _: object) -> None:
        time.sleep(GRACE_SECONDS)
        os._exit(128 + number)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    if os.name == "posix":  # only there does an orphan get another parent
        threading.Thread(target=watch, daemon=True).start()
