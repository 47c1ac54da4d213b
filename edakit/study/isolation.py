"""Starting every run from the same state, whichever runs went before it in its process."""

import copy
import random
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from edakit.storage.identity import generators_in

# The generators behind `random.random()` and `np.random.rand()`.
GLOBAL = tuple(draw.__self__ for draw in (random.random, np.random.rand))  # type: ignore[attr-defined]

_turn = threading.RLock()


class Noise(NamedTuple):
    """The generators that a copy of a problem still shares, as a function's globals are not copied.

    It travels to a worker with the study, and so points to the worker's copies of them.
    """

    own: tuple[Any, ...]
    aliases: tuple[Any, ...] = GLOBAL  # a worker's `from random import gauss` is bound to a copy

    @classmethod
    def of(cls, things: Mapping[str, Any]) -> "Noise":
        shared: dict[int, Any] = {}
        for name, thing in things.items():
            duplicate = _copy_of(name, thing)
            if found := generators_in(thing):
                shared |= {key: found[key] for key in generators_in(duplicate) if key in found}
        return cls(tuple(each for each in shared.values() if each not in GLOBAL))

    @contextmanager
    def repeatable(self, seed: int) -> Iterator[None]:
        """Seed the global generators for one run, and put all back as they were after it."""
        seeded = {*GLOBAL, *self.aliases}
        word = int(np.random.SeedSequence(seed).generate_state(1)[0])
        with _turn if self.own else nullcontext():
            states = [(each, _state(each)) for each in (*seeded, *self.own)]
            for each in seeded:
                each.seed(word)
            try:
                yield
            finally:
                for each, state in states:
                    _restore(each, state)


def _copy_of(name: str, thing: Any) -> Any:
    try:
        return copy.deepcopy(thing)
    except Exception as error:
        raise TypeError(
            f"each run needs its own copy of {name}, which cannot be made: {error}. "
            "Make that part at its first use, in a functools.cached_property"
        ) from error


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
