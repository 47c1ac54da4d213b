"""Another library's optimiser, which keeps a loop of its own, as an algorithm."""

import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.arrays import Floats
from edakit.context import Context
from edakit.population import Population, Proposal
from edakit.spaces import BoxSpace

Optimiser = Callable[[Callable[[Any], Any], Any, np.random.Generator], object]


class _RunEnded(BaseException):
    """Unwinds the optimiser, past any `except Exception` of its own."""


class Conversation:
    """The optimiser runs in a thread, and only while the run waits for its next request."""

    def __init__(self, optimiser: Optimiser, context: Context) -> None:
        self.requests: SimpleQueue[Any] = SimpleQueue()
        self.answers: SimpleQueue[Floats | None] = SimpleQueue()
        arguments = optimiser, context.space, context.rng, self.requests, self.answers
        threading.Thread(target=_serve, args=arguments, daemon=True).start()
        weakref.finalize(self, self.answers.put, None).atexit = False
        self.generations = 0
        self.listen()

    def listen(self) -> None:
        self.request = self.requests.get()
        if isinstance(self.request, Exception):
            raise self.request


def _serve(optimiser: Optimiser, space: Any, rng: Any, requests: Any, answers: Any) -> None:
    def loss(codes: Any) -> Any:
        requests.put(np.array(codes, ndmin=2))
        if (losses := answers.get()) is None:
            raise _RunEnded
        return losses if np.ndim(codes) > 1 else float(losses[0])

    try:
        optimiser(loss, space, rng)
        requests.put(None)
    except (Exception, _RunEnded) as error:
        requests.put(error)


@attrs.frozen
class External(Algorithm[Conversation]):
    """Runs another library's optimiser under edakit's limits, in a run, a study or a portfolio.

    Such a run cannot have a checkpoint.

    Args:
        optimiser: Called as `optimiser(loss, space, rng)`, and minimises `loss`. That takes a
            solution's code, or rows of codes. It is infinite for a failure or a violation.
    """

    optimiser: Optimiser = attrs.field(validator=attrs.validators.is_callable())

    @property
    def is_sequential(self) -> bool:
        return True

    def begin(self, context: Context) -> Conversation:
        state = Conversation(self.optimiser, context)
        if state.request is None:
            raise ValueError("the optimiser returned without calling the loss")
        return state

    def propose(self, state: Conversation, context: Context) -> Proposal:
        space, codes = context.space, state.request
        if isinstance(space, BoxSpace) and codes.shape[1:] == (len(space),):
            codes = space.nearest(codes)
        return Proposal(space.check(codes, "the optimiser"), state.generations)

    def learn(self, state: Conversation, population: Population, context: Context) -> None:
        if population.memo == state.generations:
            state.generations += 1
            state.answers.put(population.losses)
            state.listen()

    def finished(self, state: Conversation, context: Context) -> bool:
        return state.request is None
