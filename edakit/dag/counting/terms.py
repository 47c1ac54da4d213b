"""The terms of a score on categories.

A family's score is a sum of terms over its observed cells (parent configuration and child state),
less a sum over its observed parent configurations, less a penalty. The term of n observations is
n ln n, less the cost of a seen cell, with no prior; and ln Gamma(n + prior) - ln Gamma(prior) with
one. Rows are counted in whole numbers, and n is that count times a scale.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import STEP, inner
from edakit.dag.scores.base import Rule

MAX_CONFIGURATIONS = 1e280
"""More parent configurations than this count as this many, so that every score is finite."""

MEMO_BITS = 13  # ln Gamma is slow, so 2^13 recent terms are kept, which fit the processor's cache
TABULATED = 2**16  # terms with no prior; larger counts are too few to matter


class Terms(NamedTuple):
    """What turns a whole count into its term. Each thread has its own."""

    scale: float  # the observations that a count of 1 stands for
    seen_cost: float
    tabulated: Floats  # by count, with no prior
    memo: Floats  # rows of: count, prior, term


def new_terms(rule: Rule, total: int, scale: float) -> Terms:
    tabulated = np.zeros(min(total + 1, TABULATED))
    tabulated[1:] = _likelihood_term(np.arange(1, len(tabulated)) * scale, rule.seen_cost)
    return Terms(scale, rule.seen_cost, tabulated, np.zeros((2**MEMO_BITS, 3)))


@inner
def _likelihood_term(observations: Any, seen_cost: float) -> Any:
    """A cell that holds part of an observation is seen in part."""
    return observations * np.log(observations) - seen_cost * np.minimum(observations, 1.0)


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
def term(terms: Terms, count: int, prior: float) -> float:
    if prior == 0 or count == 0:
        if count < len(terms.tabulated):
            return terms.tabulated[np.uint64(count)]  # type: ignore[no-any-return]
        return _likelihood_term(count * terms.scale, terms.seen_cost)  # type: ignore[no-any-return]
    memo, key = terms.memo, np.float64(prior).view(np.uint64) + np.uint64(count)
    slot = key * STEP >> np.uint64(64 - MEMO_BITS)
    if memo[slot, 0] != count or memo[slot, 1] != prior:
        memo[slot, 0], memo[slot, 1] = count, prior
        memo[slot, 2] = math.lgamma(count * terms.scale + prior) - math.lgamma(prior)
    return memo[slot, 2]  # type: ignore[no-any-return]
