"""The target as a softmax child of the features that help to predict it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats
from edakit.parallel import one_blas_thread
from problems.bayesnet.data.bins import parse_interval
from problems.bayesnet.data.table import MISSING, Table
from problems.bayesnet.network.distributions import Softmax, Sum
from problems.bayesnet.network.distributions.softmax import log_softmax
from problems.bayesnet.network.probabilities import cells_of
from problems.bayesnet.network.regression.profile import Profile
from problems.bayesnet.network.regression.softmax import fit_softmax
from problems.sheets import parse_numbers

NEGLIGIBLE = 0.005  # of the gain of all features; the weakest are dropped until they make up this


class Family(NamedTuple):
    """That of the last variable of a table with no blanks."""

    parents: tuple[int, ...]
    softmax: Softmax

    @classmethod
    def of(cls, table: Table) -> "Family":
        whole = cls._fitted(table, np.flatnonzero(table.varies[:-1]).tolist())
        gains = whole.gains(table).clip(0)
        order = np.argsort(gains, kind="stable")
        weakest = order[gains[order].cumsum() <= NEGLIGIBLE * gains.sum()]
        if not len(weakest):
            return whole
        return cls._fitted(table, np.delete(whole.parents, weakest).tolist())

    @classmethod
    def _fitted(cls, table: Table, parents: Sequence[int]) -> "Family":
        profiles = [_profile(table, parent) for parent in parents]
        classes, given = table.codes[:, -1].astype(np.float64), cells_of(table, parents)
        with one_blas_thread():
            softmax, _ = fit_softmax(
                classes, int(table.sizes[-1]), given, profiles, table.row_weights
            )
        return cls(tuple(parents), softmax)

    def logs(self, table: Table) -> Floats:
        """For each row, the log-probability of its class."""
        cells = cells_of(table, [len(table.names) - 1, *self.parents])
        return self.softmax.log_probability(cells[:, 0], cells[:, 1:])

    def gains(self, table: Table) -> Floats:
        """For each parent, the log-likelihood that is lost if its terms are held at their mean."""
        given, weights = cells_of(table, self.parents), table.row_weights
        log_odds, own = self.softmax.log_odds.at(given), (range(len(given)), table.codes[:, -1])
        gains, best = np.zeros(len(self.parents)), log_softmax(log_odds)[own]
        for place in range(len(self.parents)):
            terms = self.softmax.log_odds.terms
            if terms := tuple(t for t in terms if any(axis.parent == place for axis in t.axes)):
                effects = Sum(terms).at(given)
                without = log_odds - effects + np.average(effects, axis=0, weights=weights)
                gains[place] = weights @ (best - log_softmax(without)[own])
        return gains


def _profile(table: Table, variable: int) -> Profile:
    """Bins and numerals keep their order beside a state for blanks, which comes last."""
    states = table.states[variable]
    known = [state for state in states if state != MISSING]
    is_ordered = bool(known) and bool(
        variable in table.ordered
        or parse_interval(known[0])
        or (np.diff(parse_numbers(known, ".").values) > 0).all()
    )
    return Profile.of(
        cells_of(table, [variable])[:, 0],
        table.row_weights,
        len(states),
        is_ordered=is_ordered,
        can_skip=MISSING in states,
    )
