"""Two ways to fill the array of scores, and the choice between them.

Call `run` on slices that cover `range(len(plan))`, on any threads, and then `scores`.
"""

from functools import cached_property

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.dag.counting.families import penalty
from edakit.dag.counting.scorer import Scorer
from edakit.dag.enumeration.subset_sums import new_levels, sort_rows, sum_terms
from edakit.dag.scorer import FamilyScorer

SAMPLES = 16  # subsets, from which the work is estimated
# Work, in rough nanoseconds.
ENTRY_WORK, SUBSET_WORK = 2, 60
SLIGHT_WORK = 20_000_000  # not worth compiling another kernel for


class ByFamilies:
    """Scores the families one by one, which any scorer can do."""

    def __init__(self, scorer: FamilyScorer, wanted: Flags) -> None:
        self.scorer, self.wanted = scorer, wanted
        self.count = int(np.count_nonzero(wanted))
        self.work = self.count * scorer.family_work
        self._scores = np.empty(wanted.shape)

    def __len__(self) -> int:
        return self.count

    @cached_property
    def _places(self) -> Integers:
        return np.flatnonzero(self.wanted)

    def run(self, part: slice) -> None:
        children, masks = np.divmod(self._places[part], self.wanted.shape[1])
        for child in np.unique(children).tolist():
            own = masks[children == child]
            others = [other for other in range(len(self.scorer)) if other != child]
            self._scores[child, own] = self.scorer.families(child, others, own)

    def scores(self) -> Floats:
        self._scores[~self.wanted] = -np.inf
        return self._scores


class BySubsets:
    """Scores all families of categories from one sum of terms for each subset of the variables.

    A family's fit is the sum over the cells of the child and its parents, less that over the cells
    of the parents. So 2^n sums give all n 2^(n-1) families (Silander and Myllymäki 2006).
    """

    def __init__(self, scorer: Scorer, wanted: Flags) -> None:
        self.scorer, self.wanted = scorer, wanted
        is_needed = np.zeros(2 ** len(scorer), np.bool_)
        for child, own in enumerate(wanted):
            is_needed.reshape(-1, 2, 2**child)[:] |= own.reshape(-1, 1, 2**child)
        self.subsets, self.rows = np.flatnonzero(is_needed), sort_rows(scorer.data)
        # A parent configuration gathers the prior of as many cells as the child has states.
        self.cell_priors = np.unique(scorer.rule.cell_prior * np.append(1, scorer.data.sizes))
        self.sums = np.zeros((len(self.cell_priors), len(is_needed)))
        self.work = self._estimate_work()

    def __len__(self) -> int:
        return len(self.subsets)

    @staticmethod
    def planning_work(scorer: Scorer) -> int:
        return 2 * SAMPLES * ENTRY_WORK * scorer.data.codes.size

    def _estimate_work(self) -> int:
        """From random paths through the tree of subsets (Knuth 1975). The seed is fixed."""
        levels, entries = new_levels(self.rows), np.zeros(len(self.scorer))
        for subset in np.random.default_rng(0).choice(self.subsets, (SAMPLES, 1)):
            sum_terms(self.scorer.workspace, self.rows, levels, subset, self.cell_priors, self.sums)
            entries += levels.lengths[1:] / SAMPLES
        nodes = np.minimum(2 ** np.arange(len(entries), 0, -1), len(self))
        return int(ENTRY_WORK * entries @ nodes + SUBSET_WORK * len(self))

    def run(self, part: slice) -> None:
        workspace, levels = self.scorer.workspace, new_levels(self.rows)
        sum_terms(workspace, self.rows, levels, self.subsets[part], self.cell_priors, self.sums)

    def scores(self) -> Floats:
        rule, sizes = self.scorer.rule, self.scorer.data.sizes
        scores, cells = np.full(self.wanted.shape, -np.inf), np.ones(1)
        for size in sizes:
            cells = np.append(cells, cells * size)
        members = np.bitwise_count(np.arange(len(cells) // 2))
        for child, size in enumerate(sizes):
            of_parents = self.sums[np.searchsorted(self.cell_priors, rule.cell_prior * size)]
            fits = _half(self.sums[0], child, 1) - _half(of_parents, child, 0)
            fits -= penalty(rule, _half(cells, child, 0), size, members)
            np.copyto(scores[child], fits, where=self.wanted[child])
        return scores


def _half(by_subset: Floats, variable: int, has_it: int) -> Floats:
    """The entries of the subsets that have the variable, or of those that lack it."""
    return by_subset.reshape(-1, 2, 2**variable)[:, has_it].ravel()


Enumeration = ByFamilies | BySubsets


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
