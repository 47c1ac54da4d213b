"""The target as a softmax child of the features, chosen and fitted for how well they predict it."""

from functools import cached_property
from itertools import compress
from typing import NamedTuple

import attrs
import numpy as np
from scipy.sparse import block_diag, csr_array, eye_array, hstack

from edakit.arrays import Flags, Floats, Integers
from edakit.dag import Warp
from problems.bayesnet.classifier.shrinkage import Fit, Regression
from problems.bayesnet.data.bins import parse_interval
from problems.bayesnet.data.table import MISSING, Table
from problems.bayesnet.network.distributions import Predictor, Softmax
from problems.bayesnet.network.distributions.predictor import Design, Term
from problems.bayesnet.network.distributions.profile import profile_of
from problems.bayesnet.network.distributions.regression import SHAPING_COST
from problems.bayesnet.network.probabilities import cells_of
from problems.sheets import parse_numbers

MIN_LEVELS, MAX_LEVELS = 3, 200  # of states whose order is used
NEGLIGIBLE = 0.005  # of the gain of all features; the weakest are dropped until they make up this
_ALONE = csr_array([[1.0]])


class Family(NamedTuple):
    parents: tuple[int, ...]
    softmax: Softmax
    gains: tuple[float, ...]
    """In log-likelihood, of each parent."""

    def logs(self, table: Table) -> Floats:
        """For each row, the log-probability of its class."""
        cells = cells_of(table, [len(table.names) - 1, *self.parents])
        return self.softmax.log_probability(cells[:, 0], cells[:, 1:])


class _Candidate(NamedTuple):
    """One way for a feature to enter."""

    variable: int
    term: Term
    blocks: list[csr_array]
    """The term's coefficients are sums of these columns. Each block has its own prior."""


@attrs.frozen(eq=False, slots=False)
class SoftmaxModel:
    """The regression of a table's last variable on some candidates. The table has no blanks."""

    table: Table
    candidates: list[_Candidate]

    @classmethod
    def of(cls, table: Table) -> "SoftmaxModel":
        """With each feature that varies, in its better shape."""
        features = np.flatnonzero(table.varies[:-1]).tolist()
        model = cls(table, [each for own in features for each in _candidates(table, own)])
        is_better = _better_shapes(model.candidates, model._gains(model._fit))
        return model if is_better.all() else model._only(is_better)

    def family(self, slack: float) -> Family:
        """The features that matter, under priors whose variances are `slack` times the fitted."""
        is_kept = _worth_keeping(self._gains(self._fit))
        model, columns = self._only(is_kept), np.append(True, is_kept)[self._owners]
        start, variances = self._fit.coefficients[columns], self._fit.variances[columns]
        fit = model._regression.refit(start, slack * variances)
        coefficients = model._design.restore(model._regression.basis @ fit.coefficients)
        return Family(
            tuple(each.variable for each in model.candidates),
            Softmax(model._predictor, coefficients),
            tuple(model._gains(fit).tolist()),
        )

    @cached_property
    def _fit(self) -> Fit:
        return self._regression.fit()

    @cached_property
    def _regression(self) -> Regression:
        own_blocks = [[_ALONE], *(each.blocks for each in self.candidates)]
        widths = [block.shape[1] for blocks in own_blocks for block in blocks]
        return Regression(
            self._design.matrix,
            csr_array(block_diag([b[0] if len(b) == 1 else hstack(b) for b in own_blocks])),
            np.repeat(np.arange(len(widths)), widths),
            self.table.codes[:, -1],
            int(self.table.sizes[-1]),
            self.table.row_weights,
        )

    @cached_property
    def _design(self) -> Design:
        given = cells_of(self.table, [each.variable for each in self.candidates])
        return self._predictor.design(given, self.table.row_weights)

    @property
    def _predictor(self) -> Predictor:
        return Predictor(tuple(each.term for each in self.candidates))

    @cached_property
    def _owners(self) -> Integers:
        """For each column of the basis, 1 + its candidate; 0 for the intercept."""
        widths = [1, *(sum(block.shape[1] for block in each.blocks) for each in self.candidates)]
        return np.repeat(np.arange(len(widths)), widths)

    def _only(self, is_kept: Flags) -> "SoftmaxModel":
        return SoftmaxModel(self.table, list(compress(self.candidates, is_kept)))

    def _gains(self, fit: Fit) -> Floats:
        return np.asarray(np.bincount(self._owners, fit.gains)[1:], np.float64)


def _candidates(table: Table, variable: int) -> list[_Candidate]:
    column, weights = cells_of(table, [variable])[:, 0], table.row_weights
    if not (size := int(table.sizes[variable])):
        warps = dict.fromkeys([Warp(), profile_of(column, weights, True).warp])
        return [_Candidate(variable, warp, [_ALONE]) for warp in warps]
    blocks = [csr_array(eye_array(size))]
    if MIN_LEVELS <= (levels := _levels(table, variable)) <= MAX_LEVELS:
        # A trend, and steps by which neighbours differ from it. A blank stands at the mean.
        shares = np.bincount(column.astype(np.int64), weights, size)[:levels] + 1e-9
        trend, steps = np.arange(levels)[:, None], np.tri(levels, levels - 1, -1)
        for block in (trend, steps):
            centred = block - shares @ block / shares.sum()
            scaled = centred / np.sqrt(shares @ (centred**2).sum(axis=1) / shares.sum())
            blocks.append(csr_array(np.pad(scaled, [(0, size - levels), (0, 0)])))
        if parse_interval(table.states[variable][0]):  # bins differ only by degrees
            blocks[0] = blocks[0][:, levels:]
    return [_Candidate(variable, size, [block for block in blocks if block.shape[1]])]


def _levels(table: Table, variable: int) -> int:
    """The number of states that run from lowest to highest. That of a blank comes after them."""
    states = [state for state in table.states[variable] if state != MISSING]
    is_rising = (np.diff(parse_numbers(states, ".").values) > 0).all()
    return len(states) * bool(variable in table.ordered or is_rising or parse_interval(states[0]))


def _better_shapes(candidates: list[_Candidate], gains: Floats) -> Flags:
    """A measurement enters as it is, unless the warped one that follows it is clearly better."""
    is_kept = np.ones(len(candidates), np.bool_)
    for plain in np.flatnonzero(np.diff([each.variable for each in candidates]) == 0):
        is_kept[plain + (gains[plain + 1] < gains[plain] + SHAPING_COST)] = False
    return is_kept


def _worth_keeping(gains: Floats) -> Flags:
    order, is_kept = np.argsort(gains, kind="stable"), np.ones(len(gains), np.bool_)
    is_kept[order[gains[order].cumsum() <= NEGLIGIBLE * gains.sum()]] = False
    return is_kept
