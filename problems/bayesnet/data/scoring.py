"""The scorer that suits a table's columns."""

from edakit.dag import FamilyScorer, Score, Scorer, merge_duplicates
from problems.bayesnet.data.table import Table


def scorer_for(table: Table, score: Score) -> FamilyScorer:
    codes, counts = merge_duplicates(table.codes, table.counts)
    return Scorer(codes, table.sizes, score, counts)
