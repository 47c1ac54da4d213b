"""Growing all the decision trees at once, by the best split that closes no cycle."""

import heapq
import math

import numpy as np

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.compiled import kernel, popcount
from edakit.dag import connect, new_reach, reaches
from edakit.dag.greedy import MIN_GAIN
from edakit.models.categorical.pairs import as_bits
from edakit.models.deadline import check_time

LEAF = -1


def count_tests(sizes: Integers) -> Integers:
    """A test asks whether a variable has one label. On a bit, one test does for both labels."""
    return np.where(sizes > 2, sizes, sizes - 1)


class Growth:
    """Node v is the root of variable v's tree. Sets of selected solutions are held as bits."""

    def __init__(
        self, selected: Solutions, sizes: Integers, penalty: float, rng: np.random.Generator
    ) -> None:
        rows, variables = selected.shape
        self.sizes, self.cost = sizes, penalty * math.log(rows) + MIN_GAIN
        self.firsts = np.cumsum(sizes) - sizes  # where each variable's labels start in `having`
        owners = np.repeat(np.arange(variables), sizes)
        labels = np.arange(len(owners)) - self.firsts[owners]
        self.having = as_bits(selected.T[owners] == labels[:, None].astype(selected.dtype))

        totals = np.bitwise_count(self.having).sum(axis=1)
        divides = (labels >= (sizes - count_tests(sizes))[owners]) & (totals > 0) & (totals < rows)
        tests = rng.permutation(np.flatnonzero(divides))  # so that their order decides no tie
        self.tested_variables, self.tested_labels = owners[tests], labels[tests]
        self.passing = np.ascontiguousarray(self.having[tests].T)  # words x tests
        self.log_factorials = np.cumsum(np.log(np.maximum(np.arange(rows + sizes.max()), 1)))
        self.reach = new_reach(variables)
        self.scratch = np.empty((2, len(tests)), np.int64), np.empty(len(tests))

        self.nodes: list[list[int]] = []
        """Each one's variable, the variable and label that it tests, and its first branch."""
        self.counts: list[Integers] = []
        self.queue: list[tuple[float, int, int, Words]] = []
        self.width = int(sizes.max())
        everyone = as_bits(np.ones((1, rows), np.bool_))[0]
        for variable in range(variables):
            self._add_leaf(variable, everyone)

    def grow(self) -> None:
        """The solutions that fail a split's test take its first branch."""
        while self.queue:
            _, leaf, test, rows = heapq.heappop(self.queue)
            variable, parent = self.nodes[leaf][0], int(self.tested_variables[test])
            if not _add_arc(self.reach, parent, variable):
                self._queue_best_split(leaf, rows)
                continue
            self.nodes[leaf][1:] = parent, int(self.tested_labels[test]), len(self.nodes)
            passing = rows & self.passing[:, test]
            self._add_leaf(variable, rows ^ passing)
            self._add_leaf(variable, passing)

    def _add_leaf(self, variable: int, rows: Words) -> None:
        self.nodes.append([variable, LEAF, 0, 0])
        self.counts.append(np.zeros(self.width, np.int64))
        self._queue_best_split(len(self.nodes) - 1, rows)

    def _queue_best_split(self, leaf: int, rows: Words) -> None:
        check_time()
        variable = self.nodes[leaf][0]
        having = self.having[self.firsts[variable] :][: self.sizes[variable]]
        test, gain = _best_split(
            variable,
            rows,
            having,
            self.passing,
            self.tested_variables,
            self.reach,
            self.log_factorials,
            self.counts[leaf],
            *self.scratch,
        )
        if gain > self.cost:
            heapq.heappush(self.queue, (-gain, leaf, test, rows))


@kernel
def _add_arc(reach: Words, parent: int, child: int) -> bool:
    """Record the arc, unless it would close a cycle."""
    if reaches(reach, child, parent):
        return False
    connect(reach, parent, child)
    return True


@kernel
def _best_split(
    variable: int,
    rows: Words,
    having: Words,
    passing: Words,
    tested_variables: Integers,
    reach: Words,
    log_factorials: Floats,
    counts: Integers,
    passes: Integers,
    gains: Floats,
) -> tuple[int, float]:
    """The test that adds most to a leaf's K2 score, and how much. It fills in `counts` too.

    The score of a leaf with N solutions and r labels is log((r - 1)! prod(N_k!) / (N + r - 1)!).
    """
    total, free = 0, len(having) - 1
    of_label, of_all = passes[0], passes[1]
    for label in range(len(having)):
        counts[label] = 0
        for word in range(len(rows)):
            counts[label] += popcount(rows[word] & having[label, word])
        total += counts[label]
    for test in range(len(gains)):
        of_all[test], gains[test] = 0, log_factorials[total + free] + log_factorials[free]
    for label in range(len(having)):
        count = counts[label]
        if count == total:
            return 0, 0.0
        if count == 0:
            continue
        for test in range(len(gains)):
            of_label[test] = 0
        for word in range(len(rows)):
            own = rows[word] & having[label, word]
            if own:
                for test in range(len(gains)):
                    of_label[test] += popcount(own & passing[word, test])
        for test in range(len(gains)):
            of_all[test] += of_label[test]
            gains[test] += log_factorials[of_label[test]] + log_factorials[count - of_label[test]]
            gains[test] -= log_factorials[count]
    best, highest = 0, 0.0
    for test in range(len(gains)):
        gain = gains[test] - log_factorials[of_all[test] + free]
        gain -= log_factorials[total - of_all[test] + free]
        if gain > highest + MIN_GAIN and not reaches(reach, variable, tested_variables[test]):
            best, highest = test, gain
    return best, highest
