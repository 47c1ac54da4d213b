"""Each edge's curve beside the data's own means, as summaries that hold no row."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import scipy

from edakit.arrays import Floats, Integers
from problems.bayesnet.data.skips import skipped_states
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.network.distributions import Measurement
from problems.bayesnet.network.findings.cross_tables import MIN_ROWS, Groups, group_means, groups_of
from problems.bayesnet.network.findings.records import Curve
from problems.bayesnet.network.fitting import FittedDistributions
from problems.bayesnet.network.probabilities import MAX_CELLS, Parents, batches, cells_of

MAX_GROUPS = 24  # the hours of a day
MAX_STATES = 10  # of the child, the commonest
NODES = np.linspace(-4, 4, 17)  # of the trapezoid rule for a standard normal


def edge_curves(table: Table, parents: Parents, fitted: Sequence[Any]) -> tuple[Curve | None, ...]:
    """In the order of the edges. None where there are too few rows, or a table is too large."""
    intervals = int(np.clip(math.sqrt(table.rows) / 3, 3, MAX_GROUPS))

    @cache
    def groups(variable: int) -> Groups:
        return groups_of(table, variable, MAX_GROUPS, intervals)

    def curves(child: int) -> Iterator[Curve | None]:
        family = parents[child]
        cells = cells_of(table, [child, *family])
        is_own = table.is_natural[:, child] & ~groups(child).is_skipped
        rows = np.flatnonzero(~np.isnan(cells).any(axis=1) & is_own)
        is_vast = isinstance(fitted, FittedDistributions) and fitted.cells(child) > MAX_CELLS
        if is_vast or not (family and len(rows)):
            yield from [None] * len(family)
            return
        states, observed, expected = outcomes(table, child, fitted[child], cells[rows])
        for at, parent in enumerate(family, 1):
            numbers = None if table.sizes[parent] else cells[rows, at]
            yield _curve(table, rows, groups(parent), numbers, states, observed, expected)

    return tuple(curve for child in range(len(fitted)) for curve in curves(child))


def outcomes(
    table: Table, child: int, distribution: Any, cells: Floats
) -> tuple[tuple[int, ...] | None, Floats, Floats]:
    """The states to follow, and for each of them or for the number: each row's own and expected."""
    states = table.states[child]
    if not states:
        own = cells[:, 0].clip(*distribution.usual_range)
        return None, own[None], expected_means(distribution, cells[:, 1:])[None]
    is_answer = ~skipped_states(table, child)
    counts = np.bincount(cells[:, 0].astype(np.int64), minlength=len(states))
    kept = np.sort([at for at in np.argsort(-counts, kind="stable") if is_answer[at]][:MAX_STATES])
    expected = np.empty((len(kept), len(cells)))
    for batch in batches(len(cells), len(states)):
        chances = distribution.probabilities(cells[batch, 1:])
        expected[:, batch] = chances[:, kept].T / np.maximum(chances @ is_answer, 1e-300)
    return tuple(kept.tolist()), (cells[:, 0] == kept[:, None]).astype(np.float64), expected


def expected_means(own: Measurement, given: Floats) -> Floats:
    """For each row, given that it was asked."""
    (centres, spreads), means = own.moments(given), np.zeros(len(given))
    shares = scipy.special.softmax(-(NODES**2) / 2)
    for residual, share in zip(own.shape.inverse(NODES), shares, strict=True):
        values = own.warp.inverse(centres + spreads * residual).clip(own.floor, own.ceiling)
        means += share * values.clip(*own.usual_range)
    if not own.gate:
        return means
    chances, is_spike = own.gate.softmax.probabilities(given), np.isfinite(own.specials)
    spikes, rest = chances[:, :-1][:, is_spike], chances[:, -1]
    total = spikes @ np.compress(is_spike, own.specials) + rest * means
    return np.asarray(total / np.maximum(spikes.sum(axis=1) + rest, 1e-300))


def _curve(
    table: Table,
    rows: Integers,
    groups: Groups,
    numbers: Floats | None,
    states: tuple[int, ...] | None,
    observed: Floats,
    expected: Floats,
) -> Curve | None:
    of_row, counts = groups.of_row[rows].astype(np.int64), table.row_counts[rows]
    sizes = np.bincount(of_row - UNKNOWN, counts, len(groups.names) + 1)[1:]
    if len(kept := np.flatnonzero(sizes >= MIN_ROWS)) < 2:
        return None
    is_used = np.isin(of_row, kept)
    group, weights = np.searchsorted(kept, of_row[is_used]), table.row_weights[rows][is_used]

    def means(values: Floats) -> Floats:
        return np.array([group_means(each, group, weights, len(kept)) for each in values])

    own = means(observed[:, is_used])
    effective = np.bincount(group, weights) ** 2 / np.bincount(group, weights**2 / counts[is_used])
    if states:  # Agresti and Coull's, so that a share of 0 has an error too
        shares = (own * effective + 2) / (effective + 4)
        errors = np.sqrt(shares * (1 - shares) / (effective + 4))
    else:
        scale = abs(observed).max() or 1  # or the squares could overflow
        squares = means(((observed[:, is_used] - own[:, group]) / scale) ** 2)
        errors = scale * np.sqrt(squares / np.maximum(effective - 1, 1))
    places = None if numbers is None else _plain(means(numbers[None, is_used]))[0]
    figures = map(_plain, (own, errors, means(expected[:, is_used])))
    names = tuple(groups.names[at] for at in kept)
    return Curve(names, places, int(sizes[kept].sum()), states, *figures)


def _plain(numbers: Floats) -> tuple[tuple[float, ...], ...]:
    """To about the fifth digit of their range, which keeps files short."""
    digits = 4 - math.floor(math.log10(np.ptp(numbers) or abs(numbers).max() or 1))
    return tuple(tuple(round(number, digits) for number in row) for row in numbers.tolist())
