"""What the report shows of each variable's distribution, in the user's own labels and units."""

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats
from problems.bayesnet.data.skips import skipped_states
from problems.bayesnet.network.distributions import (
    NOT_APPLICABLE,
    Measurement,
    ProbabilityTable,
    Softmax,
    UnknownTable,
)
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import MAX_CELLS

MAX_SHOWN_CELLS = 2_000
MAX_SHOWN_CELLS_IN_ALL = 100_000
MAX_EQUATIONS = 12  # more lines, or more coefficients in one, read better as a table
MAX_COEFFICIENTS = 24
DIGITS = 4
DRAWS = 1000  # among which typical cases are found
SHARES = (0.1, 0.5, 0.9)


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
    """Equations, a table, or some typical cases; none if it is too large."""

    name: str
    parents: list[str]
    headings: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    """As many as the page has room for, of `all_rows`."""
    all_rows: int = 0
    equations: tuple[Equation, ...] = ()
    has_gate: bool = False
    unknown: str | None = None
    """Why a file did not give its table."""


def cards(network: NetworkModel) -> list[Card]:
    allowance = min(MAX_SHOWN_CELLS, MAX_SHOWN_CELLS_IN_ALL // len(network.names))
    maker = _CardMaker(network, allowance)
    made = {child: maker.card(child) for child in network.order}
    return [made[child] for child in range(len(made))]


class _CardMaker:
    """Takes the variables parents first, and draws each, so that it shows cases that can exist."""

    def __init__(self, network: NetworkModel, allowance: int) -> None:
        self.network, self.allowance = network, allowance
        self.rng = np.random.default_rng(0)
        self.draws = np.zeros((DRAWS, len(network.names)), order="F")

    def card(self, child: int) -> Card:
        network, fitted = self.network, self.network.distributions
        family = list(network.parents[child])
        card = Card(network.names[child], [network.names[parent] for parent in family])
        uniforms = self.rng.permutation(DRAWS) / DRAWS + 0.5 / DRAWS
        self.draws[:, child] = np.floor(uniforms * network.sizes[child])
        if network.sizes[child] > MAX_SHOWN_CELLS or (
            isinstance(fitted, FittedDistributions) and fitted.cells(child) > MAX_CELLS
        ):
            return card
        distribution = fitted[child]
        if isinstance(distribution, UnknownTable):
            return card._replace(unknown=distribution.reason)
        drawn = distribution.draw(uniforms, self.draws[:, family])
        self.draws[:, child] = drawn if network.sizes[child] else distribution.rounded(drawn)
        if isinstance(distribution, ProbabilityTable):
            return self.table(card, child, distribution.table)
        if isinstance(distribution, Measurement) and (found := self.equations(child, distribution)):
            return card._replace(equations=found)
        return self.cases(card, child, distribution)

    def table(self, card: Card, child: int, table: Floats) -> Card:
        states, family = self.network.states, self.network.parents[child]
        shown = math.ceil(self.allowance / (table.shape[1] + len(family)))
        given = islice(product(*(states[parent] for parent in family)), shown)
        rows = tuple(map(Row, given, table[:shown].tolist()))
        return card._replace(headings=states[child], rows=rows, all_rows=len(table))

    def cases(self, card: Card, child: int, distribution: Softmax | Measurement) -> Card:
        states, family = self.network.states, list(self.network.parents[child])
        own = self.draws[:, child]
        is_asked = own != NOT_APPLICABLE
        if states[child]:
            is_asked = ~skipped_states(self.network, child)[own.astype(np.int64)]
        drawn = self.draws[:, family][is_asked if is_asked.any() else ~is_asked]
        cases = _typical_cases(drawn, np.array([bool(states[parent]) for parent in family]))
        given = cases[: math.ceil(self.allowance / (max(len(states[child]), 3) + len(family)))]
        labels = [tuple(map(self.label, family, case)) for case in given]
        card = card._replace(all_rows=len(cases))
        if isinstance(distribution, Softmax):
            rows = tuple(map(Row, labels, distribution.probabilities(given).tolist()))
            return card._replace(headings=states[child], rows=rows)

        gate, specials = distribution.gate, distribution.specials
        shares = gate.softmax.probabilities(given)[:, :-1] if gate else given[:, :0]
        quantiles = distribution.quantile(np.tile(SHARES, len(given)), given.repeat(3, axis=0))
        numbers = [tuple(map(_number, row)) for row in quantiles.reshape(-1, 3)]
        headings = [
            *(
                _number(each) if math.isinf(each) else f"exactly {_number(each)}"
                for each in specials
            ),
            *("low (10%)", "median", "high (90%)"),
        ]
        rows = tuple(map(Row, labels, shares.tolist(), numbers))
        return card._replace(headings=tuple(headings), rows=rows, has_gate=bool(gate))

    def equations(self, child: int, measurement: Measurement) -> tuple[Equation, ...]:
        """One for each of the states by which a slope or the spread differs, if it is straight."""
        sizes = [self.network.sizes[parent] for parent in self.network.parents[child]]
        crossed = [axis for term in measurement.mean.terms if term.axes[1:] for axis in term.axes]
        splits = sorted({axis.parent for axis in crossed + measurement.log_spread.axes})
        splits = [at for at in splits if sizes[at]]
        if (
            not measurement.is_linear_gaussian
            or any(axis.can_skip for axis in measurement.mean.axes)
            or math.prod(sizes[at] for at in splits) > MAX_EQUATIONS
            or sum(size or 1 for size in sizes) >= MAX_COEFFICIENTS
        ):
            return ()
        return tuple(
            self.equation(child, measurement, dict(zip(splits, codes, strict=True)))
            for codes in product(*(range(sizes[at]) for at in splits))
        )

    def equation(self, child: int, measurement: Measurement, when: dict[int, int]) -> Equation:
        """With each category's usual state, or the one that the line is for, in the intercept."""
        family, names, states = self.network.parents[child], self.network.names, self.network.states
        base = np.zeros(len(family))
        for at, parent in enumerate(family):
            if states[parent]:
                base[at] = when.get(at, np.bincount(self.draws[:, parent].astype(int)).argmax())
        (intercept,), (sd,) = measurement.moments(base[None])

        def change(at: int, value: float) -> float:
            given = np.where(np.arange(len(base)) == at, value, base)
            return float(measurement.mean.at(given[None])[0, 0] - intercept)

        def terms() -> Iterator[tuple[str, str, str | None]]:
            for at, parent in enumerate(family):
                if not states[parent]:  # a step of the parent's own size loses no digits
                    step = float(abs(self.draws[:, parent]).max()) or 1.0
                    yield _signed(change(at, step) / step), names[parent], None
                for code, state in enumerate(states[parent]):
                    if at not in when and code != base[at]:
                        yield _signed(change(at, code)), names[parent], state

        conditions = [(names[family[at]], states[family[at]][code]) for at, code in when.items()]
        return Equation(conditions, _number(intercept), list(terms()), _number(sd))

    def label(self, variable: int, value: float) -> str:
        states = self.network.states[variable]
        return states[int(value)] if states else _number(value)


def _typical_cases(drawn: Floats, is_category: Flags) -> Floats:
    """The most central draw at each parent's states, or its low, middle and high numbers."""
    ranks = np.empty(drawn.shape)
    for at, column in enumerate(drawn.T):
        _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
        ranks[:, at] = ((counts.cumsum() - counts / 2) / len(drawn))[places]

    def central(is_near: Flags) -> int:
        rows = np.flatnonzero(is_near)[:100]
        gaps = abs(ranks[rows, None] - ranks[rows])
        return int(rows[np.where(is_category, (gaps > 0) / 2, gaps).sum(axis=(1, 2)).argmin()])

    found = []
    for column, has_states in zip(drawn.T, is_category, strict=True):
        numbers = np.sort(column[np.isfinite(column)])
        if has_states:
            found += [central(column == code) for code in np.unique(column)]
        elif len(numbers):
            ends = np.quantile(numbers, np.add.outer(SHARES, [-0.02, 0.02]), method="nearest")
            found += [central((low <= column) & (column <= high)) for low, high in ends]
    return np.unique(drawn[found], axis=0) if found else drawn[:1]


def _number(value: float) -> str:
    if value == NOT_APPLICABLE:
        return "not applicable"
    is_long = 10**DIGITS - 1 < abs(value) < 1e15
    return (f"{value:,.0f}" if is_long else f"{value + 0.0:.{DIGITS}g}").replace(
        "-", "\N{MINUS SIGN}"
    )


def _signed(value: float) -> str:
    sign = "\N{MINUS SIGN}" if value < 0 else "+"
    return f"{sign}\N{NO-BREAK SPACE}{_number(abs(value))}"
