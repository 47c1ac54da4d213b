"""Scores on a table of categories."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Integers
from edakit.dag.counting.by_bits import new_groups, new_state_counts
from edakit.dag.counting.by_rows import ROW_WORK, new_keys
from edakit.dag.counting.data import lay_out
from edakit.dag.counting.families import Counting
from edakit.dag.counting.terms import new_terms
from edakit.dag.scorer import FamilyScorer
from edakit.dag.scores.base import Score
from edakit.dag.scores.standard import as_score

MAX_STATES = 2**16  # codes are kept in 16 bits
MAX_MEAN_STATES_IN_BITS = 256  # past it, bits would take much memory and seldom be the quicker


class Scorer(FamilyScorer):
    """Scores families and graphs on a table of categories, in nats; higher is better.

    `codes` is rows x variables, and variable v has the states 0 to `sizes[v] - 1`. `counts`
    says how often each row occurs, in whole numbers, and a row stands for `scale` times that many
    observations: four completions of one table have a scale of 1/4. `usable` is rows x variables:
    each is scored on its usable rows only, and is a parent in all.

    >>> scorer = Scorer([[0, 0], [0, 0], [1, 1], [1, 1]], sizes=[2, 2], score="aic")
    >>> scorer.family(1, [0])
    -2.0
    """

    def __init__(
        self,
        codes: ArrayLike,
        sizes: ArrayLike,
        score: str | Score = "bic",
        counts: ArrayLike | None = None,
        equivalent_sample_size: float = 1.0,
        scale: float = 1.0,
        usable: ArrayLike | None = None,
    ) -> None:
        codes, sizes, counts = checked_rows(codes, sizes, counts, scale)
        score = as_score(score, equivalent_sample_size=equivalent_sample_size)
        own = None if usable is None else np.asarray(usable, np.bool_)[counts > 0]
        if not counts.all():
            codes, counts = codes[counts > 0], counts[counts > 0]
        has_bits = bool(sizes.mean() <= MAX_MEAN_STATES_IN_BITS)
        self.data, self.scale = lay_out(codes, sizes, counts, has_bits, own), float(scale)
        super().__init__(len(sizes), self.data.total * self.scale)
        self.rule = score.rule(self.rows, len(sizes)).for_kernels()
        if self.rule.seen_cost and (self.rule.shared_prior or self.rule.cell_prior):
            raise ValueError(f"the score {score.name} has a prior, so it cannot have a seen_cost")

    def new_workspace(self) -> Counting:
        data, terms = self.data, new_terms(self.rule, self.data.total, self.scale)
        scratch = new_groups(data), new_state_counts(data), new_keys(data)
        return Counting(data, self.rule, *scratch, terms, np.empty(len(self) + 1, np.int64))

    @property
    def extension_work(self) -> int:
        return self.data.bits.size or ROW_WORK * self.data.codes.size


def checked_rows(
    codes: ArrayLike, sizes: ArrayLike, counts: ArrayLike | None, scale: float
) -> tuple[NDArray[Any], Integers, Integers]:
    """The codes, the sizes and the counts, as arrays."""
    codes, sizes = np.asarray(codes), np.array(sizes, np.int64)
    if codes.ndim != 2 or codes.size == 0 or sizes.shape != codes.shape[1:]:
        raise ValueError("codes must have at least one row, and a column for each size")
    if sizes.max() > MAX_STATES:
        raise ValueError(f"a variable may have at most {MAX_STATES:,} states")
    if codes.dtype.kind not in "biu" or codes.min() < 0 or (codes.max(axis=0) >= sizes).any():
        raise ValueError("each code must be a whole number from 0 to its variable's size - 1")
    if not 0 < scale < math.inf:
        raise ValueError(f"scale must be above 0, not {scale}")
    given = np.ones(len(codes), np.int64) if counts is None else np.asarray(counts)
    whole = given.astype(np.int64)
    if given.shape != (len(codes),) or (whole != np.abs(given)).any() or not given.any():
        raise ValueError("counts must be a whole number a row, none negative, not all zero")
    return codes, sizes, whole
