"""Decomposable scores of discrete Bayesian networks."""

import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edakit.arrays import Floats, Integers, Words
from edakit.compiled import kernel
from edakit.dag.by_bits import new_groups, new_tallies
from edakit.dag.by_rows import new_keys
from edakit.dag.data import lay_out
from edakit.dag.families import Counter, extension_scores, family_score
from edakit.dag.terms import MEMO_BITS, rule_for

MOST_STATES = 2**16
MOST_CACHED = 2**21


class Scorer:
    """Scores families and graphs on one table, in nats; higher is better. Threads may share it.

    `codes` is rows x variables, and variable v has the states 0 to `sizes[v] - 1`. `counts`
    says how often each row occurs.

    >>> scorer = Scorer([[0, 0], [0, 0], [1, 1], [1, 1]], sizes=[2, 2], score="aic")
    >>> scorer.family(1, [0])
    -2.0
    """

    def __init__(
        self,
        codes: ArrayLike,
        sizes: ArrayLike,
        score: str = "bic",
        counts: ArrayLike | None = None,
        equivalent_sample_size: float = 1.0,
    ) -> None:
        codes, sizes = np.asarray(codes), np.array(sizes, np.int64)
        if codes.ndim != 2 or codes.size == 0 or sizes.shape != codes.shape[1:]:
            raise ValueError("codes must have at least one row, and a column for each size")
        if sizes.max() > MOST_STATES:
            raise ValueError(f"a variable may have at most {MOST_STATES:,} states")
        if codes.dtype.kind not in "biu" or codes.min() < 0 or (codes.max(axis=0) >= sizes).any():
            raise ValueError("each code must be a whole number from 0 to its variable's size - 1")
        if not 0 < equivalent_sample_size < math.inf:
            raise ValueError(
                f"equivalent_sample_size must be above 0, not {equivalent_sample_size}"
            )
        weights = None
        if counts is not None:
            given = np.asarray(counts)
            weights = given.astype(np.int64)
            if given.shape != (len(codes),) or (weights != np.abs(given)).any() or not given.any():
                raise ValueError("counts must be a whole number a row, none negative, not all zero")
            codes, weights = codes[weights > 0], weights[weights > 0]
        self.data = lay_out(codes, sizes, weights)
        self.rule = rule_for(score, self.data.total, equivalent_sample_size)
        self._scratch = threading.local()

    def __len__(self) -> int:
        return len(self.data.sizes)

    def __getstate__(self) -> dict[str, Any]:
        return {"data": self.data, "rule": self.rule}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _scratch=threading.local())

    @property
    def counter(self) -> Counter:
        """The first argument of the kernel-level functions. Each thread must take its own."""
        if not hasattr(self._scratch, "counter"):
            data, memo = self.data, np.zeros((2**MEMO_BITS, 3))
            self._scratch.counter = Counter(
                data, self.rule, new_groups(data), new_tallies(data), new_keys(data), memo
            )
        counter: Counter = self._scratch.counter
        return counter

    @cached_property
    def cache(self) -> Words:
        """Where `graph_score` remembers families. A newer one takes an older one's place."""
        return np.zeros((min(MOST_CACHED, 1 << (100 * len(self) ** 2).bit_length()), 2), np.uint64)

    def family(self, child: int, parents: Sequence[int]) -> float:
        """The score of one variable given its parents."""
        return _family(self.counter, int(child), self._checked(child, parents))

    def graph(self, parents: Sequence[Sequence[int]]) -> float:
        """The score of the graph in which variable v has the parents `parents[v]`."""
        if len(parents) != len(self):
            raise ValueError(f"the graph has {len(parents)} variables and the data {len(self)}")
        return sum(self.family(child, family) for child, family in enumerate(parents))

    def extensions(self, child: int, parents: Sequence[int]) -> Floats:
        """The family's score with each variable as one more parent; -inf for its own members."""
        scores = np.empty(len(self))
        _extensions(self.counter, int(child), self._checked(child, parents), scores)
        return scores

    def _checked(self, child: int, parents: Sequence[int]) -> Integers:
        family = {child, *parents}
        if len(family) <= len(parents) or min(family) < 0 or max(family) >= len(self):
            raise ValueError(
                f"a family is distinct variables from 0 to {len(self) - 1}, "
                f"not {child} with the parents {list(parents)}"
            )
        return np.array(sorted(parents), np.int64)


@kernel
def _family(counter: Counter, child: int, parents: Integers) -> float:
    return family_score(counter, child, parents)


@kernel
def _extensions(counter: Counter, child: int, parents: Integers, scores: Floats) -> None:
    extension_scores(counter, child, parents, scores)
