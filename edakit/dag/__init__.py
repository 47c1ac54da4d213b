"""Scores, tables and acyclicity, for every part that learns a Bayesian network.

A graph is a sequence that holds each variable's parents. `scores/` says what a graph is worth,
and a scorer (`scorer.py`) works that out on one kind of table. The functions marked `@inner` or
`@generic` are for kernels only.
"""

from edakit.dag.acyclicity import connect, new_reach, reaches, topological_order
from edakit.dag.clustered import ClusteredScorer, Clusters, Costs
from edakit.dag.columns import KNOT_COST, Basis, Warp, locate, standardise
from edakit.dag.counting.data import MAX_BITS, merge_duplicates
from edakit.dag.counting.scorer import Scorer
from edakit.dag.enumeration.plans import Enumeration, plan_enumeration
from edakit.dag.graph_score import family_hash, graph_score, hash_of
from edakit.dag.layout import stress_layout
from edakit.dag.mixed.scorer import MixedScorer
from edakit.dag.scorer import (
    FamilyScorer,
    Workspace,
    estimate_changes,
    extension_bound,
    extension_scores,
    family_score,
    family_work,
    work_done,
)
from edakit.dag.scores.base import Rule, Score, is_flexible
from edakit.dag.scores.standard import AIC, BIC, K2, SCORES, BDeu, Sparse, as_score
from edakit.dag.serial import first_look, serial_clusters, signals_of
from edakit.dag.tables import count_table, draw_states, table_rows

__all__ = [
    "AIC",
    "BIC",
    "K2",
    "KNOT_COST",
    "MAX_BITS",
    "SCORES",
    "BDeu",
    "Basis",
    "ClusteredScorer",
    "Clusters",
    "Costs",
    "Enumeration",
    "FamilyScorer",
    "MixedScorer",
    "Rule",
    "Score",
    "Scorer",
    "Sparse",
    "Warp",
    "Workspace",
    "as_score",
    "connect",
    "count_table",
    "draw_states",
    "estimate_changes",
    "extension_bound",
    "extension_scores",
    "family_hash",
    "family_score",
    "family_work",
    "first_look",
    "graph_score",
    "hash_of",
    "is_flexible",
    "locate",
    "merge_duplicates",
    "new_reach",
    "plan_enumeration",
    "reaches",
    "serial_clusters",
    "signals_of",
    "standardise",
    "stress_layout",
    "table_rows",
    "topological_order",
    "work_done",
]
