"""Giving up a model's update when the run's time is up."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from edakit.compiled import clock

_deadline = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    """The update was given up, and the old distribution stands."""


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Inside the block, `check_time` holds to this reading of the clock."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    """A slow `update` calls this between its steps, before it has changed the old distribution."""
    if clock() >= _deadline.get():
        raise OutOfTime
