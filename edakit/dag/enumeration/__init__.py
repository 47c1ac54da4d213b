"""Scoring every parent set of every variable, as an exact search needs.

The scores form an array of variables x 2^(variables - 1). Bit i of a column's number stands for
the ith variable other than the child. No set is skipped on the strength of a bound, so the array
is right for any score.
"""

from edakit.arrays import Flags
from edakit.dag.counting.scorer import Scorer
from edakit.dag.enumeration.by_families import ByFamilies
from edakit.dag.enumeration.by_subsets import BySubsets
from edakit.dag.scorer import FamilyScorer

Enumeration = ByFamilies | BySubsets

SLIGHT_WORK = 20_000_000  # not worth compiling another kernel for


def plan_enumeration(scorer: FamilyScorer, wanted: Flags, max_work: float) -> Enumeration:
    """The cheaper way to score the wanted families. No score is computed yet.

    Args:
        scorer: The table and the score.
        wanted: Which entries of the array are needed. The others will be -inf.
        max_work: What the caller would spend. Estimating the work takes a small share of it.
    """
    plain = ByFamilies(scorer, wanted)
    if type(scorer) is not Scorer or plain.work < SLIGHT_WORK:
        return plain
    if not scorer.data.own_counts.all():  # subsets are shared only by families of the same rows
        return plain
    if BySubsets.planning_work(scorer) > max_work / 4:
        return plain
    shared = BySubsets(scorer, wanted)
    return shared if shared.work < plain.work else plain
