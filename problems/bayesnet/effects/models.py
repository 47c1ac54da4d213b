"""Models of the treatment and of the outcome, and the features that weights must balance."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from edakit.arrays import Flags, Floats
from edakit.dag import Basis, standardise
from problems.bayesnet.data.table import Table
from problems.bayesnet.effects.study import OUTCOME, TREATMENT, all_cells
from problems.bayesnet.network.distributions import Softmax, Sum
from problems.bayesnet.network.regression.design import Block, Design, Part
from problems.bayesnet.network.regression.profile import Profile
from problems.bayesnet.network.regression.selection import ROUNDS, Regression, Slopes
from problems.bayesnet.network.regression.softmax import fit_softmax

# What the outcome's model may have missed, as variances in units of its noise. Larger ones widen
# the intervals, and smaller ones let an effect that varies unnoticed bias the estimate.
# `experiments/effects.py --parts tuning` has the tables on which they were chosen.
MISSED_MODIFIERS = 0.1  # lines by which the effect varies, all together and at least
MISSED_CURVE = 0.1  # in each arm, along the propensity score
SCORE_CURVES = 8
MAX_FEATURES = 5000


class Features(NamedTuple):
    values: Floats
    """Rows x features."""
    variances: Floats
    """Of the prior of each one's coefficient, in units of the outcome's noise."""
    is_tuned: Flags
    """Those whose variances are raised by one factor, if the residuals call for it."""

    @classmethod
    def of(cls, values: Floats, variances: ArrayLike, is_tuned: bool = False) -> "Features":
        width = values.shape[1]
        return cls(values, np.full(width, variances, np.float64), np.full(width, is_tuned))

    @classmethod
    def joined(cls, parts: Iterable["Features"]) -> "Features":
        return cls(*map(np.hstack, zip(*parts, strict=True)))


class Models:
    """Each has every covariate as a line or a factor, and the curves and products that pay."""

    def __init__(self, study: Table, is_within: bool) -> None:
        cells, self.weights = all_cells(study), study.row_weights
        self.given, self.doses = cells[:, :OUTCOME], cells[:, TREATMENT]
        self.size, sizes = int(study.sizes[TREATMENT]), study.sizes[:OUTCOME].tolist()
        self.place = len(sizes) - 1
        if (width := sum(size or 1 for size in sizes) * (self.size or 2)) > MAX_FEATURES:
            raise ValueError(
                f"the columns would need {width:,} terms, and the limit is {MAX_FEATURES:,}; "
                f"{study.names[int(np.argmax(sizes))]!r} has the most states"
            )
        if is_within and study.subjects is not None:
            self.given = np.column_stack([self.given, study.subjects])
            sizes.append(study.subjects.max() + 1)
        self.profiles = [
            Profile.of(column, self.weights, size)
            for column, size in zip(self.given.T, sizes, strict=True)
        ]
        self.outcome = self._fit(cells[:, OUTCOME], study.sizes[OUTCOME], len(sizes))
        treatment = self._fit(self.doses, self.size, self.place)
        self.propensities = _expected(treatment, self.given)
        """Rows x states: the chance of each; or rows x 1: the expected dose."""

        # A term that predicts either one is balanced (Belloni, Chernozhukov and Hansen 2014).
        design = Design(self.given, self.profiles)
        self.chosen = sorted(
            _blocks(self.outcome, len(study.names) - 1) | _blocks(treatment, self.place)
        )
        lines = [block for block in design.lines if block[0].parent < self.place]
        self.lines = self._features(design, lines)
        steady = [block for block in self.chosen if block[-1].parent != self.place]
        self.steady = Features.joined([self.lines, self._features(design, steady)])
        """The features that the treatment does not change."""
        self.curves = self._score_curves()

    def expected(self, doses: Floats) -> Floats:
        """Rows x the outcome's states, or x 1: its chances or its mean under these treatments."""
        return _expected(self.outcome, self._given(doses))

    def arms(self, doses: Floats) -> Floats:
        """Rows x arms: an indicator of each state; or 1 and the standardised dose."""
        if self.size:
            return np.asarray(doses[:, None] == np.arange(self.size), np.float64)
        return np.column_stack(
            [np.ones(len(doses)), (doses - self.doses.mean()) / self.doses.std()]
        )

    def varying(self, doses: Floats) -> Features:
        """The features that the treatment changes, under these treatments."""
        arms, lines = self.arms(doses).T[:, :, None], self.lines.values
        own = [block for block in self.chosen if block[-1].parent == self.place]
        share = MISSED_MODIFIERS / max(self.place, 1)
        return Features.joined(
            [
                self._features(Design(self._given(doses), self.profiles), own),
                *(Features.of(arm * lines, share, is_tuned=True) for arm in arms[1:]),
                *(
                    Features.of(arm * curves.values, curves.variances)
                    for arm, curves in zip(arms, self.curves, strict=True)
                ),
            ]
        )

    def _given(self, doses: Floats) -> Floats:
        given = self.given.copy(order="F")
        given[:, self.place] = doses
        return given

    def _features(self, design: Design, blocks: Sequence[Block]) -> Features:
        values = [design.hats(block) @ design.table(block) for block in blocks]
        dense = [each.toarray() if scipy.sparse.issparse(each) else each for each in values]
        return Features.of(
            np.hstack([self.given[:, :0], *dense]),
            np.concatenate([[], *map(design.variances, blocks)]),
        )

    def _score_curves(self) -> list[Features]:
        """A spline in the propensity score for each arm, which makes the estimate doubly robust
        (Little and An 2004). Each arm counts alike in placing the knots."""
        scores, weights = self.propensities[:, [0, 0]], self.weights
        if self.size:
            scores = scipy.special.logit(self.propensities.clip(1e-9, 1 - 1e-9))
            codes = self.doses.astype(np.int64)
            weights = weights * (weights.sum() / self.size / np.bincount(codes, weights))[codes]
        found = []
        for score in scores.T:
            basis = Basis.of(score, weights)
            curves = basis.curves[:, :SCORE_CURVES]
            values = basis.at(score, curves) if curves.size else self.given[:, :0]
            found.append(Features.of(values, MISSED_CURVE / np.arange(1, values.shape[1] + 1) ** 2))
        return found

    def _fit(self, values: Floats, size: int, parents: int) -> Sum | Softmax:
        given, profiles = self.given[:, :parents], self.profiles[:parents]
        if size:
            return fit_softmax(values, int(size), given, profiles, self.weights)[0]
        return _least_squares(values, Design(given, profiles), self.weights)


def _least_squares(values: Floats, design: Design, weights: Floats) -> Sum:
    """On the values' own scale. A warp or a model of the spread would change what is averaged."""
    standard, (unit,) = standardise(values[:, None], weights / weights.sum())
    targets, regression = standard.T, Regression(design)
    for block in [(), *design.lines]:
        regression.keep(block, 1.0, design.is_sparse(block))

    def slopes(precisions: Floats, fitted: Floats) -> Slopes:
        first = precisions * (targets - fitted)
        return Slopes(-float(np.vdot(first, targets - fitted)) / 2, first, precisions[None])

    variance = 1.0
    for number in range(2 * ROUNDS):
        likelihood = partial(slopes, weights / variance)
        if not regression.step(likelihood, number > 0, is_quadratic=True) and number > 0:
            break
        squares = weights @ (targets - regression.fitted)[0] ** 2
        variance = (squares + 1e-3) / max(weights.sum() - regression.freedom, 1)
    coefficients = {block: own * unit for block, own in regression.coefficients.items()}
    coefficients[()] = coefficients[()] + np.average(values, weights=weights)
    return design.sum_of(coefficients)


def _expected(model: Sum | Softmax, given: Floats) -> Floats:
    return model.at(given) if isinstance(model, Sum) else model.probabilities(given)


def _blocks(model: Sum | Softmax, parents: int) -> set[Block]:
    """Its curves and products, among the first so many parents."""
    terms = (model if isinstance(model, Sum) else model.log_odds).terms
    blocks = {tuple(Part(axis.parent, len(axis.knots) > 2) for axis in term.axes) for term in terms}
    return {
        block
        for block in blocks
        if block and block[-1].parent < parents and (len(block) > 1 or block[0].is_curved)
    }
