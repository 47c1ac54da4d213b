"""Spending every evaluation on something new."""

import math
from itertools import count

import attrs
import numpy as np

from edakit.arrays import Integers, Solutions, Words
from edakit.cache import Cache, claim, withdraw
from edakit.compiled import below, inner, kernel, streams
from edakit.context import Context
from edakit.spaces import LabelSpace, Space
from edakit.spaces.categorical import hash_labels

# So many random changes in vain mean that the space is nearly full, and a sweep is quicker.
MAX_RANDOM_CHANGES = 64


@attrs.frozen
class Novelty:
    """Changes a solution that the run's cache holds, a random variable at a time, until it is new.

    A converged search then explores outwards from its mode, and a small space is exhausted.
    In a run without a cache, nothing is known and nothing changes.
    """

    def mutate(self, solutions: Solutions, context: Context) -> Solutions:
        if (cache := context.cache) is None:
            return solutions
        space = context.space
        unseen = solutions[: int(min(space.size - cache.count, len(solutions)))]
        if isinstance(space, LabelSpace):
            stream = streams(context.rng, 1)[0]
            cache.make_room(len(solutions))
            cache.swept = _renew(
                unseen, space.sizes, cache.keys, cache.slots, cache.count, cache.swept, stream
            )
        else:
            _renew_any(unseen, space, cache, context.rng)
        return solutions


def filled_up(solutions: Solutions, count: int, context: Context) -> Solutions:
    """These, and as many new solutions near the first as it takes to have `count` new ones."""
    if (cache := context.cache) is None:
        return solutions
    new = cache.unseen(context.space.keys(solutions))
    if len(new) >= count:
        return solutions
    # The new ones go first, so that the others come to differ from them too.
    rows = np.concatenate([new, np.zeros(count - len(new), np.int64)])
    return np.concatenate([solutions, Novelty().mutate(solutions[rows], context)[len(new) :]])


def _renew_any(solutions: Solutions, space: Space, cache: Cache, rng: np.random.Generator) -> None:
    for changes in count():
        is_known = np.ones(len(solutions), bool)
        is_known[cache.unseen(space.keys(solutions))] = False
        if not is_known.any():
            return
        if changes < MAX_RANDOM_CHANGES:
            solutions[is_known] = space.neighbours(solutions[is_known], rng)
        elif space.size == math.inf:
            return
        else:
            for row in np.flatnonzero(is_known):
                solutions[row] = space.numbered(cache.swept % int(space.size))
                cache.swept += 1


@kernel
def reserve(solution: Solutions, keys: Words, slots: Integers, entry: int) -> bool:
    """Whether the solution is new to the cache. If so, it holds `entry` until it is withdrawn."""
    hash_labels(solution, keys[entry])
    return claim(keys, slots, entry) == entry


@kernel
def _renew(
    solutions: Solutions,
    sizes: Integers,
    keys: Words,
    slots: Integers,
    count: int,
    swept: int,
    stream: Words,
) -> int:
    """The rows are entered in the cache for the while, so that they differ from each other too."""
    for row in range(len(solutions)):
        solution, entry, changes = solutions[row], count + row, 0
        while not reserve(solution, keys, slots, entry):
            changes += 1
            if changes <= MAX_RANDOM_CHANGES:
                variable = below(stream, len(sizes))
                step = 1 + below(stream, sizes[variable] - 1)
                solution[variable] = (solution[variable] + step) % sizes[variable]
            else:
                _numbered_solution(swept, sizes, solution)
                swept += 1
    withdraw(keys, slots, count, len(solutions))
    return swept


@inner
def _numbered_solution(number: int, sizes: Integers, solution: Solutions) -> None:
    """Write the solution that has this number, with the variables as its digits."""
    for variable in range(len(sizes)):
        solution[variable] = number % sizes[variable]
        number //= sizes[variable]
