"""The target as a softmax child of the features that help to predict it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from edakit.arrays import Floats
from edakit.parallel import one_blas_thread
from problems.bayesnet.data.associations import Codes
from problems.bayesnet.data.bins import parse_interval
from problems.bayesnet.data.table import MISSING, Table
from problems.bayesnet.network.distributions import Softmax, Sum, Term
from problems.bayesnet.network.distributions.softmax import log_softmax
from problems.bayesnet.network.probabilities import cells_of
from problems.bayesnet.network.regression.profile import Profile
from problems.bayesnet.network.regression.softmax import fit_softmax
from problems.sheets import parse_numbers

NEGLIGIBLE = 0.005  # of the gain of all features; the weakest are dropped until they make up this
MAX_SHARPENING = 2.0  # held-out rows set no limit if none of them is misclassified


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

    def sharpened(self, factor: float) -> "Family":
        terms = [Term(term.axes, factor * term.table) for term in self.softmax.log_odds.terms]
        return self._replace(softmax=Softmax(Sum(terms)))

    def log_odds(self, table: Table) -> Floats:
        return self.softmax.log_odds.at(cells_of(table, self.parents))

    def gains(self, table: Table) -> Floats:
        """For each parent, the log-likelihood that is lost if its terms are held at their mean."""
        given, weights = cells_of(table, self.parents), table.row_weights
        log_odds, classes = self.log_odds(table), table.codes[:, -1]
        terms = defaultdict(list)
        for term in self.softmax.log_odds.terms:
            for axis in term.axes:
                terms[axis.parent].append(term)
        gains, best = np.zeros(len(self.parents)), class_logs(log_odds, classes)
        for place, own in terms.items():
            effects = Sum(own).at(given)
            without = log_odds - effects + np.average(effects, axis=0, weights=weights)
            gains[place] = weights @ (best - class_logs(without, classes))
        return gains


def class_logs(log_odds: Floats, classes: Codes) -> Floats:
    """For each row, the log-probability of its class."""
    return log_softmax(log_odds)[np.arange(len(classes)), classes]


def sharpening(log_odds: Floats, classes: Codes, weights: Floats) -> float:
    """The factor on the log odds that best predicts held-out rows: temperature scaling (Guo et al.
    2017). The evidence shrinks them too far where the classes hardly overlap."""

    def loss(factor: float) -> float:
        return -float(weights @ class_logs(factor * log_odds, classes))

    return float(scipy.optimize.minimize_scalar(loss, bounds=(1, MAX_SHARPENING)).x)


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
