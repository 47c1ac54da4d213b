"""The equivalence class of a graph: which of its directions every equivalent graph shares."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from edakit.dag import topological_order

Arc: TypeAlias = tuple[int, int]


def compelled_arcs(parents: Sequence[Sequence[int]], imposed: Iterable[Arc] = ()) -> set[Arc]:
    """The (parent, child) arcs that point the same way in all graphs with the same independences.

    With `imposed`, only graphs that hold those arcs count. Colliders are directed first, and Meek's
    four rules then direct whatever else has no choice.
    """
    neighbours = [set(family) for family in parents]
    for child, family in enumerate(parents):
        for parent in family:
            neighbours[parent].add(child)

    settled: list[set[int]] = [set() for _ in parents]
    for parent, child in imposed:
        settled[child].add(parent)
    for child, family in enumerate(parents):
        members = set(family)
        settled[child] |= {parent for parent in family if members - neighbours[parent] != {parent}}

    def is_forced(parent: int, child: int) -> bool:
        if settled[parent] - neighbours[child]:
            return True  # reversed, it would make a new collider
        shared = settled[child] & neighbours[parent]
        return any(
            # reversed, it would close a cycle, or force a new collider in avoiding one
            parent in settled[other]
            or (other not in parents[parent] and len(shared - neighbours[other]) > 1)
            or bool((settled[other] & neighbours[parent]) - neighbours[child])
            for other in shared
        )

    order = topological_order(parents)
    changed = True
    while changed:
        changed = False
        for child in order:
            for parent in parents[child]:
                if parent not in settled[child] and is_forced(parent, child):
                    settled[child].add(parent)
                    changed = True
    return {(parent, child) for child, family in enumerate(settled) for parent in family}
