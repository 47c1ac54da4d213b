"""Scores on a table whose rows come in clusters, such as the visits of one patient.

With m rows a cluster, the fit between unrelated variables is 1 + (m - 1) r s times what chance
gives on independent rows, where r and s are their intraclass correlations (Kish's design effect).
So the costs of an edge and of its parameters rise by that factor. Two traits of the cluster are
then judged as if on one row a cluster, and what varies freely within clusters on all the rows.
"""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import as_int64, implements, inner
from edakit.dag import scorer
from edakit.dag.counting.scorer import Scorer
from edakit.dag.mixed.scorer import MixedScorer

MAX_CELLS = 1e100  # so that every score is finite


class Clusters(NamedTuple):
    size: float
    """The rows in the cluster of a typical row."""
    correlations: Floats
    """By variable: 1 for a trait of the cluster, and 0 if the cluster tells nothing of it."""
    copies: int = 1
    """So many rows count as one for every edge, before `size` applies. The plain scorer must
    have its rows weighted so."""
    linked: Flags = np.zeros((0, 0), np.bool_)
    """Variables x variables, unless it is empty: the pairs for which every row counts."""

    @classmethod
    def of(cls, alike: Floats, linked: Flags) -> "Clusters":
        """Those in which 1 + alike[u] alike[v] rows count as one."""
        return cls(1 + float(alike.max()) ** 2, alike / (alike.max() or 1), 1, linked)

    def thinned(self, share: float) -> "Clusters":
        """Those of a random share of the rows."""
        copies = round(1 + (self.copies - 1) * share)
        return self._replace(size=1 + (self.size - 1) * share, copies=copies)

    def design_effects(self, one: Integers, other: Integers) -> Floats:
        """For pairs of variables, how many rows count as one."""
        excess = (self.size - 1) * self.correlations[one] * self.correlations[other]
        return 1 + (np.where(self.linked[one, other], 0, excess) if self.linked.size else excess)


class Costs(NamedTuple):
    """What an edge costs on independent rows, by the variables at its ends."""

    edge: float
    parameter: float
    widths: Floats  # the states less one; 1 for a number
    is_counted: Flags  # whether the variable's states multiply a table's cells

    def between(self, one: Integers, other: Integers) -> Floats:
        return self.edge + self.parameter * self.widths[one] * self.widths[other]


class Clustered(NamedTuple):
    plain: scorer.Workspace
    clusters: Clusters
    costs: Costs


class ClusteredScorer(scorer.FamilyScorer):
    """Another scorer, with its costs raised for the clusters."""

    def __init__(self, plain: scorer.FamilyScorer, clusters: Clusters, costs: Costs) -> None:
        # Kernels are cached by what this module imports, so it must import what it wraps.
        if not isinstance(plain, Scorer | MixedScorer):
            raise TypeError(f"a {type(plain).__name__} cannot allow for clusters")
        super().__init__(len(plain), plain.rows)
        if isinstance(plain, MixedScorer):  # a variable that is linked to itself keeps cheap curves
            alike = math.sqrt(max(clusters.size - 1, 0)) * clusters.correlations
            plain = plain.among(
                alike * (~clusters.linked.diagonal() if clusters.linked.size else 1)
            )
        self.plain, self.clusters, self.costs = plain, clusters, costs

    def new_workspace(self) -> Clustered:
        return Clustered(self.plain.new_workspace(), self.clusters, self.costs)

    @property
    def extension_work(self) -> int:
        return self.plain.extension_work

    @property
    def tolerance(self) -> float:
        return self.plain.tolerance


@inner
def _surcharge(workspace: Clustered, child: int, parents: Integers, extra: int) -> float:
    """For the family with one `extra` parent, unless that is -1.

    Each interaction in a table has the design effect of all its variables together. Summed so,
    the surcharge is the same for equivalent graphs.
    """
    correlations, costs = workspace.clusters.correlations, workspace.costs
    linked, edges, cells, slopes = workspace.clusters.linked, 0.0, 1.0, 0.0
    for place in range(len(parents) + (extra >= 0)):
        parent = parents[place] if place < len(parents) else extra
        if len(linked) and linked[child, parent]:
            continue
        width = correlations[parent] * costs.widths[parent]
        edges += correlations[parent]
        if costs.is_counted[child] and costs.is_counted[parent]:
            cells = min(cells * (1 + width), MAX_CELLS)
        else:
            slopes += width
    cost = costs.edge * edges + costs.parameter * costs.widths[child] * (cells - 1 + slopes)
    return float((workspace.clusters.size - 1) * correlations[child] * cost)


@implements(scorer.family_score, Clustered)
def family_score(workspace: Clustered, child: int, parents: Integers) -> float:
    plain = scorer.family_score(workspace.plain, child, parents)
    return plain - _surcharge(workspace, child, parents, as_int64(-1))


@implements(scorer.extension_scores, Clustered)
def extension_scores(workspace: Clustered, child: int, parents: Integers, scores: Floats) -> int:
    work = scorer.extension_scores(workspace.plain, child, parents, scores)
    for variable in range(len(scores)):
        scores[variable] -= _surcharge(workspace, child, parents, variable)
    return work + 2 * len(scores) * (len(parents) + 1)


@implements(scorer.estimate_changes, Clustered)
def estimate_changes(
    workspace: Clustered, child: int, parents: Integers, gains: Floats, partners: Integers
) -> float:
    plain = scorer.estimate_changes(workspace.plain, child, parents, gains, partners)
    surcharge = _surcharge(workspace, child, parents, as_int64(-1))
    for variable in range(len(gains)):
        if gains[variable] > 0:
            gains[variable] -= _surcharge(workspace, child, parents, variable) - surcharge
    for parent in parents:
        gains[parent] = scorer.WORTH_TRYING
    return plain - surcharge


@implements(scorer.work_done, Clustered)
def work_done(workspace: Clustered) -> int:
    return scorer.work_done(workspace.plain)


@implements(scorer.family_work, Clustered)
def family_work(workspace: Clustered) -> int:
    return scorer.family_work(workspace.plain)


@implements(scorer.extension_bound, Clustered)
def extension_bound(workspace: Clustered, child: int, parents: Integers) -> float:
    return scorer.extension_bound(workspace.plain, child, parents)
