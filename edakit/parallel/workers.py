"""One function on many items: in line, in processes, or on any executor or Dask cluster."""

import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from types import ModuleType
from typing import Any, Generic, Self, TypeVar

from edakit.checks import check_methods, check_whole
from edakit.modules import is_users
from edakit.parallel.threads import cores, using_threads

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# A process leaves after so long without work, even where it cannot tell that its parent is gone.
IDLE_SECONDS = 60
MOST_RECEIVED = 4

_own: dict[str, Callable[[Any], Any]] = {}
_received: dict[str, Callable[[Any], Any]] = {}


class Workers(Generic[Item, Answer]):
    """A task carries only a token. A worker that does not know it asks for the function, once.

    That needs nothing from an executor but `submit`, and serves workers that join late.
    """

    def __init__(
        self, function: Callable[[Item], Answer], executor: Any = None, workers: int | None = None
    ) -> None:
        if workers is not None:
            check_whole("workers", workers)
            if executor is not None:
                raise ValueError("give workers or executor, not both")
        if hasattr(executor, "get_executor"):
            executor = executor.get_executor(pure=False)  # or Dask merges identical calls
        if executor is not None:
            check_methods("executor", executor, "submit")
        self.function = function
        self.executor = executor
        self.processes = workers
        self.width = workers or _width(executor)
        self.token = secrets.token_hex(16)
        self.answered = 0

    def __enter__(self) -> Self:
        if self.processes:
            import loky

            self.executor = loky.ProcessPoolExecutor(
                self.processes, timeout=IDLE_SECONDS, initializer=_serve, initargs=(os.getpid(),)
            )
        _own[self.token] = self.function
        return self

    def __exit__(self, *_: object) -> None:
        del _own[self.token]
        if self.processes:
            self.executor.shutdown(kill_workers=True)

    def map(self, items: Iterable[Item]) -> Iterator[tuple[int, Answer]]:
        """Each item's index and answer, as they finish. Items are drawn only as they are needed."""
        if self.executor is None:
            return enumerate(map(self.function, items))
        return self._distribute(enumerate(items))

    def _distribute(self, tasks: Iterator[tuple[int, Item]]) -> Iterator[tuple[int, Answer]]:
        running: dict[Future[list[Answer]], tuple[int, Item]] = {}
        try:
            while True:
                # A second task a worker hides the round trip, once they all have the function.
                room = self.width * (2 if self.answered >= self.width else 1) - len(running)
                for index, item in islice(tasks, room):
                    running[self.executor.submit(_call, self.token, None, item)] = index, item
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    index, item = running.pop(future)
                    if answers := future.result():
                        self.answered += 1
                        yield index, answers[0]
                    else:
                        again = self.executor.submit(_call, self.token, self._payload, item)
                        running[again] = index, item
        finally:
            if not self.processes:
                for future in running:
                    future.cancel()

    @cached_property
    def _payload(self) -> bytes:
        """The user's own modules travel too: imported anew, they would lack what a script set."""
        import cloudpickle

        with suppress(Exception), _by_value(_users_modules()):
            return bytes(cloudpickle.dumps(self.function))
        try:  # a module holds something, such as a connection, that each worker must make itself
            return bytes(cloudpickle.dumps(self.function))
        except Exception as error:
            raise TypeError(f"the function cannot be sent to another process: {error}") from error


def _users_modules() -> list[ModuleType]:
    return [
        module
        for name, module in list(sys.modules.items())
        if is_users(name) and str(vars(module).get("__file__")).endswith(".py")
    ]


@contextmanager
def _by_value(modules: list[ModuleType]) -> Iterator[None]:
    import cloudpickle

    with ExitStack() as undo:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _width(executor: Any) -> int:
    """How many tasks run at once. The Executor interface does not say, so we look inside."""
    if executor is None:
        return 1
    if client := getattr(executor, "_client", None):
        return max(sum(client.nthreads().values()), 1)
    return int(getattr(executor, "_max_workers", None) or cores())


def _call(token: str, payload: bytes | None, item: Any) -> list[Any]:
    """The answer in a list, or an empty list to ask for the function."""
    function = _own.get(token, _received.get(token))
    if function is None:
        if payload is None:
            return []
        import cloudpickle

        for old in list(_received)[: 1 - MOST_RECEIVED]:
            _received.pop(old, None)
        function = _received[token] = cloudpickle.loads(payload)
    with using_threads(1):
        return [function(item)]


def _serve(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and a killed parent takes its workers with it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # only there does an orphan get another parent
        threading.Thread(target=watch, daemon=True).start()
