"""How far one graph is from another, counting no difference that data could not reveal."""

import os
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

import attrs

from edakit.dag import topological_order
from problems.bayesnet.files import READERS, format_of
from problems.bayesnet.formats import FilePath
from problems.bayesnet.formats.edge_list import read_edges
from problems.bayesnet.interface import Network
from problems.bayesnet.network.equivalence import compelled_arcs
from problems.sheets import listed

Pair: TypeAlias = tuple[str, str]
Graph: TypeAlias = Network | FilePath | Iterable[Pair]


class Link(NamedTuple):
    """An edge of an equivalence class. If it is undirected, its ends are in sorted order."""

    start: str
    arrow: Literal["->", "--"]
    end: str


@attrs.frozen
class Comparison:
    """The edges of a network's equivalence class (CPDAG) against those of a reference's."""

    same: list[Link]
    redirected: list[tuple[Link, Link]]
    """Variables joined in both, but differently: the network's edge, and the reference's."""
    extra: list[Link]
    missing: list[Link]

    @property
    def shd(self) -> int:
        """The structural Hamming distance: the pairs of variables on which the two differ."""
        return len(self.redirected) + len(self.extra) + len(self.missing)

    @property
    def precision(self) -> float:
        """The share of the network's edges that the reference has, pointing either way."""
        return self._share(len(self.same) + len(self.redirected), self.extra)

    @property
    def recall(self) -> float:
        """The share of the reference's edges that the network has, pointing either way."""
        return self._share(len(self.same) + len(self.redirected), self.missing)

    @property
    def directed_precision(self) -> float:
        """As `precision`, but the direction, or the lack of one, must agree too."""
        return self._share(len(self.same), self.extra)

    @property
    def directed_recall(self) -> float:
        return self._share(len(self.same), self.missing)

    def _share(self, found: int, unmatched: list[Link]) -> float:
        total = len(self.same) + len(self.redirected) + len(unmatched)
        return found / total if total else 1.0


def compare(network: Graph, reference: Graph) -> Comparison:
    """Compare two graphs, each a Network, a file, or (parent, child) names."""
    (our_names, our_edges), (their_names, their_edges) = _graph(network), _graph(reference)
    _check_known(our_names or _ends(our_edges), their_names, "first", "second")
    _check_known(their_names or _ends(their_edges), our_names, "second", "first")
    ours, theirs = _links(our_edges), _links(their_edges)
    both = sorted(ours.keys() & theirs.keys())
    return Comparison(
        same=[ours[pair] for pair in both if ours[pair] == theirs[pair]],
        redirected=[(ours[pair], theirs[pair]) for pair in both if ours[pair] != theirs[pair]],
        extra=sorted(ours[pair] for pair in ours.keys() - theirs.keys()),
        missing=sorted(theirs[pair] for pair in theirs.keys() - ours.keys()),
    )


def _graph(source: Graph) -> tuple[set[str] | None, list[Pair]]:
    """The variables and the edges. A list of edges does not tell which variables there are."""
    if isinstance(source, str | os.PathLike):
        source = Network.read(source) if format_of(source) in READERS else read_edges(source)
    if isinstance(source, Network):
        return set(source.names), source.edges
    return None, [(parent, child) for parent, child in source]


def _ends(edges: list[Pair]) -> set[str]:
    return {name for edge in edges for name in edge}


def _check_known(names: set[str], known: set[str] | None, here: str, there: str) -> None:
    if known is not None and (unknown := sorted(names - known)):
        raise ValueError(f"the {here} network has {listed(unknown)}, which the {there} lacks")


def _links(edges: list[Pair]) -> dict[Pair, Link]:
    """The equivalence class, by the sorted pair of variables."""
    names = sorted(_ends(edges))
    index = {name: position for position, name in enumerate(names)}
    parents: list[list[int]] = [[] for _ in names]
    for parent, child in set(edges):
        parents[index[child]].append(index[parent])
    topological_order(parents, names)  # refuses a cycle, by name
    compelled, links = compelled_arcs(parents), {}
    for parent, child in edges:
        low, high = sorted((parent, child))
        directed = (index[parent], index[child]) in compelled
        links[low, high] = Link(parent, "->", child) if directed else Link(low, "--", high)
    return links
