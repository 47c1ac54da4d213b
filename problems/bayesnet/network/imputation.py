"""Filling a table's blanks with draws from a network, by Gibbs sampling."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from scipy.special import ndtr, ndtri

from edakit.arrays import Flags, Floats, Integers
from edakit.dag import topological_order
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.network.distributions import Spiked
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.probabilities import batches, cells_of

MAX_CELLS = 200_000_000  # in the rows that have blanks: 1.6 GB
COPIES = 4  # of each such row in the end, which halves the noise of the draws
MAX_COPIED_CELLS = 20_000_000  # a larger table gets fewer copies
SWEEPS = 2  # a round
FITTING_ROUNDS = 10  # for a given graph

NODES = np.array([-1.5, 0.0, 1.5])  # normal scores, through which a parabola is laid
MAX_MISFIT = 0.25  # in nats, of the parabola at the point that it proposes
MAX_SCORE = 6.0
WIDE_POINTS, NARROW_POINTS = 16, 12  # of a grid: over the prior, and over the parabola's peak


class Imputation:
    """The rows that have blanks, each with one or more fillings. A count becomes so many rows."""

    def __init__(self, table: Table, rng: np.random.Generator) -> None:
        self.table, self.rng, self.copies = table, rng, 1
        self.counts = np.ones(len(table.codes), np.int64) if table.counts is None else table.counts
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
        values, blanks = cells_of(self.table, [variable])[:, 0], self.is_blank[:, variable]
        weights = self.table.row_weights * np.isfinite(values)
        if not weights.any():
            raise ValueError(f"column {self.table.names[variable]!r} has no values")
        self.cells[blanks, variable] = self.rng.choice(
            values, blanks.sum(), p=weights / weights.sum()
        )

    def multiply(self) -> None:
        """Go on with several fillings of each row."""
        self.copies = int(np.clip(MAX_COPIED_CELLS // max(self.cells.size, 1), 1, COPIES))
        self.rows = np.tile(self.rows, self.copies)
        self.cells = np.asfortranarray(np.tile(self.cells, (self.copies, 1)))
        self.is_blank = np.asfortranarray(np.tile(self.is_blank, (self.copies, 1)))

    def completed(self) -> Table:
        """The whole rows, and then the fillings."""
        table, whole = self.table, self.whole_rows
        codes = np.where(table.sizes > 0, self.cells, 0).astype(np.int16)
        values, weights = table.values, table.weights
        return attrs.evolve(
            table,
            codes=np.vstack([table.codes[whole], codes]),
            values=None
            if values is None
            else np.vstack([values[whole], self.cells[:, table.measured]]),
            counts=np.append(self.copies * self.counts[whole], np.ones(len(self.rows), np.int64)),
            weights=None if weights is None else weights[np.append(whole, self.rows)],
            copies=self.copies,
        )

    def redraw(self, fitted: FittedDistributions, is_early: bool) -> None:
        """One round of stochastic EM: fit the graph to the present fillings, and draw new ones.

        An early round fits each variable only where it is known. That forgets the first fillings
        at once, but is biased where a variable's effects decide whether it is blank.
        """
        order, parents = topological_order(fitted.parents), fitted.parents
        # A blank with no known descendant is a mere draw from its parents, and tells nothing.
        informs, children = ~self.is_blank, [list[int]() for _ in parents]
        for child in reversed(order):
            for parent in parents[child]:
                informs[:, parent] |= informs[:, child]
                children[parent].append(child)
        everywhere = np.ones((len(self.whole_rows), len(parents)), np.bool_)
        usable = np.vstack([everywhere, ~self.is_blank if is_early else informs])
        fitted = attrs.evolve(fitted, complete=self.completed(), usable=usable)
        for variable in order * SWEEPS:
            blanks = np.flatnonzero(self.is_blank[:, variable])
            width = max(self.table.sizes[variable], WIDE_POINTS + NARROW_POINTS)
            for batch in batches(len(blanks), 4 * width):
                blanket = _Blanket(fitted, variable, children[variable], self.cells, informs)
                self.cells[blanks[batch], variable] = blanket.draw(blanks[batch], self.rng)


def completed_by(fitted: FittedDistributions) -> Table:
    """The data, with its blanks filled by stochastic EM on this one graph."""
    imputation = Imputation(fitted.data, np.random.default_rng(0))
    imputation.multiply()
    for number in range(FITTING_ROUNDS):
        imputation.redraw(fitted, is_early=number < 2)
    return imputation.completed()


@attrs.frozen
class _Blanket:
    """One variable, given the rest of its row."""

    fitted: FittedDistributions
    variable: int
    children: list[int]
    cells: Floats
    informs: Flags

    def draw(self, rows: Integers, rng: np.random.Generator) -> Floats:
        own: Any = self.fitted[self.variable]
        given = self._given(self.variable, rows)
        if not self.informs[rows, self.variable].any():
            return np.asarray(own.draw(rng.random(len(rows)), given))
        if size := self.fitted.data.sizes[self.variable]:
            states = np.repeat(np.arange(float(size))[:, None], len(rows), axis=1)
            with np.errstate(divide="ignore"):
                logs = np.log(own.probabilities(given).T) + self._likelihood(rows, states)
            return _pick(states, logs, rng)

        def at(scores: Floats, some: Any = slice(None)) -> tuple[Floats, Floats]:
            """The values at these normal scores of its own distribution, and their likelihood."""
            repeated = np.tile(given[some], (len(scores), 1))
            values = own.draw(ndtr(scores).ravel(), repeated).reshape(scores.shape)
            return values, self._likelihood(rows[some], values)

        return _draw_number(at, len(rows), rng, is_smooth=not isinstance(own, Spiked))

    def _given(self, child: int, rows: Integers) -> Floats:
        given = np.empty((len(rows), len(self.fitted.parents[child])), order="F")
        for column, parent in zip(given.T, self.fitted.parents[child], strict=True):
            column[:] = self.cells[rows, parent]
        return given

    def _likelihood(self, rows: Integers, candidates: Floats) -> Floats:
        """Candidates x rows: the log-likelihood of the children."""
        logs, count = np.zeros(candidates.shape), len(candidates)
        for child in self.children:
            some = np.flatnonzero(self.informs[rows, child])
            if len(some):
                given = np.tile(self._given(child, rows[some]).T, count).T
                place = self.fitted.parents[child].index(self.variable)
                given[:, place] = candidates[:, some].ravel()
                values = np.tile(self.cells[rows[some], child], count)
                logs[:, some] += (
                    self.fitted[child].log_probability(values, given).reshape(count, -1)
                )
        return logs


def _draw_number(
    at: Callable[..., tuple[Floats, Floats]], count: int, rng: np.random.Generator, is_smooth: bool
) -> Floats:
    """Linear children give a parabola as the log-likelihood, and so a normal posterior.

    A row in which the parabola proves wrong is drawn from a grid.
    """
    _, (low, middle, high) = at(np.repeat(NODES[:, None], count, axis=1))
    slope = (high - low) / (2 * NODES[2])
    curvature = np.maximum((2 * middle - low - high) / NODES[2] ** 2, 0)
    centres = (slope / (1 + curvature)).clip(-MAX_SCORE, MAX_SCORE)
    spreads = (1 + curvature) ** -0.5
    scores = centres + spreads * rng.standard_normal(count)
    (values,), (logs,) = at(scores[None])
    misfits = abs(middle + slope * scores - curvature * scores**2 / 2 - logs)
    rough = np.flatnonzero(~(misfits < MAX_MISFIT * is_smooth))
    if len(rough):
        wide, narrow = (_strata(points, len(rough), rng) for points in (WIDE_POINTS, NARROW_POINTS))
        grid = np.sort(np.vstack([wide, centres[rough] + 3 * spreads[rough] * narrow]), axis=0)
        shares = ndtr(grid)
        bounds = np.pad((shares[1:] + shares[:-1]) / 2, ((1, 1), (0, 0)), constant_values=(0, 1))
        candidates, logs = at(grid, rough)
        with np.errstate(divide="ignore"):
            values[rough] = _pick(candidates, logs + np.log(np.diff(bounds, axis=0)), rng)
    return np.asarray(values)


def _strata(points: int, count: int, rng: np.random.Generator) -> Floats:
    """Points x count: normal scores, one from each of so many equally likely ranges."""
    return np.asarray(ndtri((np.arange(points)[:, None] + rng.random(count)) / points))


def _pick(candidates: Floats, logs: Floats, rng: np.random.Generator) -> Floats:
    """For each column, one candidate with a chance that follows its weight."""
    chosen = (logs + rng.gumbel(size=logs.shape)).argmax(axis=0)
    return np.asarray(candidates[chosen, np.arange(len(chosen))])
