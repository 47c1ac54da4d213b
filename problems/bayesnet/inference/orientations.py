"""Other ways in which a graph's open edges could point, as far as an intervention can tell."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, pairwise, zip_longest

from edakit.dag import topological_order
from problems.bayesnet.network.equivalence import Arc, compelled_arcs, reached
from problems.bayesnet.network.probabilities import Parents


def orientations(
    parents: Parents, sure: set[Arc], treated: Collection[int], targets: Sequence[int]
) -> Iterator[Parents]:
    """Graphs that keep the `sure` arcs, by turns from two kinds, the most telling first."""
    kinds = _equivalent(parents, sure, treated, targets), _doubted(parents, sure, treated, targets)
    return filter(None, chain.from_iterable(zip_longest(*kinds)))


def arcs_of(parents: Parents) -> list[Arc]:
    return [(parent, child) for child, family in enumerate(parents) for parent in family]


def _links(count: int, arcs: Iterable[Arc]) -> list[list[int]]:
    links: list[list[int]] = [[] for _ in range(count)]
    for start, end in sorted(arcs):
        links[start].append(end)
    return links


def _equivalent(
    parents: Parents, sure: set[Arc], treated: Collection[int], targets: Sequence[int]
) -> Iterator[Parents]:
    """One graph with the same independences for each choice of the treated variables' parents.

    Those decide the answer, as in IDA (Maathuis, Kalisch and Bühlmann).
    """
    causes = reached(parents, targets)
    queue = deque([(parents, sure)])
    while queue:
        graph, fixed = queue.popleft()
        settled = compelled_arcs(graph, fixed)
        local = [arc for arc in arcs_of(graph) if arc[0] in treated or arc[1] in treated]
        for parent, child in sorted(local, key=lambda arc: arc[1] not in causes):
            if (parent, child) not in settled:
                kept = settled | {(child, parent)}
                if turned := _extension(graph, kept):
                    queue.append((turned, kept))
                    yield turned
                settled = compelled_arcs(graph, settled | {(parent, child)})


def _extension(parents: Parents, fixed: set[Arc]) -> Parents | None:
    """Direct the other edges with no new collider (Dor and Tarsi), where possible as they were."""
    neighbours = [set(family) for family in parents]
    for parent, child in arcs_of(parents):
        neighbours[parent].add(child)

    def is_sink(variable: int) -> bool:
        own = neighbours[variable]
        return all(
            (other, variable) in fixed
            or ((variable, other) not in fixed and own - neighbours[other] == {other})
            for other in own
        )

    left, families = topological_order(parents)[::-1], list(parents)
    while left:
        if (sink := next(filter(is_sink, left), None)) is None:
            return None
        left.remove(sink)
        families[sink] = tuple(sorted(neighbours[sink]))
        for other in neighbours[sink]:
            neighbours[other].remove(sink)
    return tuple(families)


def _doubted(
    parents: Parents, sure: set[Arc], treated: Collection[int], targets: Sequence[int]
) -> Iterator[Parents]:
    """Graphs that turn an arc which all equivalent graphs share, but which is not sure."""
    arcs = set(arcs_of(parents))
    doubtful = compelled_arcs(parents, sure) - sure
    effects = reached(_links(len(parents), arcs), treated)
    either_way = arcs | {(child, parent) for parent, child in arcs - sure}
    ways = reached(_links(len(parents), either_way), treated)

    def plans() -> Iterator[list[Arc]]:
        """Pairs of variables, of which the first is to be no effect of the second."""
        yield [(child, parent) for parent, child in sorted(doubtful) if child in treated]
        for target in targets:
            if target in effects:
                yield [(target, variable) for variable in treated]
            elif target in ways:
                way = [target]
                while way[-1] not in treated:
                    way.append(ways[way[-1]])
                yield list(pairwise(way[::-1]))
        causes = reached(parents, targets)
        nearest = sorted(
            doubtful, key=lambda arc: (arc[0] not in treated and arc[1] not in treated, arc)
        )
        for parent, child in nearest:
            if child in treated or (parent in effects and child in causes):
                yield [(child, parent)]

    for plan in plans() if doubtful else ():
        turned = arcs
        for first, second in plan:
            turned = _put_before(len(parents), turned, sure, first, second)
        if doubtful - turned:
            yield tuple(map(tuple, _links(len(parents), (arc[::-1] for arc in turned))))


def _put_before(count: int, arcs: set[Arc], sure: set[Arc], first: int, second: int) -> set[Arc]:
    """Cut every way from `second` to `first` at its last open arc, if each has one."""
    after = reached(_links(count, arcs), [second]).keys()
    moved = reached(_links(count, (arc[::-1] for arc in sure)), [first]).keys() & after
    if second in moved:
        return arcs
    return {
        (child, parent)
        if child in moved and parent in after and parent not in moved
        else (parent, child)
        for parent, child in arcs
    }
