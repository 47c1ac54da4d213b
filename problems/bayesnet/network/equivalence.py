"""The equivalence class of a graph: which of its directions every equivalent graph shares."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from edakit.dag import topological_order

Arc: TypeAlias = tuple[int, int]


def reached(links: Sequence[Iterable[int]], starts: Iterable[int]) -> dict[int, int]:
    """The variables that the links lead to, each with the one before it on a shortest way."""
    before = {start: start for start in starts}
    queue = deque(before)
    while queue:
        variable = queue.popleft()
        for other in links[variable]:
            if other not in before:
                before[other] = variable
                queue.append(other)
    return before


def neighbours_in(parents: Sequence[Sequence[int]]) -> list[set[int]]:
    """Each variable's parents and children."""
    neighbours = [set(family) for family in parents]
    for child, family in enumerate(parents):
        for parent in family:
            neighbours[parent].add(child)
    return neighbours


def compelled_arcs(
    parents: Sequence[Sequence[int]], imposed: Iterable[Arc] = (), untested: Iterable[Arc] = ()
) -> set[Arc]:
    """The (parent, child) arcs that point the same way in all graphs with the same independences.

    With `imposed`, only graphs that hold those arcs count. Colliders are directed first, and Meek's
    four rules then direct whatever else has no choice. An `untested` arc, which a search could not
    have turned round, makes no collider.
    """
    neighbours, tested = neighbours_in(parents), [set(family) for family in parents]
    for parent, child in untested:
        tested[child].discard(parent)

    settled: list[set[int]] = [set() for _ in parents]
    for parent, child in imposed:
        settled[child].add(parent)
    for child, members in enumerate(tested):
        settled[child] |= {parent for parent in members if members - neighbours[parent] != {parent}}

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


def separated_arcs(
    parents: Sequence[Sequence[int]], experiments: Iterable[Iterable[int]]
) -> set[Arc]:
    """Those of which some experiment set exactly one end. Equivalent graphs then share their
    directions too (Hauser and Bühlmann 2012)."""
    set_in: list[list[int]] = [[] for _ in parents]
    for number, targets in enumerate(experiments):
        for variable in targets:
            set_in[variable].append(number)
    return {
        (p, child) for child, own in enumerate(parents) for p in own if set_in[p] != set_in[child]
    }


def other_parents(
    parents: Sequence[Sequence[int]], compelled: set[Arc]
) -> dict[Arc, list[list[int]]]:
    """For each arc, the fullest sets of other parents that its child has in equivalent graphs.

    They are its compelled parents, with each greatest clique of those reversible neighbours that
    the arc's parent has too. So they are the same for every graph of the class, either way round.
    """
    neighbours = neighbours_in(parents)
    reversible = [
        {
            each
            for each in own
            if (each, variable) not in compelled and (variable, each) not in compelled
        }
        for variable, own in enumerate(neighbours)
    ]
    choices = {}
    for child, family in enumerate(parents):
        for parent in family:
            fixed = set(family) - reversible[child] - {parent}
            shared = reversible[child] & neighbours[parent]
            # Reversible edges make no colliders, so a variable's parents among them are a clique.
            cliques = [{each, *shared.intersection(parents[each])} for each in shared] or [set()]
            choices[parent, child] = [
                sorted(fixed | clique)
                for clique in cliques
                if not any(clique < other for other in cliques)
            ]
    return choices
