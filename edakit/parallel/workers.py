"""One function on many items: in line, in processes, or on any executor or Dask cluster."""

import os
import secrets
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import count, islice
from types import ModuleType
from typing import Any, Generic, NamedTuple, Self, TypeVar

from edakit.checks import check_methods, check_whole
from edakit.modules import is_users
from edakit.parallel.processes import Processes, WorkerLost
from edakit.parallel.threads import using_threads
from edakit.parallel.waiting import WAIT_SECONDS
from edakit.parallel.width import DaskClient, Width, width_of

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# A worker that several runs share keeps the functions of so many.
MAX_RECEIVED = 4

_own: dict[str, Callable[[Any], Any]] = {}
_received: dict[str, Callable[[Any], Any]] = {}


class _Reply(NamedTuple):
    worker: tuple[str, int, int]
    """Its host, process and thread."""
    has_function: bool
    answer: Any = None


class Workers(Generic[Item, Answer]):
    """Calls one function on many items: in this process, in worker processes or on an executor.

    Use it in a `with` block, and call `map`. A task carries only a token for the function, and a
    worker asks for the function itself once. That needs nothing from an executor but `submit`.

    Args:
        function: Takes one item.
        executor: A `concurrent.futures.Executor` or a Dask client.
        workers: The number of processes to start, if there is no executor.
        timeout: The seconds after which an item's process is stopped. It implies one worker.
        on_loss: Answers for an item whose worker died or was stopped. By default `map` raises.
    """

    def __init__(
        self,
        function: Callable[[Item], Answer],
        executor: Any = None,
        workers: int | None = None,
        timeout: float | None = None,
        on_loss: Callable[[Item, Exception], Answer] | None = None,
    ) -> None:
        if timeout is not None and executor is not None:
            raise ValueError(
                "timeout cannot stop a task on an executor. Give workers in its place, or let the "
                "function keep its own time limit and return NaN"
            )
        if workers is not None:
            check_whole("workers", workers)
            if executor is not None:
                raise ValueError("give workers or executor, not both")
        if isinstance(executor, DaskClient):
            executor = executor.get_executor(pure=False)  # or Dask hashes every task
        if executor is not None:
            check_methods("executor", executor, "submit")
        self.function = function
        self.executor = executor
        self.timeout, self.on_loss = timeout, on_loss
        self.processes = Processes(workers or 1, timeout) if workers or timeout else None
        self._width = Width(workers or 1) if executor is None else width_of(executor)
        self._numbers = count()
        self.token = secrets.token_hex(16)
        self.answered = 0

    @property
    def width(self) -> int:
        """Into how many equal tasks to split a job, to keep all of today's workers busy."""
        return self._width.now()

    def __enter__(self) -> Self:
        _own[self.token] = self.function
        return self

    def __exit__(self, *_: object) -> None:
        del _own[self.token]
        if self.processes:
            self.processes.close()

    @property
    def is_in_line(self) -> bool:
        return self.executor is None and self.processes is None

    def map(
        self, items: Iterable[Item], spare: float = 1.0, waiting: Callable[[], object] = bool
    ) -> Iterator[tuple[int, Answer]]:
        """Each item's index and answer, as they finish.

        Items are drawn only as they are needed: one for each worker, and `spare` more that wait.
        While none finishes, `waiting` is called now and then. It may raise, to leave the rest.
        """
        if self.is_in_line:
            return enumerate(map(self.function, items))
        return self._distribute(enumerate(items), spare, waiting)

    def _distribute(
        self, tasks: Iterator[tuple[int, Item]], spare: float, waiting: Callable[[], object]
    ) -> Iterator[tuple[int, Answer]]:
        running: dict[Future[Any], tuple[int, Item]] = {}
        try:
            while True:
                room = max(self._width.tasks(self.answered, spare) - len(running), 0)
                for index, item in islice(tasks, room):
                    running[self._submit(item, None)] = index, item
                if not running:
                    return
                done = wait(running, WAIT_SECONDS, FIRST_COMPLETED).done
                if not done:
                    waiting()
                    self._width.note_waiting(running)
                for future in done:
                    index, item = running.pop(future)
                    error = future.exception(0)
                    if self.on_loss and isinstance(error, Exception) and _is_loss(error):
                        yield index, self.on_loss(item, error)
                        continue
                    answer = future.result(0)
                    if self.executor is not None:
                        self._width.note_worker(answer.worker)
                        if not answer.has_function:
                            running[self._submit(item, self._payload)] = index, item
                            continue
                        answer = answer.answer
                    self.answered += 1
                    yield index, answer
        finally:
            for future in running:
                future.cancel()

    def _submit(self, item: Item, payload: bytes | None) -> Future[Any]:
        if self.processes:
            return self.processes.submit(self._payload, item)
        future: Future[Any] = Future()
        try:
            future = self.executor.submit(_call, self.token, next(self._numbers), payload, item)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future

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


def _is_loss(error: Exception) -> bool:
    """Dask, which may not be installed, gives up on a task that has killed several workers."""
    return isinstance(error, WorkerLost | BrokenExecutor) or type(error).__name__ == "KilledWorker"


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


def _call(token: str, number: int, payload: bytes | None, item: Any) -> _Reply:
    """`number` makes each call unique, or an executor that remembers calls would merge them."""
    worker = socket.gethostname(), os.getpid(), threading.get_ident()
    function = _own.get(token, _received.get(token))
    if function is None:
        if payload is None:
            return _Reply(worker, has_function=False)
        import cloudpickle

        for old in list(_received)[: 1 - MAX_RECEIVED]:
            _received.pop(old, None)
        function = _received[token] = cloudpickle.loads(payload)
    with using_threads(1):
        return _Reply(worker, has_function=True, answer=function(item))
