"""How well a network's distributions fit some rows, variable by variable and edge by edge."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats
from edakit.dag import standardise
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.distributions import Measurement
from problems.bayesnet.network.findings.cross_tables import groups_of
from problems.bayesnet.network.findings.curves import MAX_GROUPS, edge_curves, outcomes
from problems.bayesnet.network.findings.records import Curve
from problems.bayesnet.network.probabilities import Model, cells_of

STANDARD_ERRORS = 3  # of a group's mean, which are put down to chance
COVERED = 0.9


class VariableFit(NamedTuple):
    """A variable given its parents, over the rows in which it was answered and they are known."""

    variable: str
    """Its name."""
    rows: int
    """The number of those rows. If there are none, the figures are NaN."""
    explained: float
    """The share of its variance that its parents explain (R²); for a category, of its states'."""
    coverage: float
    """For a measurement, the share of values within their 90% intervals; otherwise NaN."""
    log_likelihood: float
    """The mean over the rows, in nats."""


class EdgeFit(NamedTuple):
    """The group of a parent's values in which the network is most wrong about the child."""

    parent: str
    """The parent's name."""
    child: str
    """The child's name."""
    gap: float
    """The error beyond three standard errors, in standard deviations of the child; 0 is a fit."""
    where: str
    """The parent's state, or the range of its values."""
    state: str | None
    """The child's state whose shares follow; None if they are its means."""
    observed: float
    """In those rows."""
    expected: float
    """By the network, given each of those rows' parents."""


@attrs.frozen(repr=False)
class Check:
    """How well a network fits a table. Each of its two lists makes a data frame."""

    variables: list[VariableFit]
    """In the network's order."""
    edges: list[EdgeFit]
    """The worst first. An edge is left out if there are too few rows to draw its curve."""

    def __repr__(self) -> str:
        return "\n\n".join(_text(rows) for rows in (self.variables, self.edges) if rows)


def check(network: Model, table: Table) -> Check:
    """The table has the network's variables and states."""
    curves = iter(edge_curves(table, network.parents, network.distributions))
    variables, edges = [], []
    for child, family in enumerate(network.parents[: table.timeline and table.timeline.present]):
        fit, deviations = _variable_fit(network, table, child)
        variables.append(fit)
        for parent, curve in zip(family, curves, strict=False):
            if curve:
                edges.append(_edge_fit(network, parent, child, curve, deviations))
    return Check(variables, sorted(edges, key=lambda edge: -edge.gap))


def _variable_fit(network: Model, table: Table, child: int) -> tuple[VariableFit, Floats]:
    """With the standard deviation of the variable, or of each state that its curves follow."""
    cells, own = cells_of(table, [child, *network.parents[child]]), network.distributions[child]
    rows = ~np.isnan(cells).any(axis=1) & ~groups_of(table, child, MAX_GROUPS, 1).is_skipped
    rows &= table.is_natural[:, child]
    if not (count := int(table.row_counts @ rows)):
        return VariableFit(network.names[child], 0, math.nan, math.nan, math.nan), np.empty(0)
    cells, shares = cells[rows], table.row_weights[rows] / (table.row_weights @ rows)
    values, given = cells[:, 0], cells[:, 1:]
    _, observed, expected = outcomes(table, child, own, cells)
    _, deviations = standardise(observed.T, shares)
    explained = coverage = math.nan
    if unit := math.hypot(*deviations):
        explained = 1 - float((((observed - expected) / unit) ** 2).sum(axis=0) @ shares)
    if isinstance(own, Measurement) and (rest := shares * ~np.isin(values, own.specials)).any():
        ends = (np.full(len(given), (1 + side * COVERED) / 2) for side in (-1, 1))
        low, high = (own.rounded(own.quantile(end, given)) for end in ends)
        coverage = float(np.average((low <= values) & (values <= high), weights=rest))
    logs = own.log_probability(values, given)[shares > 0] @ shares[shares > 0]
    return VariableFit(network.names[child], count, explained, coverage, float(logs)), deviations


def _edge_fit(network: Model, parent: int, child: int, curve: Curve, deviations: Floats) -> EdgeFit:
    errors = abs(np.subtract(curve.observed, curve.fitted)) - STANDARD_ERRORS * np.array(
        curve.errors
    )
    gaps = errors / np.where(deviations, deviations, 1)[:, None]
    at, group = np.unravel_index(gaps.argmax(), gaps.shape)
    return EdgeFit(
        network.names[parent],
        network.names[child],
        max(float(gaps.max()), 0.0),
        curve.groups[group],
        network.states[child][curve.states[at]] if curve.states else None,
        curve.observed[at][group],
        curve.fitted[at][group],
    )


def _text(rows: Sequence[VariableFit] | Sequence[EdgeFit]) -> str:
    """Names to the left of their columns, and numbers to the right."""

    def cell(value: object) -> str:
        if isinstance(value, str):
            return repr(value)[1:-1]  # with control characters spelt out
        if not isinstance(value, int | float) or math.isnan(value):
            return ""
        return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"

    columns = []
    for heading, *values in zip(rows[0]._fields, *rows, strict=True):
        cells = [heading, *map(cell, values)]
        width, is_number = max(map(len, cells)), isinstance(values[0], int | float)
        columns.append([each.rjust(width) if is_number else each.ljust(width) for each in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
