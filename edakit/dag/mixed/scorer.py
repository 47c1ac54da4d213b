"""Scores on a table of categories and measurements."""

import copy
import math
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from edakit.arrays import Floats
from edakit.dag.counting.scorer import checked_rows
from edakit.dag.mixed import families  # noqa: F401  (it implements the scorer's functions)
from edakit.dag.mixed.design import NONE, lay_out
from edakit.dag.mixed.lines import dictionary_of_lines
from edakit.dag.mixed.rows.counts import counts_of
from edakit.dag.mixed.screening.blankets import Blankets
from edakit.dag.mixed.screening.curves import screen
from edakit.dag.mixed.screening.spreads import plain_noise, spread_causes, with_rows
from edakit.dag.mixed.terms import Dictionary
from edakit.dag.mixed.variables import WARPED
from edakit.dag.mixed.workspace import Mixed, new_mixed
from edakit.dag.scorer import FamilyScorer
from edakit.dag.scores.base import Score, rule_for_measurements
from edakit.dag.scores.standard import as_score

USUAL_PARENTS = 4


class MixedScorer(FamilyScorer):
    """Scores families and graphs on a mixed table, in nats; higher is better.

    `codes`, `sizes`, `counts`, `scale` and `usable` are as for `Scorer`, but a measurement has the
    size 0 and the code 0, and a count may be a fraction. `values` is rows x measurements. The
    states of the `ordered` variables run from lowest to highest. `applies` is rows x variables: a
    variable is scored on the rows to which it applies. Under a flexible score, that it does not
    apply may have an effect of its own.

    >>> codes, values = [[0, 0], [0, 0], [1, 0], [1, 0]], [[0.0], [0.2], [5.0], [5.1]]
    >>> scorer = MixedScorer(codes, sizes=[2, 0], values=values, score="aic")
    >>> scorer.family(0, [1]) > scorer.family(0, [])
    True
    """

    def __init__(
        self,
        codes: ArrayLike,
        sizes: ArrayLike,
        values: ArrayLike,
        score: str | Score = "bic",
        counts: ArrayLike | None = None,
        *,
        scale: float = 1.0,
        ordered: Iterable[int] = (),
        applies: ArrayLike | None = None,
        usable: ArrayLike | None = None,
    ) -> None:
        sizes, values = np.asarray(sizes), np.asarray(values, np.float64)
        codes, _, _ = checked_rows(codes, np.maximum(sizes, 1), None, scale)
        weights = scale * (np.ones(len(codes)) if counts is None else np.asarray(counts, float))
        if weights.shape != (len(codes),) or not (weights.min() >= 0 < weights.sum() < math.inf):
            raise ValueError("weights must be a number a row, none negative, not all zero")
        if (
            values.shape != (len(codes), np.count_nonzero(sizes == 0))
            or not np.isfinite(values).all()
        ):
            raise ValueError("values must hold a finite number for each row of each measurement")
        super().__init__(len(sizes), float(weights.sum()))
        rule = rule_for_measurements(as_score(score), self.rows, len(sizes))

        columns = np.array(codes.T, np.float64, order="C")
        columns[sizes == 0] = values.T
        if applies is not None:
            columns[~np.transpose(applies)] = np.nan
        own = np.broadcast_to(True if usable is None else np.transpose(usable), columns.shape)
        if not weights.all():
            columns, own, weights = (each[..., weights > 0] for each in (columns, own, weights))
        dictionary = dictionary_of_lines(columns, sizes, {*ordered}, weights, rule.is_flexible, own)
        self.counts, self.noise = counts_of(dictionary), plain_noise(dictionary)
        if not rule.is_flexible and self.counts.sizes.any():
            self.noise = with_rows(dictionary)
        if not (rule.is_flexible or rule.edge_cost):
            self.design = lay_out(dictionary, rule)
            return
        dictionary, blankets = screen(dictionary, rule)
        is_related = np.count_nonzero(blankets.coefficients, axis=1) > 1
        is_lone = np.arange(len(dictionary.variables)) < len(self)
        is_lone[dictionary.variable_of[blankets.owners[is_related]]] = False
        self.design = lay_out(dictionary, rule, is_lone)
        if rule.is_flexible and not rule.is_rough:
            self._allow_for_noise(dictionary, blankets, 2 * rule.edge_cost)

    def _allow_for_noise(self, dictionary: Dictionary, blankets: Blankets, min_gain: float) -> None:
        """A number may have a shape if that pays when it is regressed on its blanket."""
        causes = spread_causes(dictionary, blankets, min_gain)
        self.noise = noise = with_rows(dictionary)._replace(causes=causes)
        owners, variable_of = dictionary.owners, dictionary.variable_of
        for part, first in zip(*np.unique(blankets.owners, return_index=True), strict=True):
            if not self.design.is_category[part]:
                child = variable_of[part]
                parents = {*variable_of[owners[blankets.coefficients[first] != 0]].flat} - {child}
                normal, noise.has_shape[part] = self.family(child, [*parents]), True
                noise.has_shape[part] = self.family(child, [*parents]) > normal
        if not (
            noise.has_shape | (noise.causes != NONE).any(axis=1) | self.design.is_category
        ).any():
            self.noise = plain_noise(dictionary)
        vars(self._threads).clear()

    def new_workspace(self) -> Mixed:
        design, noise = self.design, self.noise
        width = USUAL_PARENTS * len(design.risks) // len(self)
        passes = (4 + width / 12) * noise.has_shape.mean()
        passes += 8 * (design.is_category.any() and not design.rule.is_rough)
        work = 500 + 3 * width**2 + int(passes * self.counts.weights.shape[1])
        return new_mixed(design, self.counts, noise, work)

    def under(self, score: Score) -> Self:
        """With another score's costs for edges and coefficients, and the same terms."""
        scorer, rule, own = copy.copy(self), score.rule(self.rows, len(self)), self.design.rule
        scorer.design = self.design._replace(
            loneliness=0 * self.design.loneliness,
            line_cost=float(rule.edge_cost + rule.parameter_cost),
            coefficient_cost=float(rule.parameter_cost + rule.seen_cost),
            rule=rule._replace(is_flexible=own.is_flexible, is_rough=own.is_rough).for_kernels(),
        )
        return scorer

    def among(self, alike: Floats) -> Self:
        """With dearer curves and products, where 1 + alike[u] alike[v] rows count as one."""
        scorer, design = copy.copy(self), self.design
        (one, other), alike = design.owners.T, alike[design.variable_of]
        by_term = np.where(other == NONE, alike[one], np.minimum(alike[one], alike[other]))
        scorer.design = design._replace(alike=np.repeat(by_term, np.diff(design.starts)))
        return scorer

    @property
    def correlations(self) -> Floats:
        """Of the variables' lines. A category has that of a common state, and a constant 0."""
        design = self.design
        first, end = (
            design.starts[design.lines[WARPED, : len(self)] + offset] for offset in (0, 1)
        )
        if not (varies := end > first).any():
            return np.zeros((len(self), len(self)))
        correlations = design.covariances[design.rows.argmax()][np.ix_(end - 1, end - 1)]
        correlations[~varies] = correlations[:, ~varies] = 0
        return np.asarray(correlations)

    @property
    def extension_work(self) -> int:
        return 500 + 20 * len(self.design.risks) + 4 * self.family_work

    @property
    def tolerance(self) -> float:
        """A nearly exact regression magnifies rounding, which differs with the parents' order."""
        return 1e-9 + 1e-7 * self.rows
