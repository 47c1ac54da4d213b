"""Adding the rules by which a question is skipped to the distribution of its answers."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Flags, Floats
from problems.bayesnet.data.skips import NOT_APPLICABLE, Skip
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.distributions import Axis, ProbabilityTable, Softmax, Sum, Term
from problems.bayesnet.network.distributions.table import states_of

SHARP_LOG_ODDS = 40.0  # the other side's chance is then lost in the rounding of 1


def rule_term(skip: Skip, place: int, table: Table) -> Term:
    """1 where the rule skips, and otherwise 0. The filter is the parent at `place`."""
    size, can_skip = table.sizes[skip.filter], bool(table.can_skip[skip.filter])
    if size:
        axis, cells = Axis(place), list(np.arange(size - can_skip))
    else:  # a step between two neighbouring floats, and level beyond them
        cut, side = (skip.below, -1) if math.isfinite(skip.below) else (skip.above, 1)
        reach = abs(cut) or 1
        cells = sorted([cut - reach, cut, cut + side * math.ulp(reach), cut + reach])
        axis = Axis(place, cells, can_skip)
    return Term([axis], skip.covers(np.array(cells + [NOT_APPLICABLE] * can_skip))[:, None])


def covered(rules: Sequence[Term], given: Floats) -> Flags:
    """The rows that are skipped."""
    return Sum([Term((), [0]), *rules]).at(given)[:, 0] > 0.5


def with_rules(
    distribution: ProbabilityTable | Softmax,
    rules: Sequence[Term],
    option: int,
    is_new: bool,
    given: Floats,
) -> Any:
    """An option is certain where a rule holds. A new one is inserted, and ruled out elsewhere.

    Nothing is quite impossible, since a few people are always asked by mistake. `given`
    holds the parents in all rows, skipped or not.
    """
    if isinstance(distribution, ProbabilityTable):
        table, slight = distribution.table, math.exp(-SHARP_LOG_ODDS)
        table = np.insert(table, [option] * is_new, slight, axis=1)
        rows = covered(rules, states_of(np.arange(len(table)), distribution.parent_sizes))
        table[rows] *= slight
        table[rows, option] = 1
        return attrs.evolve(distribution, table=table)
    terms = list(distribution.log_odds.terms)
    is_option = np.arange(distribution.log_odds.outputs + is_new) == option
    if is_new:  # each term's mean output, which the likeliest other option is never below
        terms = [
            Term(term.axes, np.insert(term.table, option, term.table.mean(axis=-1), axis=-1))
            for term in terms
        ]
        terms.append(Term((), -SHARP_LOG_ODDS * is_option))
    # The terms were not fitted to the skipped rows, and may favour an answer there by any odds.
    log_odds = Sum(terms).at(given[covered(rules, given)])
    lead = (log_odds - log_odds[:, is_option]).max(initial=SHARP_LOG_ODDS)
    sharp = is_option * (lead + SHARP_LOG_ODDS)
    return Softmax(Sum([*terms, *(Term(rule.axes, rule.table * sharp) for rule in rules)]))
