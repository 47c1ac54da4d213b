"""Counting, family scores and acyclicity, for every part that learns a Bayesian network.

A graph is a sequence that holds each variable's parents. `Scorer`, `count_table` and
`topological_order` are for Python; the functions marked `@inner` are for kernels.
"""

from edakit.dag.acyclicity import connect, new_reach, reaches, topological_order
from edakit.dag.data import MOST_BITS, count_table, merge_duplicates
from edakit.dag.families import (
    Counter,
    extension_scores,
    family_hash,
    family_score,
    graph_score,
    hash_of,
)
from edakit.dag.scorer import Scorer
from edakit.dag.terms import SCORES, configurations

__all__ = [
    "MOST_BITS",
    "SCORES",
    "Counter",
    "Scorer",
    "configurations",
    "connect",
    "count_table",
    "extension_scores",
    "family_hash",
    "family_score",
    "graph_score",
    "hash_of",
    "merge_duplicates",
    "new_reach",
    "reaches",
    "topological_order",
]
