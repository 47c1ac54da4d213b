"""Scores on a table of categories and measurements."""

import copy
import math
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from edakit.arrays import Floats, Integers
from edakit.dag.columns import Basis
from edakit.dag.counting.scorer import checked_rows
from edakit.dag.mixed import neighbours  # noqa: F401  (it implements the scorer's functions)
from edakit.dag.mixed.categories import counts_of
from edakit.dag.mixed.design import NONE, lay_out
from edakit.dag.mixed.families import Mixed, new_mixed
from edakit.dag.mixed.screening import screen
from edakit.dag.mixed.spreads import find_spreads, no_spreads
from edakit.dag.mixed.terms import Dictionary
from edakit.dag.mixed.variables import WARPED, Category, Number, Variable
from edakit.dag.scorer import FamilyScorer
from edakit.dag.scores import Rule, Score, as_score
from edakit.dag.scores.base import rule_for_measurements

MAX_INDICATORS = 250  # of one category; a family's work grows with their cube
WANTED_CELLS = 150_000_000  # of all covariances, 1.2 GB: curves and indicators give way to it
MAX_CELLS = 500_000_000


class MixedScorer(FamilyScorer):
    """Scores families and graphs on a mixed table, in nats; higher is better.

    `codes`, `sizes`, `counts` and `scale` are as for `Scorer`, but a measurement has the size 0
    and the code 0, and a count may be a fraction. `values` is rows x measurements. The states of
    the `ordered` variables run from lowest to highest. `applies` is rows x variables: a variable
    is scored on the rows to which it applies, and has no effect in the others.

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

        if not weights.all():
            codes, values, applies = (
                each if each is None else np.asarray(each)[weights > 0]
                for each in (codes, values, applies)
            )
            weights = weights[weights > 0]
        columns = np.array(codes.T, np.float64, order="C")
        columns[sizes == 0] = values.T
        if applies is not None:
            columns[~np.transpose(applies)] = np.nan
        is_number = np.isin(np.arange(len(sizes)), list(ordered)) & rule.is_flexible
        dictionary, max_columns = _lines(columns, sizes * ~is_number, weights, rule.is_flexible)
        is_lone, self.spreads = np.ones(len(sizes), np.bool_), no_spreads(dictionary)
        if rule.is_flexible or rule.edge_cost:
            dictionary, blankets = screen(dictionary, rule, max_columns)
            is_lone[blankets.owners[np.count_nonzero(blankets.coefficients, axis=1) > 1]] = False
            if rule.is_flexible:
                self.spreads = find_spreads(dictionary, blankets, 2 * rule.edge_cost)
        self.design, self.counts = lay_out(dictionary, rule, is_lone), counts_of(dictionary)

    def new_workspace(self) -> Mixed:
        return new_mixed(self.design, self.counts, self.spreads)

    def under(self, score: Score) -> Self:
        """With another score's costs for edges and coefficients, and the same terms."""
        scorer, rule = copy.copy(self), score.rule(self.rows, len(self))
        scorer.design = self.design._replace(
            loneliness=np.zeros(len(self)),
            line_cost=float(rule.edge_cost + rule.parameter_cost),
            coefficient_cost=float(rule.parameter_cost + rule.seen_cost),
            rule=Rule(*map(float, rule[:-1]), self.design.rule.is_flexible),
        )
        return scorer

    def among(self, alike: Floats) -> Self:
        """With dearer curves and products, where 1 + alike[u] alike[v] rows count as one."""
        scorer, design = copy.copy(self), self.design
        one, other = design.owners.T
        by_term = np.where(other == NONE, alike[one], np.minimum(alike[one], alike[other]))
        scorer.design = design._replace(alike=np.repeat(by_term, np.diff(design.starts)))
        return scorer

    @property
    def correlations(self) -> Floats:
        """Of the variables' lines. A category has that of a common state, and a constant 0."""
        design = self.design
        first, end = (design.starts[design.lines[WARPED] + offset] for offset in (0, 1))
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


def _lines(
    columns: Floats, sizes: Integers, weights: Floats, is_flexible: bool
) -> tuple[Dictionary, int]:
    """A dictionary of each variable's lines, and the columns that it has room for."""
    row_sets = len({np.packbits(np.isnan(column)).tobytes() for column in columns})
    max_columns, most = math.isqrt(WANTED_CELLS // row_sets), MAX_INDICATORS
    while most > 1 and np.clip(sizes - 1, 1, most).sum() > max_columns:
        most //= 2
    variables = [
        _variable(column, int(size), weights, is_flexible, most)
        for column, size in zip(columns, sizes, strict=True)
    ]
    width = sum(line.shape[1] for variable in variables for line in variable.lines)
    if row_sets * width**2 > MAX_CELLS:
        raise ValueError(
            f"the table takes {width:,} columns of numbers on each of {row_sets:,} sets of rows, "
            f"and the limit is {math.isqrt(MAX_CELLS // row_sets):,}: leave columns out, or take "
            "skipped questions as unknown (ignore_skips)"
        )
    return Dictionary(variables, weights), max_columns


def _variable(
    column: Floats, size: int, weights: Floats, is_flexible: bool, max_indicators: int
) -> Variable:
    basis = Basis.of(column, weights)
    if size:
        return Category(column, weights, basis, size, max_indicators)
    if len(basis.levels) > 1 + is_flexible:  # two values have no shape, and are best counted
        return Number(column, weights, basis, is_flexible)
    states = np.where(np.isnan(column), np.nan, np.searchsorted(basis.levels, column))
    return Category(states, weights, Basis.of(states, weights), max(len(basis.levels), 1), 1)
