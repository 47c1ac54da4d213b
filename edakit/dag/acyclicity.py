"""Keeping a graph free of cycles."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from edakit.arrays import Words
from edakit.compiled import ONE, bit, inner, lowest_bit

DESCENDANTS, ANCESTORS = 0, 1


def topological_order(parents: Sequence[Sequence[int]], names: Sequence[str] = ()) -> list[int]:
    """The variables, each after its parents. A cycle is an error, told in `names` if given."""
    try:
        return [int(v) for v in TopologicalSorter(dict(enumerate(parents))).static_order()]
    except CycleError as error:
        cycle = " -> ".join(names[v] if names else str(v) for v in error.args[1])
        raise ValueError(f"the edges form a cycle: {cycle}") from None


def new_reach(variables: int) -> Words:
    """Who reaches whom in an empty graph: each variable's descendants and ancestors, as bits.

    A variable counts among its own.
    """
    reach = np.zeros((2, variables, -(-variables // 64)), np.uint64)
    own = np.arange(variables)
    reach[:, own, own >> 6] = ONE << (own & 63).astype(np.uint64)
    return reach


@inner
def reaches(reach: Words, source: int, target: int) -> bool:
    """Whether a path leads from `source` to `target`: an edge back would close a cycle."""
    return bool(reach[DESCENDANTS, np.uint64(source), np.uint64(target >> 6)] & bit(target))


@inner
def connect(reach: Words, parent: int, child: int) -> None:
    """Record an edge. The child must not reach the parent."""
    below, above = reach[DESCENDANTS], reach[ANCESTORS]
    words, start, end = below.shape[1], np.uint64(parent), np.uint64(child)
    # The parent's descendants change last, since the old ones say who is left to update.
    for word in range(words):
        gaining = above[start, word] & ~above[end, word]
        while gaining:
            ancestor = np.uint64(64 * word + lowest_bit(gaining))
            gaining &= gaining - ONE
            if ancestor != start:
                for part in range(words):
                    below[ancestor, part] |= below[end, part]
    for word in range(words):
        gaining = below[end, word] & ~below[start, word]
        below[start, word] |= gaining
        while gaining:
            descendant = np.uint64(64 * word + lowest_bit(gaining))
            gaining &= gaining - ONE
            for part in range(words):
                above[descendant, part] |= above[start, part]
