"""The terms of a score on categories.

A family's score is a sum of terms over its observed cells (parent configuration and child state),
less a sum over its observed parent configurations, less a penalty. The term of a count n is
n ln n with no prior, and ln Gamma(n + prior) - ln Gamma(prior) with one.
"""

import math

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import STEP, inner
from edakit.dag.scores import Rule

MAX_CONFIGURATIONS = 1e280
"""More parent configurations than this count as this many, so that every score is finite."""

MEMO_BITS = 13  # ln Gamma is slow, so 2^13 recent terms are kept, which fit the processor's cache


@inner
def configurations(sizes: Integers, parents: Integers) -> float:
    product = 1.0
    for parent in parents:
        product = min(product * sizes[parent], MAX_CONFIGURATIONS)
    return product


@inner
def prior_of_cell(rule: Rule, cells: float) -> float:
    return rule.cell_prior + rule.shared_prior / cells


@inner
def term(count: int, prior: float, n_log_n: Floats, memo: Floats) -> float:
    if prior == 0 or count == 0:
        return n_log_n[np.uint64(count)] if count < len(n_log_n) else count * math.log(count)
    key = np.float64(prior).view(np.uint64) + np.uint64(count)
    slot = key * STEP >> np.uint64(64 - MEMO_BITS)
    if memo[slot, 0] != count or memo[slot, 1] != prior:
        memo[slot, 0], memo[slot, 1] = count, prior
        memo[slot, 2] = math.lgamma(count + prior) - math.lgamma(prior)
    return memo[slot, 2]  # type: ignore[no-any-return]
