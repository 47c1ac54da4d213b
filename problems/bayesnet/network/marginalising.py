"""Summing and integrating the blanks of rows out of a network's density.

A row's density has a factor for each variable given its parents. Blanks that share a factor form a
group, and groups are independent of one another. Each is filled in many ways, its points: with
every combination of states, with a grid of values, or by likelihood weighting.

`cells` are rows x variables, with NaN for a blank. `factors` marks those that are to count.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np
from scipy.special import ndtr

from edakit.arrays import Flags, Floats, Integers
from problems.bayesnet.network.probabilities import CELLS_AT_ONCE, Model, Parents

Fill: TypeAlias = Callable[[int, Integers, Floats], Floats]
"""A blank's value at each point, from its variable, its groups and its parents' values."""

MAX_COMBINATIONS = 4096
POINTS = 256  # of a grid, and of likelihood weighting
GRID_REACH = 7.0  # in normal scores
NEGLIGIBLE = 12.0  # nats below a grid's peak: five standard deviations of a normal one
MIN_PEAK_POINTS = 10  # a narrower peak gets a finer grid
MAX_GRIDS = 6


class Points(NamedTuple):
    """Some groups. The weights of a group's points add up to the probability of what is known."""

    rows: Integers
    log_weights: Floats
    """Groups x points."""
    filled: dict[int, tuple[Integers, Floats]]
    """For a variable, the groups in which it is blank, and its values at their points."""


def with_ancestors(parents: Parents, order: Sequence[int], factors: Flags) -> Flags:
    """Add the ancestors of the marked cells. Any other blank sums to 1, and so drops out."""
    for child in reversed(order):
        for parent in parents[child]:
            factors[:, parent] |= factors[:, child]
    return factors


def group_factors(parents: Parents, cells: Floats, factors: Flags) -> Integers:
    """Rows x variables: the group of each factor, numbered from 0, or -1 if it holds no blank."""
    is_blank, groups = np.isnan(cells) & factors, np.full(cells.shape, -1)
    if not is_blank.any():
        return groups
    from scipy.sparse import coo_array, csgraph  # slow to load

    places = np.arange(cells.size).reshape(cells.shape)
    has_blank, links = is_blank.copy(), [np.empty((0, 2), np.int64)]
    for child in np.flatnonzero(factors.any(axis=0)):
        for parent in parents[child]:
            rows = np.flatnonzero(is_blank[:, parent] & factors[:, child])
            has_blank[rows, child] = True
            links.append(places[rows[:, None], np.array([parent, child])])
    starts, ends = np.concatenate(links).T
    graph = coo_array((np.ones(len(starts)), (starts, ends)), (cells.size, cells.size))
    parts = csgraph.connected_components(graph, directed=False)[1]
    groups[has_blank] = np.unique(parts[has_blank.ravel()], return_inverse=True)[1]
    return groups


def fill_groups(network: Model, cells: Floats, groups: Integers) -> Iterator[Points]:
    """The points of every group, in batches of bounded size."""
    rows, variables = np.nonzero(groups >= 0)
    if not len(rows):
        return
    from scipy.sparse import csr_array  # slow to load

    owners, is_blank = groups[rows, variables], np.isnan(cells[rows, variables])
    members = csr_array(
        (np.ones(len(rows)), (owners, variables)), (owners.max() + 1, cells.shape[1])
    )
    row_of = np.empty(members.shape[0], np.int64)
    row_of[owners] = rows

    sizes = np.array(network.sizes)[variables]
    blanks, numbers = np.bincount(owners, is_blank), np.bincount(owners, is_blank & (sizes == 0))
    bits = np.ceil(np.bincount(owners, is_blank * np.log2(np.maximum(sizes, 1))) - 1e-9)
    is_listed = (numbers == 0) & ((bits <= np.log2(MAX_COMBINATIONS)) | (blanks == 1))
    is_gridded = (numbers == 1) & (blanks == 1)
    ways = [
        (is_listed & (bits == own), 2 ** int(own), _Batch.listed)
        for own in np.unique(bits[is_listed])
    ]
    ways += [(is_gridded, POINTS, _Batch.gridded), (~is_listed & ~is_gridded, POINTS, _Batch.drawn)]

    widths = np.bincount(owners, 1 + sizes + np.array(list(map(len, network.parents)))[variables])
    for is_chosen, points, way in ways:
        chosen = np.flatnonzero(is_chosen)
        batch_of = widths[chosen].cumsum() * points // (2 * CELLS_AT_ONCE)
        for batch in np.split(chosen, np.flatnonzero(np.diff(batch_of)) + 1):
            if len(batch):
                yield way(_Batch(network, cells, row_of[batch], members[batch].tocsc(), points))


@attrs.frozen
class _Batch:
    """Groups that are filled in the same way."""

    network: Model
    cells: Floats
    rows: Integers
    members: Any
    """Groups x variables, sparse: the factors of each group."""
    points: int

    def listed(self) -> Points:
        """Exactly, by every combination of states."""
        combinations = np.ones((len(self.rows), 1), np.int64)

        def fill(variable: int, groups: Integers, given: Floats) -> Floats:
            states = np.arange(self.points) // combinations[groups] % self.network.sizes[variable]
            combinations[groups] *= self.network.sizes[variable]
            return np.asarray(states, np.float64)

        found = self._weigh(fill, is_drawn=False)
        found.log_weights[np.arange(self.points) >= combinations] = -np.inf  # these repeat others
        return found

    def gridded(self) -> Points:
        """A lone measurement, by a grid of its own normal scores that closes in on the peak."""
        scores = np.tile(np.linspace(-GRID_REACH, GRID_REACH, self.points), (len(self.rows), 1))

        def fill(variable: int, groups: Integers, given: Floats) -> Floats:
            return self._draw(variable, ndtr(scores[groups]), given)

        for _ in range(MAX_GRIDS):
            found, steps = self._weigh(fill, is_drawn=True), scores[:, 1] - scores[:, 0]
            logs = found.log_weights
            logs += np.log(steps / np.sqrt(2 * np.pi))[:, None] - scores**2 / 2
            is_peak = logs >= logs.max(axis=1, keepdims=True) - NEGLIGIBLE
            low = np.where(is_peak, scores, np.inf).min(axis=1) - steps
            high = np.where(is_peak, scores, -np.inf).max(axis=1) + steps
            if not (is_narrow := high - low < MIN_PEAK_POINTS * steps).any():
                break
            scores[is_narrow] = np.linspace(low, high, self.points, axis=1)[is_narrow]
        return found

    def drawn(self) -> Points:
        """By likelihood weighting. All rows use the same draws, so none depends on the others."""

        def fill(variable: int, groups: Integers, given: Floats) -> Floats:
            return self._draw(variable, np.tile(_strata(variable), (len(groups), 1)), given)

        found = self._weigh(fill, is_drawn=True)
        return found._replace(log_weights=found.log_weights - np.log(self.points))

    def _draw(self, variable: int, uniforms: Floats, given: Floats) -> Floats:
        values: Floats = self.network.distributions[variable].draw(uniforms.ravel(), given)
        return values.reshape(uniforms.shape)

    def _weigh(self, fill: Fill, is_drawn: bool) -> Points:
        """Fill the blanks, parents first. A value drawn by its own factor is not weighed by it."""
        found = Points(self.rows, np.zeros((len(self.rows), self.points)), {})

        def values(variables: tuple[int, ...], groups: Integers) -> Floats:
            known = self.cells[np.ix_(self.rows[groups], np.array(variables, np.int64))].T
            columns = np.repeat(known[:, :, None], self.points, axis=2)
            for column, variable in zip(columns, variables, strict=True):
                if (is_blank := np.isnan(column[:, 0])).any():
                    owners, own_values = found.filled[variable]
                    column[is_blank] = own_values[np.searchsorted(owners, groups[is_blank])]
            return columns.reshape(len(variables), len(groups) * self.points).T

        starts = self.members.indptr
        for variable in self.network.order:
            if starts[variable] == starts[variable + 1]:
                continue
            groups = self.members.indices[starts[variable] : starts[variable + 1]]
            family = self.network.parents[variable]
            is_blank = np.isnan(self.cells[self.rows[groups], variable])
            if len(blank := groups[is_blank]):
                found.filled[variable] = blank, fill(variable, blank, values(family, blank))
            if len(weighed := groups[~is_blank] if is_drawn else groups):
                both = values((variable, *family), weighed)
                logs = self.network.distributions[variable].log_probability(both[:, 0], both[:, 1:])
                found.log_weights[weighed] += logs.reshape(-1, self.points)
        return found


@cache
def _strata(variable: int) -> Floats:
    """One column of a Latin hypercube."""
    return (np.random.default_rng(variable).permutation(POINTS) + 0.5) / POINTS
