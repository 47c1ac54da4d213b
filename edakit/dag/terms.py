"""What the four scores share.

A family's score is a sum of terms over its observed cells (parent configuration and child state),
less a sum over its observed parent configurations, less a penalty. The term of a count n is
n ln n for AIC and BIC, and ln Gamma(n + prior) - ln Gamma(prior) for BDeu and K2.
"""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import STEP, inner

SCORES = ("bic", "aic", "bdeu", "k2")

MOST_CONFIGURATIONS = 1e280
"""More parent configurations than this count as this many, so that every score is finite."""

MEMO_BITS = 13


class Rule(NamedTuple):
    """A score as numbers; those of the other scores are zero."""

    parameter_cost: float  # AIC and BIC
    shared_prior: float  # BDeu: spread over all cells
    cell_prior: float  # K2


def rule_for(score: str, rows: int, equivalent_sample_size: float) -> Rule:
    if score not in SCORES:
        raise ValueError(f"score must be one of {', '.join(SCORES)}, not {score!r}")
    return {
        "aic": Rule(1.0, 0.0, 0.0),
        "bic": Rule(math.log(rows) / 2, 0.0, 0.0),
        "bdeu": Rule(0.0, float(equivalent_sample_size), 0.0),
        "k2": Rule(0.0, 0.0, 1.0),
    }[score]


@inner
def configurations(sizes: Integers, parents: Integers) -> float:
    product = 1.0
    for parent in parents:
        product = min(product * sizes[parent], MOST_CONFIGURATIONS)
    return product


@inner
def prior_of_cell(rule: Rule, cells: float) -> float:
    """Zero for AIC and BIC."""
    return rule.cell_prior + rule.shared_prior / cells


@inner
def term(count: int, prior: float, n_log_n: Floats, memo: Floats) -> float:
    if prior == 0 or count == 0:
        return n_log_n[np.uint64(count)] if count < len(n_log_n) else count * math.log(count)
    slot = (np.float64(prior).view(np.uint64) + np.uint64(count)) * STEP >> np.uint64(
        64 - MEMO_BITS
    )
    if memo[slot, 0] != count or memo[slot, 1] != prior:
        memo[slot, 0], memo[slot, 1] = count, prior
        memo[slot, 2] = math.lgamma(count + prior) - math.lgamma(prior)
    return memo[slot, 2]  # type: ignore[no-any-return]
