"""Scores of families and graphs, for use inside kernels."""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers, Words
from edakit.compiled import STEP, inner, mix
from edakit.dag.by_bits import Groups, Tallies, extend_by_bits, fit_by_bits
from edakit.dag.by_rows import Keys, fit_by_rows
from edakit.dag.data import Data
from edakit.dag.terms import Rule, configurations, prior_of_cell

MOST_CELLS_BY_BITS = 100
NEGLIGIBLE = 1e-9


class Counter(NamedTuple):
    """The data, the score, and one thread's scratch space."""

    data: Data
    rule: Rule
    groups: Groups
    tallies: Tallies
    keys: Keys
    memo: Floats


@inner
def family_score(counter: Counter, child: int, parents: Integers) -> float:
    data, size = counter.data, counter.data.sizes[child]
    spanned = configurations(data.sizes, parents)
    prior = prior_of_cell(counter.rule, spanned * size)
    if spanned * size <= MOST_CELLS_BY_BITS:
        fit = fit_by_bits(data, counter.groups, counter.memo, child, parents, prior)
    else:
        fit = fit_by_rows(data, counter.keys, counter.memo, child, parents, prior)
    return float(fit - counter.rule.parameter_cost * spanned * (size - 1))


@inner
def extension_scores(counter: Counter, child: int, parents: Integers, scores: Floats) -> int:
    """Fill `scores` with the score of the family plus each variable, -inf for its own members.

    Returns the work done, in rough nanoseconds, counted and so repeatable.
    """
    work = extend_by_bits(
        counter.data,
        counter.rule,
        counter.groups,
        counter.tallies,
        counter.memo,
        child,
        parents,
        scores,
    )
    scores[child] = -np.inf
    for parent in parents:
        scores[parent] = -np.inf
    return work


@inner
def hash_of(variable: int) -> np.uint64:
    """A set of variables hashes to the sum of these."""
    return mix(np.uint64(variable + 1) * STEP)


@inner
def family_hash(child: int, parents: Integers) -> np.uint64:
    key = mix(hash_of(child))
    for parent in parents:
        key += hash_of(parent)
    return key


@inner
def _sort(items: Integers) -> None:
    for end in range(1, len(items)):
        while end > 0 and items[end - 1] > items[end]:
            items[end - 1], items[end] = items[end], items[end - 1]
            end -= 1


@inner
def graph_score(counter: Counter, cache: Words, starts: Integers, parents: Integers) -> float:
    """The score of the graph in which `parents[starts[v]:starts[v + 1]]` point to v.

    Threads share the cache without a lock: an entry holds the score, and the key XOR the score,
    so one that is half written matches no key.
    """
    sizes, penalty, choices = counter.data.sizes, 0.0, 0
    for child in range(len(sizes)):
        spanned = configurations(sizes, parents[starts[child] : starts[child + 1]])
        penalty += counter.rule.parameter_cost * spanned * (sizes[child] - 1)
        choices += sizes[child]
    worst_fit = counter.data.total * len(sizes) * math.log(choices / len(sizes))
    if worst_fit < NEGLIGIBLE * penalty:
        return -penalty  # no count could change its first nine digits
    total = 0.0
    for child in range(len(sizes)):
        family = parents[starts[child] : starts[child + 1]]
        key = family_hash(child, family)
        slot = key & np.uint64(len(cache) - 1)
        stored = cache[slot, 0]
        if cache[slot, 1] ^ stored != key:
            _sort(family)  # rounding must not depend on which order reached the cache first
            stored = np.float64(family_score(counter, child, family)).view(np.uint64)
            cache[slot, 0], cache[slot, 1] = stored, stored ^ key
        total += np.uint64(stored).view(np.float64)
    return total
