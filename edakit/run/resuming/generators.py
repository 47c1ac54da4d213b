"""The random generators that a user's objective draws from, and leaving them as they were."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from edakit.storage.description import GENERATORS, describe

# The generators behind `random.random()` and `np.random.rand()`.
GLOBAL = tuple(draw.__self__ for draw in (random.random, np.random.rand))  # type: ignore[attr-defined]


def generators_in(thing: Any) -> dict[int, Any]:
    """Those that it holds or names, by their ids."""
    met: dict[int, Any] = {}
    describe(thing, met)
    return {key: each for key, each in met.items() if isinstance(each, GENERATORS)}


@contextmanager
def restoring(generators: Iterable[Any]) -> Iterator[None]:
    states = [(each, _state(each)) for each in generators]
    try:
        yield
    finally:
        for each, state in states:
            _restore(each, state)


def _state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return None if isinstance(generator, random.SystemRandom) else generator.getstate()


def _restore(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    elif state is not None:
        generator.setstate(state)
