"""What a picture has for boxes and lines. A dynamic network's lags fold into their variables."""

from collections import defaultdict
from typing import NamedTuple

from problems.bayesnet.network.equivalence import Arc
from problems.bayesnet.network.findings import Direction, Edge
from problems.bayesnet.network.model import NetworkModel


class Bundle(NamedTuple):
    """The edges that one line stands for, the strongest first."""

    edges: list[Edge]
    label: str = ""

    @property
    def strength(self) -> float:
        return self.edges[0].strength or 0

    @property
    def direction(self) -> Direction:
        """An edge within the step may be unsettled, but one with a lag is not."""
        settled = (edge.direction for edge in self.edges if edge.direction != "arbitrary")
        return next(settled, "arbitrary")


def fold(network: NetworkModel) -> tuple[list[list[str]], dict[Arc, Bundle]]:
    """The remarks in each box, on the variable's own lags, trend and seasons; and the lines."""
    edges = dict(zip(network.arcs, network.arc_details, strict=True))
    if not network.timeline:
        return [[] for _ in network.names], {arc: Bundle([edge]) for arc, edge in edges.items()}
    remarks: list[list[str]] = [[] for _ in range(network.timeline.present)]
    sources, by_lag = network.timeline.sources, defaultdict[Arc, dict[int, Edge]](dict)
    for (parent, child), edge in edges.items():
        if parent < len(sources):
            by_lag[sources[parent][0], child][sources[parent][1]] = edge
        elif (text := str(network.timeline.terms[parent - len(sources)])) not in remarks[child]:
            remarks[child].append(text)
    bundles = {}
    for (parent, child), own in by_lag.items():
        lags = ", ".join(map(str, sorted(own)))
        if parent == child:
            remarks[child].insert(0, f"own {'lags' if len(own) > 1 else 'lag'} {lags}")
        else:
            strongest = sorted(own.values(), key=lambda edge: -(edge.strength or 0))
            bundles[parent, child] = Bundle(strongest, lags)
    return remarks, bundles
