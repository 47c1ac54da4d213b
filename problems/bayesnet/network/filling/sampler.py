"""A Markov chain over the blanks of many rows, whose draws come to follow a network."""

from typing import Any

import numpy as np
import scipy

from edakit.arrays import Flags, Floats, Integers
from problems.bayesnet.network.filling.numbers import (
    NARROW_POINTS,
    WIDE_POINTS,
    choose,
    draw_number,
    pick,
)
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.marginalising import Graph, group_factors, with_ancestors
from problems.bayesnet.network.probabilities import Parents, batches

JUMPS = 7  # candidates beside the present filling


class Sampler:
    """It changes `cells` (rows x variables) in place, where they are blank."""

    def __init__(
        self, parents: Parents, cells: Floats, is_blank: Flags, rng: np.random.Generator
    ) -> None:
        self.parents, self.cells, self.is_blank, self.rng = parents, cells, is_blank, rng
        self.graph = Graph.of(parents)
        self.order: list[int] = self.graph.order.tolist()
        # A blank with no known descendant is a mere draw from its parents, and tells nothing.
        self.informs = with_ancestors(self.graph, np.ascontiguousarray(~is_blank))
        self.children: list[list[int]] = [[] for _ in parents]
        for child in reversed(self.order):
            for parent in parents[child]:
                self.children[parent].append(child)

    def step(self, fitted: FittedDistributions, sweeps: int) -> None:
        """Gibbs sampling, after a jump where categories could hold one another in a wrong state."""
        sizes = fitted.data.sizes
        if sizes.any():
            for rows in batches(len(self.cells), len(sizes) + JUMPS * int(sizes.max())):
                self._jump(fitted, rows)
        for variable in self.order * sweeps:
            blanks = np.flatnonzero(self.is_blank[:, variable])
            for batch in batches(
                len(blanks), 4 * max(sizes[variable], WIDE_POINTS + NARROW_POINTS)
            ):
                self.cells[blanks[batch], variable] = self._draw(fitted, variable, blanks[batch])

    def _jump(self, fitted: FittedDistributions, rows: Integers) -> None:
        """Redraw each group of linked blanks whole, by conditional importance sampling."""
        is_blank, informs = self.is_blank[rows], self.informs[rows]
        groups = group_factors(self.graph, np.ascontiguousarray(is_blank), informs)
        candidates = np.repeat(self.cells[rows].T[:, None], 1 + JUMPS, axis=1)
        logs = np.zeros((1 + JUMPS, groups.max() + 1))

        def given(child: int, first: int, some: Integers) -> Floats:
            columns = [
                candidates[parent, first:][:, some].ravel() for parent in self.parents[child]
            ]
            return np.reshape(columns, (-1, (1 + JUMPS - first) * len(some))).T

        for variable in self.order:
            is_grouped = groups[:, variable] >= 0
            if len(blank := np.flatnonzero(is_grouped & is_blank[:, variable])):
                uniforms = self.rng.random(JUMPS * len(blank))
                drawn = fitted[variable].draw(uniforms, given(variable, 1, blank))
                candidates[variable, 1:][:, blank] = drawn.reshape(JUMPS, -1)
            if len(known := np.flatnonzero(is_grouped & ~is_blank[:, variable])):
                values = candidates[variable][:, known].ravel()
                own = fitted[variable].log_probability(values, given(variable, 0, known))
                logs[:, groups[known, variable]] += own.reshape(1 + JUMPS, -1)
        chosen = choose(logs, self.rng)
        some, variables = np.nonzero(is_blank & informs)
        choices = chosen[groups[some, variables]]
        self.cells[rows[some], variables] = candidates[variables, choices, some]

    def _draw(self, fitted: FittedDistributions, variable: int, rows: Integers) -> Floats:
        """One variable, given the rest of each row."""
        own, given = fitted[variable], self._given(variable, rows)
        if not self.informs[rows, variable].any():
            return np.asarray(own.draw(self.rng.random(len(rows)), given))
        if size := fitted.data.sizes[variable]:
            states = np.repeat(np.arange(float(size))[:, None], len(rows), axis=1)
            with np.errstate(divide="ignore"):
                prior = np.log(own.probabilities(given).T)
            return pick(states, prior + self._likelihood(fitted, variable, rows, states), self.rng)

        def at(scores: Floats, some: Any = slice(None)) -> tuple[Floats, Floats]:
            repeated = np.tile(given[some].T, len(scores)).T
            values = own.draw(scipy.special.ndtr(scores).ravel(), repeated).reshape(scores.shape)
            return values, self._likelihood(fitted, variable, rows[some], values)

        return draw_number(at, len(rows), self.rng, is_smooth=own.gate is None)

    def _given(self, child: int, rows: Integers) -> Floats:
        given = np.empty((len(rows), len(self.parents[child])), order="F")
        for column, parent in zip(given.T, self.parents[child], strict=True):
            column[:] = self.cells[rows, parent]
        return given

    def _likelihood(
        self, fitted: FittedDistributions, variable: int, rows: Integers, candidates: Floats
    ) -> Floats:
        """Candidates x rows: the log-likelihood of the variable's children."""
        logs, count = np.zeros(candidates.shape), len(candidates)
        for child in self.children[variable]:
            if len(some := np.flatnonzero(self.informs[rows, child])):
                given = np.tile(self._given(child, rows[some]).T, count).T
                given[:, self.parents[child].index(variable)] = candidates[:, some].ravel()
                values = np.tile(self.cells[rows[some], child], count)
                logs[:, some] += fitted[child].log_probability(values, given).reshape(count, -1)
        return logs
