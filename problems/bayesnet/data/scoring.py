"""The scorer that suits a table's columns."""

from edakit.arrays import Floats
from edakit.dag import FamilyScorer, Score, Scorer, merge_duplicates
from edakit.dag.gaussian import GaussianScorer
from problems.bayesnet.data.linearity import choose_warps, warp_all
from problems.bayesnet.data.table import Table


def scorer_for(table: Table, score: Score) -> FamilyScorer:
    if table.values is not None and not table.sizes.any() and table.is_complete:
        return measurement_scorer(table.values, table.row_weights, score)
    if len(table.measured) or not table.is_complete or table.weights is not None:
        raise ValueError("only a complete table of categories with no weights can be scored")
    codes, counts = merge_duplicates(table.codes, table.counts)
    return Scorer(codes, table.sizes, score, counts)


def measurement_scorer(values: Floats, weights: Floats, score: Score) -> GaussianScorer:
    """A score that charges for edges aims at the true graph, and gets warped columns.

    BIC and AIC keep their textbook meaning.
    """
    if not score.rule(float(weights.sum()), values.shape[1]).edge_cost:
        return GaussianScorer(values, score, weights)
    warps = choose_warps(values, weights)
    log_slopes = [
        0.0 if warp.is_identity else float(weights @ warp.log_slope(column))
        for warp, column in zip(warps, values.T, strict=True)
    ]
    return GaussianScorer(warp_all(warps, values), score, weights, log_slopes)
