"""Putting one question, or one for each row of a table, to the engine."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.checks import check_whole
from edakit.parallel import thread_map
from problems.bayesnet.data.table import Table
from problems.bayesnet.inference.answers import Answer, AnswerWarning, Estimate, chances
from problems.bayesnet.inference.engine.sampling import Effort
from problems.bayesnet.inference.engine.solving import (
    FOR_A_QUESTION,
    FOR_A_ROW,
    NO_ROWS,
    Engine,
    Scope,
    Solution,
)
from problems.bayesnet.inference.extrapolation import DataRanges, no_surer_than
from problems.bayesnet.inference.shapes import Points, shape_of
from problems.bayesnet.network.distributions import NOT_APPLICABLE, Measurement, ProbabilityTable
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import CELLS_AT_ONCE, cells_of
from problems.sheets import counted, listed

Part = TypeVar("Part")

MAX_EFFORT = 30
CELLS_A_BATCH = 10_000  # few enough that threads share the work evenly, and Ctrl-C is prompt
NOT_FOUND = "sampling found no way for it to happen: it is impossible, or too rare for this effort"


class ImpossibleEvidence(ValueError):
    """The evidence has probability 0 in the network, or breaks a skip rule."""


class Column(NamedTuple):
    """One variable's answers in many rows."""

    best: Any
    """The index of the likeliest state, or the mean; `NOT_APPLICABLE` if that is likelier."""
    spread: Floats
    """Rows x states, the probabilities, if they were asked for; or rows x 2: the sd, and
    the chance that it does not apply."""
    errors: Floats

    @classmethod
    def joined(cls, parts: Iterable["Column"]) -> "Column":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Reading(NamedTuple):
    """Soft evidence (Pearl): a further child of its variable, and the cell that this child has."""

    child: Measurement | ProbabilityTable
    cell: float


def _where(table: Table | None, row: int) -> str:
    if table is None:
        return "the evidence"
    line = row + 1 if table.lines is None else table.lines[row]
    return f"{table.source}, line {line}," if table.source else f"row {line}"


@attrs.frozen(eq=False, slots=False)
class Asker:
    network: NetworkModel
    engine: Engine
    ranges: DataRanges
    seed: int
    effort: float
    readings: Mapping[int, Reading] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        check_whole("seed", self.seed, 0)
        if not (isinstance(self.effort, Real) and 0 < self.effort <= MAX_EFFORT):
            raise ValueError(
                f"effort must be above 0 and at most {MAX_EFFORT}, not {self.effort!r}"
            )

    @cached_property
    def posed(self) -> Engine:
        """The engine with the readings, which follow the network's variables."""
        own, readings = self.engine, self.readings
        if not readings:
            return own
        return Engine.of(
            [*own.sizes, *(2 if own.sizes[at] else 0 for at in readings)],
            [*own.parents, *([at] for at in readings)],
            [*own.distributions, *(each.child for each in readings.values())],
        )

    def outside(self, known: Mapping[int, float]) -> dict[str, tuple[float, float]]:
        """The ranges of data that some evidence, hard or soft, lies beyond."""
        return self.ranges.beyond({**known, **{at: own.cell for at, own in self.readings.items()}})

    def ask(self, known: Mapping[int, float], targets: Sequence[int]) -> dict[int, Answer]:
        answers = self.infer(known, targets)
        if not (outside := self.outside(known)):
            return answers
        if numbers := [at for at in targets if not (self.network.sizes[at] or at in known)]:
            at_edge = self.ranges.at_edge
            moved = {at: float(at_edge(cell, at)) for at, cell in known.items()}
            readings = {
                at: Reading(child, float(at_edge(cell, at)))
                for at, (child, cell) in self.readings.items()
            }
            asker = attrs.evolve(self, readings=readings)
            for at, edge in asker.infer(moved, numbers).items():
                answers[at] = no_surer_than(edge, answers[at], self.network.distributions[at])
        for answer in answers.values():
            answer.outside = outside
        return answers

    def infer(self, known: Mapping[int, float], targets: Sequence[int]) -> dict[int, Any]:
        """As the network's distributions have it, even outside the data."""
        network, columns = self.network, self.engine.columns
        found = self.solve(known, targets)
        answers: dict[int, Answer] = {}
        labels, shares, is_sampled = network.labels, found.answers[0], found.is_sampled[0]
        for target in targets:
            start, end = columns[target], columns[target + 1]
            if target in known:
                answers[target] = self._certain(target, known[target])
            elif labels[target]:
                error = float(found.errors[0, start:end].max()) if is_sampled else 0.0
                answers[target] = chances(labels[target], shares[start:end].tolist(), error)
            else:
                own = self.engine.distributions[target]  # it may be refitted to other parents
                shape = shape_of(found.mixtures[0, target], target, own)
                mean, sd, skipped = shares[start:end].tolist()
                answers[target] = Estimate(mean, sd, shape, float(found.errors[0, start]), skipped)
        return answers

    def solve(
        self, known: Mapping[int, float], targets: Sequence[int], cases: Floats = NO_ROWS
    ) -> Solution:
        cells, effort = self.row(known), FOR_A_QUESTION.times(self.effort)
        is_wanted = np.isin([range(cells.size)], targets)
        found = self.posed.solve(
            cells, is_wanted, Scope.CHECKED, effort, self.seed, True, cases=cases
        )
        if not found.logs[0] > -np.inf:
            names = listed([self.network.names[at] for at in (*known, *self.readings)], 8)
            if math.isnan(found.logs[0]):
                raise ValueError(f"cannot weigh the evidence on {names}, as {NOT_FOUND}")
            raise ImpossibleEvidence(f"the evidence on {names} is impossible in this network")
        return found

    def row(self, known: Mapping[int, float]) -> Floats:
        read = [own.cell for own in self.readings.values()]
        cells = np.array([[np.nan] * len(self.network.names) + read])
        cells[0, list(known)] = list(known.values())
        return cells

    def ask_rows(self, table: Table, target: int) -> Column:
        """The target in each row, from the row's other cells."""

        def part(rows: Integers, cells: Floats) -> Column:
            cells[:, target] = np.nan
            is_wanted = np.zeros(cells.shape, np.bool_)
            is_wanted[:, target] = True
            found = self.solve_rows(table, rows, cells, is_wanted, Scope.WANTED)
            far = self.ranges.are_outside(cells).any(axis=1)
            if far.any() and not self.network.sizes[target]:  # no surer than at the data's edge
                moved, sd = self.ranges.at_edge(cells[far]), self.engine.columns[target] + 1
                edge = self.solve_rows(table, rows[far], moved, is_wanted[far], Scope.WANTED)
                found.answers[far, sd] = np.fmax(found.answers[far, sd], edge.answers[:, sd])
            return self.column(found, target, is_wanted[:, target])

        return Column.joined(self.map_rows(part, table))

    def column(self, found: Solution, target: int, rows: Flags) -> Column:
        own = rows, self.engine.span(target)
        answers, errors = found.answers[own], found.errors[own]
        if self.network.sizes[target]:
            return Column(answers.argmax(axis=1), answers, errors.max(axis=1))
        best = np.where(answers[:, 2] > 0.5, NOT_APPLICABLE, answers[:, 0])
        return Column(best, answers[:, 1:], np.where(best == NOT_APPLICABLE, 0, errors[:, 0]))

    def log_likelihoods(self, table: Table) -> tuple[Floats, Floats]:
        """For each row, with its standard error."""

        def part(rows: Integers, cells: Floats) -> tuple[Floats, Floats]:
            found = self.solve_rows(
                table, rows, cells, np.zeros(cells.shape, np.bool_), Scope.LIKELIHOOD
            )
            return found.logs, found.log_errors

        logs, errors = map(np.concatenate, zip(*self.map_rows(part, table), strict=True))
        return logs, errors

    def warn_of_sampling(self, found: Mapping[int, Column]) -> None:
        """A measurement's error is stated against its own uncertainty."""
        kinds: dict[str, list[Floats]] = {}
        for target, (_, spread, errors) in found.items():
            is_sampled = errors > 0
            if self.network.sizes[target]:
                kinds.setdefault("in a probability", []).append(errors[is_sampled])
            else:
                own = errors[is_sampled]
                shares = 1 / np.maximum(spread[is_sampled, 0] / own, 1)
                kinds.setdefault("sd in a mean", []).append(np.where(own < np.inf, shares, own))
        sampled = {kind: own for kind in kinds if len(own := np.concatenate(kinds[kind]))}
        if sampled:
            sizes = " and ".join(
                f"{np.median(own):.2g} {kind} (at most {own.max():.2g})"
                for kind, own in sampled.items()
            )
            cells = counted(sum(map(len, sampled.values())), "cell")
            text = f"estimated {cells} by sampling, with a typical standard error of {sizes}"
            warnings.warn(text, AnswerWarning, stacklevel=3)

    def solve_rows(
        self,
        table: Table | None,
        rows: Integers,
        cells: Floats,
        is_wanted: Flags,
        scope: Scope,
        guesses: Floats = NO_ROWS,
    ) -> Solution:
        """`cells` stand for these rows of the table, or without one for the evidence."""

        def solve(own: slice, effort: Effort) -> Solution:
            settings = scope, effort.times(self.effort), self.seed
            return self.posed.solve(cells[own], is_wanted[own], *settings, guesses=guesses[own])

        found = solve(slice(None), FOR_A_ROW)
        for row in np.flatnonzero(np.isnan(found.logs)).tolist():  # too rare for a row's effort
            again = solve(own := slice(row, row + 1), FOR_A_QUESTION)
            if math.isnan(again.logs[0]):
                raise ValueError(
                    f"cannot weigh {_where(table, rows[row]).rstrip(',')}, as {NOT_FOUND}"
                )
            found.answers[own], found.errors[own] = again.answers, again.errors
            found.logs[own], found.log_errors[own] = again.logs, again.log_errors
        if scope is Scope.WANTED and len(impossible := rows[found.logs == -np.inf]):
            raise ImpossibleEvidence(
                f"{_where(table, impossible[0])} is impossible in this network"
            )
        return found

    def map_rows(self, function: Callable[[Integers, Floats], Part], table: Table) -> list[Part]:
        """Call the function with each batch of rows and their cells."""
        if table.interventions is not None:
            raise ValueError(
                "a question about rows takes no interventions: ask about a case with do="
            )
        variables = range(len(table.names))
        step = min(CELLS_A_BATCH // len(variables), CELLS_AT_ONCE // self.engine.columns[-1]) or 1

        def call(first: int) -> Part:
            cells = cells_of(table, variables, slice(first, first + step))
            return function(first + np.arange(len(cells)), cells)

        return thread_map(call, range(0, max(len(table.codes), 1), step))

    def _certain(self, variable: int, cell: float) -> Answer:
        if labels := self.network.labels[variable]:
            return chances(labels, (float(code == cell) for code in range(len(labels))))
        shape = Points(np.ones(1), np.array([cell]))
        if cell == NOT_APPLICABLE:
            return Estimate(math.nan, math.nan, shape, not_applicable=1.0)
        return Estimate(cell, 0.0, shape)
