"""The scorer's generic functions, for a table of categories."""

import math
from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.compiled import implements, inner
from edakit.dag import scorer
from edakit.dag.counting.by_bits import (
    Groups,
    StateCounts,
    expected_work,
    extend_by_bits,
    fit_by_bits,
)
from edakit.dag.counting.by_rows import ROW_WORK, Keys, fit_by_rows
from edakit.dag.counting.data import Data
from edakit.dag.counting.terms import Terms, configurations, prior_of_cell
from edakit.dag.scores.base import Rule

MAX_CELLS_BY_BITS = 100  # bits take a pass for each cell, and rows one pass for all
MIN_GAIN_BY_ROWS = 10_000  # in rough nanoseconds; on a short table, calls cost more than rows
NEGLIGIBLE = 1e-9  # a share of a score that changes none of its first nine digits


class Counting(NamedTuple):
    """The data, the score, and one thread's scratch space."""

    data: Data
    rule: Rule
    groups: Groups
    by_state: StateCounts
    keys: Keys
    terms: Terms
    extended: Integers  # a family's parents, and one more


@inner
def penalty(rule: Rule, spanned: Any, size: int, parents: Any) -> Any:
    """Of a child with `size` states, whose `parents` span so many configurations."""
    return rule.parameter_cost * spanned * (size - 1) + rule.edge_cost * parents


@implements(scorer.family_score, Counting)
def family_score(workspace: Counting, child: int, parents: Integers) -> float:
    data, rule, size = workspace.data, workspace.rule, workspace.data.sizes[child]
    spanned = configurations(data.sizes, parents)
    prior = prior_of_cell(rule, spanned * size)
    if spanned * size <= MAX_CELLS_BY_BITS and data.bits.shape[1]:
        fit = fit_by_bits(data, workspace.groups, workspace.terms, child, parents, prior)
    else:
        fit = fit_by_rows(data, workspace.keys, workspace.terms, child, parents, prior)
    return float(fit - penalty(rule, spanned, size, len(parents)))


@implements(scorer.extension_scores, Counting)
def extension_scores(workspace: Counting, child: int, parents: Integers, scores: Floats) -> int:
    """Bits take a pass over all states for each cell, so many states are counted by rows."""
    data, rule, terms = workspace.data, workspace.rule, workspace.terms
    work = ROW_WORK * len(scores) * len(data.counts)
    if data.bits.shape[1] and expected_work(data, rule, child, parents) < work + MIN_GAIN_BY_ROWS:
        groups, by_state = workspace.groups, workspace.by_state
        work = extend_by_bits(data, rule, groups, by_state, terms, child, parents, scores)
    else:
        extended, size = workspace.extended[: len(parents) + 1], data.sizes[child]
        for place in range(len(parents)):
            extended[place] = parents[place]
        for variable in range(len(scores)):
            extended[len(parents)] = variable
            spanned = configurations(data.sizes, extended)
            prior = prior_of_cell(rule, spanned * size)
            fit = fit_by_rows(data, workspace.keys, terms, child, extended, prior)
            scores[variable] = fit - penalty(rule, spanned, size, len(extended))
    scores[child] = -np.inf
    for parent in parents:
        scores[parent] = -np.inf
    return work


@implements(scorer.family_work, Counting)
def family_work(workspace: Counting) -> int:
    return 500 + 2 * len(workspace.data.counts)  # the call, and a pass over the distinct rows


@implements(scorer.extension_bound, Counting)
def extension_bound(workspace: Counting, child: int, parents: Integers) -> float:
    """A fit to categories is never above 0, and another parent multiplies the configurations."""
    sizes, rule = workspace.data.sizes, workspace.rule
    spanned = workspace.data.fewest_states * configurations(sizes, parents)
    return float(-penalty(rule, spanned, sizes[child], len(parents) + 1))


@implements(scorer.hopeless_score, Counting)
def hopeless_score(workspace: Counting, starts: Integers, parents: Integers) -> float:
    sizes, rule = workspace.data.sizes, workspace.rule
    total, states = 0.0, 0
    for child in range(len(sizes)):
        family = parents[starts[child] : starts[child + 1]]
        total += penalty(rule, configurations(sizes, family), sizes[child], len(family))
        states += sizes[child]
    rows = workspace.data.total * workspace.terms.scale
    worst_fit = rows * len(sizes) * (math.log(states / len(sizes)) + rule.seen_cost)
    return -total if worst_fit < NEGLIGIBLE * total else math.nan
