"""A table with its blanks filled in one or more ways, which are drawn again round by round."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Flags, Integers
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.network.filling.sampler import redraw_blanks
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.marginalising import Graph, with_ancestors
from problems.bayesnet.network.probabilities import Parents, cells_of

MAX_CELLS = 200_000_000  # in the rows that have blanks: 1.6 GB
COPIES = 4  # of each such row in the end, which halves the noise of the draws
MAX_COPIED_ROWS = 16_000  # a longer table gets fewer copies
FITTED_ROWS = 4000  # of a long table, so many or a quarter fit a distribution well enough to draw
EARLY_SHARE = 0.4  # of those, in a round whose fillings later ones replace
SWEEPS = 2  # over a row's blanks, in a round
FITTING_ROUNDS = 8  # for a given graph
MIN_FULLEST_ROWS = 200  # fewer show too little of a graph
MIN_FULLEST_SHARE = 0.25  # of the rows in which a variable is known


class Imputation:
    """The rows that have blanks, each with one or more fillings. A count becomes so many rows."""

    def __init__(self, table: Table, rng: np.random.Generator) -> None:
        self.table, self.rng, self.copies = table, rng, 1
        self.counts = table.row_counts
        has_blank = (table.codes == UNKNOWN).any(axis=1)
        if (cells := int(self.counts[has_blank].sum()) * len(table.names)) > MAX_CELLS:
            raise ValueError(
                f"the rows with blanks stand for {cells:,} cells, and the limit is {MAX_CELLS:,}: "
                "use fewer rows, or keep_missing, or drop_missing"
            )
        self.whole_rows = np.flatnonzero(~has_blank)
        self.rows = np.repeat(np.flatnonzero(has_blank), self.counts[has_blank])
        self.cells = cells_of(table, range(len(table.names)), self.rows)
        self.is_blank = np.isnan(self.cells)
        for variable in np.flatnonzero(self.is_blank.any(axis=0)).tolist():
            self._fill_from_own_column(variable)

    def _fill_from_own_column(self, variable: int) -> None:
        values, blanks = cells_of(self.table.answers, [variable])[:, 0], self.is_blank[:, variable]
        weights = self.table.row_weights * np.isfinite(values)
        if not weights.any():
            raise ValueError(f"column {self.table.names[variable]!r} has no values")
        self.cells[blanks, variable] = self.rng.choice(
            values, blanks.sum(), p=weights / weights.sum()
        )

    def multiply(self) -> None:
        """Go on with several fillings of each row."""
        if self.copies > 1:
            return
        self.copies = int(np.clip(MAX_COPIED_ROWS // max(len(self.cells), 1), 1, COPIES))
        self.rows = np.tile(self.rows, self.copies)
        self.cells = np.asfortranarray(np.tile(self.cells, (self.copies, 1)))
        self.is_blank = np.asfortranarray(np.tile(self.is_blank, (self.copies, 1)))

    def completed(self) -> Table:
        """The whole rows, and then the fillings."""
        table, whole = self.table, self.whole_rows
        codes = np.where(table.sizes > 0, self.cells, 0).astype(np.int16)
        values, origins = table.values, np.append(whole, self.rows)
        return attrs.evolve(
            table,
            codes=np.vstack([table.codes[whole], codes]),
            values=None
            if values is None
            else np.vstack([values[whole], self.cells[:, table.measured]]),
            counts=np.append(self.copies * self.counts[whole], np.ones(len(self.rows), np.int64)),
            weights=None if table.weights is None else table.weights[origins],
            subjects=None if table.subjects is None else table.subjects[origins],
            interventions=None if table.interventions is None else table.interventions[origins],
            lines=None if table.lines is None else table.lines[origins],
            copies=self.copies,
        )

    def fullest(self, share: float) -> Table:
        """At least this share of the completed rows: those that had the fewest blanks."""
        table = self.completed()
        gaps = np.append(np.zeros(len(self.whole_rows)), self.is_blank.sum(axis=1))
        share = min(1, max(share, MIN_FULLEST_ROWS / table.rows))
        most = np.quantile(gaps, share, weights=table.counts, method="inverted_cdf")
        return table if most == gaps.max() else table.take(gaps <= most)

    def redraw(self, fitted: FittedDistributions, is_early: bool) -> None:
        """One round of stochastic EM: fit the graph to the present fillings, and draw new ones.

        An early round fits each family where it is best known. That forgets the first fillings at
        once, but is biased where a variable's effects decide whether it is blank.
        """
        informs = with_ancestors(Graph.of(fitted.parents), np.ascontiguousarray(~self.is_blank))
        everywhere = np.ones((len(self.whole_rows), len(fitted)), np.bool_)
        if is_early:
            usable = _fullest_rows(np.vstack([~everywhere, self.is_blank]), fitted.parents)
        else:
            usable = np.vstack([everywhere, informs])
        wanted = max(FITTED_ROWS, len(usable) // 4) * (EARLY_SHARE if is_early else 1)
        usable &= self.rng.random((len(usable), 1)) * usable.sum(axis=0) < wanted
        fitted = attrs.evolve(fitted, complete=self.completed(), usable=usable, rounds=1)
        sizes, cells = self.table.sizes.tolist(), self.cells
        for rows, parents, distributions in self._experiments(fitted):
            own, flags = cells[rows], (self.is_blank[rows], informs[rows])
            redraw_blanks(sizes, parents, distributions, own, *flags, SWEEPS, self.rng)
            cells[rows] = own

    def _experiments(self, fitted: FittedDistributions) -> Iterator[tuple[Any, Parents, Any]]:
        """The rows of each, and its network. What it set has no parents, and its values there."""
        if self.table.interventions is None:
            yield slice(None), fitted.parents, fitted
            return
        table, whole = attrs.evolve(fitted.complete, interventions=None), len(self.whole_rows)
        is_known = np.vstack([np.ones((whole, len(fitted)), np.bool_), ~self.is_blank])
        for targets, rows in fitted.complete.experiments.items():
            if len(gappy := rows[rows >= whole] - whole):
                parents = tuple(
                    () if at in targets else own for at, own in enumerate(fitted.parents)
                )
                alone = attrs.evolve(
                    fitted, parents=parents, complete=table.take(rows), usable=is_known[rows]
                )
                yield (
                    gappy,
                    parents,
                    [(alone if at in targets else fitted)[at] for at in range(len(parents))],
                )


def first_fillings(table: Table) -> Integers:
    """For each row, where `Imputation.completed` has it or its first filling."""
    is_whole, counts = (table.codes != UNKNOWN).all(axis=1), table.row_counts
    ends = np.where(is_whole, is_whole.cumsum(), is_whole.sum() + (counts * ~is_whole).cumsum())
    return np.asarray(ends - np.where(is_whole, 1, counts.clip(1)))


def completed_by(fitted: FittedDistributions) -> Table:
    """The data, with its blanks filled by stochastic EM on this one graph."""
    imputation = Imputation(fitted.data, np.random.default_rng(0))
    imputation.multiply()
    for number in range(FITTING_ROUNDS):
        imputation.redraw(fitted, is_early=number < 2)
    return imputation.completed()


def _fullest_rows(is_blank: Flags, parents: Parents) -> Flags:
    """Rows x variables: where each is known, and as many of its parents as leaves rows enough."""
    usable = ~is_blank
    for child, family in enumerate(parents):
        gaps = is_blank[:, list(family)].sum(axis=1)
        known = gaps[usable[:, child]]
        usable[:, child] &= gaps <= np.quantile(known, MIN_FULLEST_SHARE, method="higher")
    return usable
