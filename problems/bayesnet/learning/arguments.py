"""Edges and tiers as users write them, made into sorted tuples of names."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from problems.bayesnet.interface import Network
from problems.bayesnet.space.constraints import NamedEdges, Tiers


def _is_collection(thing: Any) -> bool:
    return isinstance(thing, Iterable) and not isinstance(thing, str)


def as_edges(edges: Iterable[Sequence[Any]] | None) -> NamedEdges:
    """Sorted, so that a set of edges gives the same run in every process."""
    wanted = 'edges must be a list of (parent, child) pairs, such as [("age", "income")]'
    if edges is not None and not _is_collection(edges):
        raise TypeError(f"{wanted}, not {edges!r}")
    pairs = set()
    for edge in () if edges is None else edges:
        if not _is_collection(edge) or isinstance(edge, set | frozenset) or len(edge) != 2:
            raise TypeError(f"{wanted}, but one is {edge!r}")
        pairs.add((str(edge[0]), str(edge[1])))
    return tuple(sorted(pairs))


def as_start(
    start: Network | str | os.PathLike[str] | Iterable[Sequence[Any]] | None,
) -> NamedEdges:
    if isinstance(start, str | os.PathLike):
        start = Network.read(start)
    return as_edges(start.edges if isinstance(start, Network) else start)


def as_tiers(tiers: Iterable[Iterable[Any] | str] | None) -> Tiers:
    """A name alone is a tier of one."""
    if tiers is None:
        return ()
    if not _is_collection(tiers) or isinstance(tiers, set | frozenset | dict):
        raise TypeError(f"tiers must be a list of lists of names, earliest first, not {tiers!r}")
    return tuple(
        tuple(sorted(set(map(str, tier)))) if _is_collection(tier) else (str(tier),)
        for tier in tiers
    )
