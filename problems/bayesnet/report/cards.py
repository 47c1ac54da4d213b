"""What the report shows of each variable's distribution, in the user's own labels and units."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Floats
from edakit.dag import Warp
from problems.bayesnet.network.distributions import (
    Category,
    ProbabilityTable,
    Softmax,
    UnknownTable,
)
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import MAX_CELLS
from problems.bayesnet.network.regression.profile import TYPICAL_SHARES

MAX_SHOWN_CELLS = 2_000
MAX_SHOWN_CELLS_IN_ALL = 100_000
MAX_EQUATIONS = 12  # more lines, or more coefficients in one, read better as a table of effects
MAX_COEFFICIENTS = 24
DIGITS = 4


class Row(NamedTuple):
    given: tuple[str, ...]
    shares: list[float]
    numbers: tuple[str, ...] = ()


class Equation(NamedTuple):
    when: list[tuple[str, str]]
    intercept: str
    terms: list[tuple[str, str, str | None]]
    """A signed coefficient, its parent, and the state in which it applies if that is a category."""
    sd: str


class Card(NamedTuple):
    """Equations, a table, or the effects of one parent at a time; none if it is too large."""

    name: str
    parents: list[str]
    headings: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    """As many as the page has room for, of `all_rows`."""
    all_rows: int = 0
    held: list[tuple[str, str]] | None = None
    """In a table of effects, the value at which each parent stays while another changes."""
    equations: tuple[Equation, ...] = ()
    spike: str | None = None
    split_by: tuple[str, ...] = ()
    unknown: str | None = None
    """Why a file did not give its table."""


def cards(network: NetworkModel) -> list[Card]:
    allowance = min(MAX_SHOWN_CELLS, MAX_SHOWN_CELLS_IN_ALL // len(network.names))
    maker = _CardMaker(network, allowance)
    made = {child: maker.card(child) for child in network.order}
    return [made[child] for child in range(len(made))]


class _CardMaker:
    """Takes the variables parents first, and notes a usual value of each for its children."""

    def __init__(self, network: NetworkModel, allowance: int) -> None:
        self.network, self.allowance = network, allowance
        self.usual = np.zeros(len(network.names))
        self.typical: dict[int, list[float]] = {}

    def card(self, child: int) -> Card:
        network, fitted = self.network, self.network.distributions
        family = list(network.parents[child])
        card = Card(network.names[child], [network.names[parent] for parent in family])
        self.typical[child] = list(range(network.sizes[child])) or [0]
        if network.sizes[child] > MAX_SHOWN_CELLS or (
            isinstance(fitted, FittedDistributions) and fitted.cells(child) > MAX_CELLS
        ):
            return card
        distribution = fitted[child]
        if isinstance(distribution, UnknownTable):
            return card._replace(unknown=distribution.reason)
        self.note_usual(child, distribution, self.usual[None, family])
        if isinstance(distribution, ProbabilityTable):
            return self.table(card, child, distribution.table)
        if isinstance(distribution, LinearGaussian) and _is_readable(distribution):
            lines = distribution.lines
            return card._replace(
                equations=tuple(self.equation(child, distribution, line) for line in lines)
            )
        return self.effects(card, child, distribution)

    def note_usual(self, child: int, distribution: Any, given: Floats) -> None:
        if isinstance(distribution, Category):
            self.usual[child] = distribution.probabilities(given).argmax()
            return
        gaussian = distribution.rest if isinstance(distribution, Spiked) else distribution
        typical = list(gaussian.typical) or _quantiles(gaussian, given)[0].tolist()
        self.usual[child] = typical[len(typical) // 2]
        if isinstance(distribution, Spiked):
            typical.append(distribution.value)
            if distribution.chance(given)[0] > 0.5:
                self.usual[child] = distribution.value
        self.typical[child] = sorted(set(typical))

    def table(self, card: Card, child: int, table: Floats) -> Card:
        states, family = self.network.states, self.network.parents[child]
        shown = math.ceil(self.allowance / (table.shape[1] + len(family)))
        given = islice(product(*(states[parent] for parent in family)), shown)
        rows = tuple(map(Row, given, table[:shown].tolist()))
        return card._replace(headings=states[child], rows=rows, all_rows=len(table))

    def effects(
        self, card: Card, child: int, distribution: Softmax | Spiked | LinearGaussian
    ) -> Card:
        family = list(self.network.parents[child])
        changes = [
            (at, value) for at, parent in enumerate(family) for value in self.typical[parent]
        ]
        shown = changes[: math.ceil(self.allowance / (max(self.network.sizes[child], 3) + 2))]
        given = np.tile(self.usual[family], (max(len(shown), 1), 1))
        for row, (at, value) in zip(given, shown, strict=False):
            row[at] = value
        labels = [self.labelled(family[at], value) for at, value in shown] if family else [()]
        held = [self.labelled(parent, self.usual[parent]) for parent in family]
        card = card._replace(all_rows=len(changes), held=held)
        if isinstance(distribution, Softmax):
            rows = tuple(map(Row, labels, distribution.probabilities(given).tolist()))
            return card._replace(headings=self.network.states[child], rows=rows)

        headings, shares = ["low (10%)", "median", "high (90%)"], np.empty((len(given), 0))
        if isinstance(distribution, Spiked):
            card = card._replace(spike=_number(distribution.value))
            headings.insert(0, f"exactly {card.spike}")
            shares, distribution = distribution.chance(given)[:, None], distribution.rest
        numbers = [tuple(map(_number, row)) for row in _quantiles(distribution, given)]
        splits = {parent for line in distribution.lines for parent, _ in line.when}
        return card._replace(
            headings=tuple(headings),
            rows=tuple(map(Row, labels, shares.tolist(), numbers)),
            split_by=tuple(card.parents[at] for at in sorted(splits)),
        )

    def equation(self, child: int, gaussian: LinearGaussian, line: Line) -> Equation:
        """With each category's usual state, or the one that the line is for, in the intercept."""
        family, when = self.network.parents[child], dict(line.when)
        intercept = line.coefficients[0]
        terms: list[tuple[str, str, str | None]] = []
        for at, (term, place) in enumerate(gaussian.predictor.placed()):
            name, states = self.network.names[family[at]], self.network.states[family[at]]
            if isinstance(term, Warp):
                terms.append((_signed(line.coefficients[place]), name, None))
                continue
            effects = line.coefficients[place : place + term]
            base = when.get(at, int(self.usual[family[at]]))
            intercept += effects[base]
            if at not in when:
                terms += _contrasts(name, states, effects, base)
        conditions = [self.labelled(family[at], state) for at, state in line.when]
        return Equation(conditions, _number(intercept), terms, _number(line.sd))

    def labelled(self, variable: int, value: float) -> tuple[str, str]:
        states = self.network.states[variable]
        return self.network.names[variable], states[int(value)] if states else _number(value)


def _contrasts(
    name: str, states: tuple[str, ...], effects: Floats, base: int
) -> Iterator[tuple[str, str, str]]:
    for code, state in enumerate(states):
        if code != base:
            yield _signed(effects[code] - effects[base]), name, state


def _is_readable(gaussian: LinearGaussian) -> bool:
    warps = [gaussian.warp, *(term for term in gaussian.predictor.terms if isinstance(term, Warp))]
    return (
        all(warp.is_identity for warp in warps)
        and len(gaussian.lines) <= MAX_EQUATIONS
        and gaussian.predictor.width <= MAX_COEFFICIENTS
    )


def _quantiles(gaussian: LinearGaussian, given: Floats) -> Floats:
    shares = np.tile(TYPICAL_SHARES, len(given))
    values = gaussian.draw(shares, given.repeat(len(TYPICAL_SHARES), axis=0))
    return values.reshape(len(given), -1)


def _number(value: float) -> str:
    is_long = 10**DIGITS - 1 < abs(value) < 1e15
    return (f"{value:,.0f}" if is_long else f"{value + 0.0:.{DIGITS}g}").replace(
        "-", "\N{MINUS SIGN}"
    )


def _signed(value: float) -> str:
    sign = "\N{MINUS SIGN}" if value < 0 else "+"
    return f"{sign}\N{NO-BREAK SPACE}{_number(abs(value))}"
