"""ECGA's structure: groups of variables that are independent of each other."""

import math

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions
from edakit.compiled import kernel
from edakit.dag import merge_duplicates
from edakit.dag.greedy import MIN_GAIN
from edakit.models.categorical.pairs import PairStatistics, check_pairs, entropy_terms
from edakit.models.deadline import check_time


@attrs.frozen
class MarginalProduct:
    """ECGA's marginal product model, which has a joint distribution for each group of variables.

    From single variables on, it merges the two groups that most shorten the description of the
    selected solutions, until no merge does. That length is N times the sum of the groups'
    entropies, plus log(N + 1) for each free parameter. In the network, a variable's parents are
    all the earlier variables of its group, which gives the group's joint distribution exactly.
    """

    def check(self, sizes: Integers) -> None:
        check_pairs(self, len(sizes))

    def learn(
        self, selected: Solutions, sizes: Integers, rng: np.random.Generator
    ) -> list[list[int]]:
        order = rng.permutation(len(sizes))  # so that the variables' order decides no tie
        partition = _Partition(selected[:, order], sizes[order])
        while partition.merge_best():
            check_time()
        parents: list[list[int]] = [[] for _ in sizes]
        for members in partition.members:
            group = sorted(order[members].tolist())
            for place, variable in enumerate(group):
                parents[variable] = group[:place]
        return parents


class _Partition:
    """The groups so far, and what each merge would gain, in nats. A merged group is left empty."""

    def __init__(self, selected: Solutions, sizes: Integers) -> None:
        self.rows, self.members = len(selected), [[variable] for variable in range(len(sizes))]
        distinct, self.counts = merge_duplicates(selected, None)
        self.codes = np.array(distinct.T, np.uint32, order="C")  # each group's cell, in each row
        self.cells, self.terms = sizes.copy(), entropy_terms(self.rows)
        pairs = PairStatistics(selected)
        self.entropies, self.gains = pairs.joint_entropy.diagonal().copy(), pairs.mutual_information
        for group, gains in enumerate(self.gains):
            gains[:] = self.rows * gains - self._costs(group)
        np.fill_diagonal(self.gains, -np.inf)
        self.partners = self.gains.argmax(axis=1)

    def _costs(self, group: int) -> Floats:
        """Of the parameters that a merge with each group adds."""
        added = (self.cells[group] - 1) * (self.cells - 1)
        return np.asarray(math.log(self.rows + 1) * added)

    def merge_best(self) -> bool:
        """Merge the two groups that gain most, unless none gain."""
        best = self.gains[np.arange(len(self.gains)), self.partners]
        if best[kept := int(best.argmax())] <= MIN_GAIN:
            return False
        gone = int(self.partners[kept])
        self.members[kept], self.members[gone] = self.members[kept] + self.members[gone], []
        self.codes[kept] = self.codes[kept] * self.cells[gone] + self.codes[gone]
        shared = (best[kept] + self._costs(kept)[gone]) / self.rows
        self.entropies[kept] += self.entropies[gone] - shared
        self.entropies[gone] = 0.0
        self.cells[kept] *= self.cells[gone]
        self.gains[gone] = self.gains[:, gone] = -np.inf
        self.gains[kept] = self.gains[:, kept] = self._gains_with(kept)
        is_stale = np.isin(self.partners, (kept, gone)) & (best > 0) | (self.gains[kept] > best)
        is_stale[kept] = True
        self.partners[is_stale] = self.gains[is_stale].argmax(axis=1)
        return True

    def _gains_with(self, group: int) -> Floats:
        costs, gains = self._costs(group), np.full(len(self.cells), -np.inf)
        # Two groups share no more than the entropy of either, so most need no counting.
        may_gain = self.rows * np.minimum(self.entropies, self.entropies[group]) > costs
        may_gain[group] = False
        others = np.flatnonzero(may_gain)
        table = np.zeros((self.cells[others].max(initial=0), self.cells[group]), np.int64)
        joint = np.empty(len(others))
        _joint_entropies(self.codes, self.counts, group, others, self.terms, table, joint)
        shared = self.entropies[group] + self.entropies[others] - joint
        gains[others] = self.rows * shared - costs[others]
        return gains


@kernel
def _joint_entropies(
    codes: Solutions,
    counts: Integers,
    group: int,
    others: Integers,
    terms: Floats,
    table: Integers,
    entropies: Floats,
) -> None:
    """`table` is all zeros before and after."""
    own = codes[group]
    for place in range(len(others)):
        other, entropy, highest = codes[others[place]], 0.0, 0
        for row in range(len(own)):
            table[other[row], own[row]] += counts[row]
            highest = max(highest, other[row])
        for first in range(highest + 1):
            for second in range(table.shape[1]):
                entropy += terms[table[first, second]]
                table[first, second] = 0
        entropies[place] = entropy
