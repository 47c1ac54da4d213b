"""The scorer that suits a table's columns."""

from edakit.dag import FamilyScorer, Score, Scorer, merge_duplicates
from problems.bayesnet.data.table import Table


def scorer_for(table: Table, score: Score) -> FamilyScorer:
    if len(table.measured) or not table.is_complete or table.weights is not None:
        raise ValueError("only a complete table of categories with no weights can be scored")
    codes, counts = merge_duplicates(table.codes, table.counts)
    return Scorer(codes, table.sizes, score, counts)
