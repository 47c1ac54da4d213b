"""Several imputations of one table, whose differences show all that its gaps leave unknown.

This is data augmentation (Tanner and Wong). It draws the distributions, by fitting them to the
filled rows under Bayesian bootstrap weights (Rubin), and then draws the gaps from them, in turn.
"""

from collections.abc import Collection, Iterator, Sequence

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats
from edakit.checks import check_whole
from problems.bayesnet.data.table import Table
from problems.bayesnet.inference.asking import Asker, Column
from problems.bayesnet.inference.imputation.rounds import fill_rows
from problems.bayesnet.inference.skip_rules import rounded
from problems.bayesnet.network.filling.sampler import redraw_blanks
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.marginalising import Graph, with_ancestors
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import Parents, cells_of, with_cells

BURN_IN, STEPS = 6, 3  # before the first imputation, and for each
SWEEPS = 3  # over a row's gaps, in a step
MAX_ADDED_PARENTS = 15  # van Buuren finds little gain from more predictors
ROWS_A_COEFFICIENT = 10  # Harrell's rule


class Regressions(FittedDistributions):
    def _must_be_table(self, child: int) -> bool:
        """A table would spread the rows too thinly over so many parents."""
        return not self.parents[child]


def imputations(
    asker: Asker,
    table: Table,
    targets: Sequence[int],
    with_shares: Collection[int],
    times: int | None,
) -> Iterator[dict[int, Column]]:
    """Each target in the rows where it is blank: so many draws, or else the one best filling."""
    if times is None:
        found = fill_rows(asker, table, targets, with_shares)
        asker.warn_of_sampling(found)
        yield found
        return
    check_whole("times", times)
    network, variables = asker.network, range(len(table.names))
    cells = cells_of(table, variables)
    is_blank = np.ascontiguousarray(np.isnan(cells))
    for at in np.flatnonzero(is_blank.all(axis=0)).tolist():
        raise ValueError(
            f"imputations are fitted to the table, and its {table.names[at]!r} has no values"
        )
    if (table.row_counts[is_blank.any(axis=1)] > 1).any():
        raise ValueError("imputations need a row for each observation with a gap, and not counts")
    for at, best in fill_rows(asker, table, variables).items():
        cells[is_blank[:, at], at] = best.best
    parents, rng = _widened(network, table, cells), np.random.default_rng(asker.seed)
    informs = with_ancestors(Graph.of(parents), ~is_blank)
    fitted = Regressions(table, parents, True, 1.0, usable=informs, rounds=1)
    units = np.arange(len(cells)) if table.subjects is None else table.subjects
    for step in range(-BURN_IN, times * STEPS):
        sizes = table.row_counts if table.subjects is None else np.ones(units.max() + 1)
        weights = (
            rng.gamma(sizes)[units] / sizes[units] * (1 if table.weights is None else table.weights)
        )
        fitted = attrs.evolve(
            fitted, complete=attrs.evolve(with_cells(table, cells), weights=weights)
        )
        redraw_blanks(network.sizes, parents, fitted, cells, is_blank, informs, SWEEPS, rng)
        if step >= 0 and (step + 1) % STEPS == 0:
            yield {at: _column(network, at, cells[is_blank[:, at], at]) for at in targets}


def _column(network: NetworkModel, variable: int, cells: Floats) -> Column:
    shares = cells[:, None] == np.arange(network.sizes[variable])
    best = cells.astype(np.int64) if network.sizes[variable] else rounded(network, variable, cells)
    return Column(best, shares.astype(np.float64), np.zeros(len(cells)))


def _widened(network: NetworkModel, table: Table, cells: Floats) -> Parents:
    """With more of the earlier variables as parents, the most related first.

    A graph leaves weak relations out. Its fillings would draw them towards 0 in every analysis.
    """
    ranks = scipy.stats.rankdata(cells, axis=0)
    ranks -= ranks.mean(axis=0)
    related = abs(ranks.T @ ranks) / np.maximum(np.linalg.norm(ranks, axis=0), 1)
    widths, families = np.maximum(table.sizes - 1, 1), list(network.parents)
    for turn, child in enumerate(network.order):
        own, room = list(families[child]), (table.codes[:, child] >= 0).sum() / ROWS_A_COEFFICIENT
        others = np.setdiff1d(network.order[:turn], own).astype(np.int64)
        others = others[np.argsort(-related[child, others])[:MAX_ADDED_PARENTS]]
        fits = (widths[own].sum() + widths[others].cumsum()) * widths[child] <= room
        families[child] = (*own, *others[fits].tolist())
    return tuple(families)
