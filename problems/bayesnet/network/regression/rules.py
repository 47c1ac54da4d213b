"""Adding the rules by which a question is skipped to the distribution of its answers."""

from collections.abc import Sequence
from typing import TypeVar

import attrs
import numpy as np

from edakit.arrays import Flags, Floats
from problems.bayesnet.network.distributions import ProbabilityTable, Softmax, Sum, Term
from problems.bayesnet.network.distributions.table import states_of

SHARP_LOG_ODDS = 40.0  # the other side's chance is then lost in the rounding of 1

Kind = TypeVar("Kind", ProbabilityTable, Softmax)


def covered(rules: Sequence[Term], given: Floats) -> Flags:
    """The rows that are skipped. A rule is a term that is 1 where it skips, and otherwise 0."""
    return Sum([Term((), [0]), *rules]).at(given)[:, 0] > 0.5


def with_rules(distribution: Kind, rules: Sequence[Term], option: int, is_new: bool) -> Kind:
    """An option is certain where a rule holds. A new one is inserted, and impossible elsewhere."""
    if isinstance(distribution, ProbabilityTable):
        table = np.insert(distribution.table, [option] * is_new, 0, axis=1)
        given = states_of(np.arange(len(table)), distribution.parent_sizes)
        table[covered(rules, given)] = np.arange(table.shape[1]) == option
        return attrs.evolve(distribution, table=table)
    terms = list(distribution.log_odds.terms)
    sharp = SHARP_LOG_ODDS * (np.arange(distribution.log_odds.outputs + is_new) == option)
    if is_new:  # each term's mean output, so that the other options cannot outgrow it
        terms = [
            Term(term.axes, np.insert(term.table, option, term.table.mean(axis=-1), axis=-1))
            for term in terms
        ]
        terms.append(Term((), -sharp))
    return Softmax(Sum([*terms, *(Term(rule.axes, 2 * rule.table * sharp) for rule in rules)]))
