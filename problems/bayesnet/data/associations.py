"""What other columns tell about one: whether it is codes, or has telling blanks."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers

Codes: TypeAlias = NDArray[np.int16]

MAX_ROWS = 5000  # an even sample of so many shows any pattern that is worth telling
MAX_GROUPS = 16  # for each column: its commonest states, or so many quantiles
MAX_COLUMNS = 300  # that are examined, and that are consulted; the work is their product
SURE = 1e-7  # a p-value that thousands of tries do not reach by chance
MIN_ROWS_A_VALUE = 5
MIN_ROUGHNESS = 0.55  # it is 1 for codes, and near 0 for a number that matters by its size
MAX_PERIOD, MIN_ROUGHNESS_AT_A_PERIOD = 12, 0.1  # a pattern that repeats shows a true number too
MIN_CHANGES = 0.25  # from one number to the next; bands of a quantity change less often
MIN_SHARE_PREDICTED = 0.3  # of the entropy of being blank
FAINT_SHARE_PREDICTED = 0.05  # less is as good as blank at random


class Groups(NamedTuple):
    """A sample of a table, as a 0 or 1 for each group of each column's values."""

    rows: Integers
    members: NDArray[np.float32]  # rows x groups
    columns: Integers  # of each group
    measurements: set[int]  # the columns whose groups run from the lowest values up

    @classmethod
    def of(cls, columns: Sequence[tuple[Codes, Floats | None]]) -> "Groups":
        """Each column comes as its codes and, if it is a measurement, its numbers."""
        rows, members, owners = evenly(len(columns[0][0]), MAX_ROWS), [], []
        for column in evenly(len(columns), MAX_COLUMNS):
            codes, numbers = columns[column]
            values, known = codes[rows], codes[rows] >= 0
            if numbers is not None and known.any():
                cuts = np.quantile(numbers[rows][known], np.arange(1, MAX_GROUPS) / MAX_GROUPS)
                values[known] = np.searchsorted(cuts, numbers[rows][known])
            distinct, counts = np.unique(values[known], return_counts=True)
            order = np.argsort(-counts if numbers is None else distinct, kind="stable")
            own = distinct[order[: MAX_GROUPS - 1]]
            members += [values[:, None] == own, (known & ~np.isin(values, own))[:, None]]
            owners += [column] * (len(own) + 1)
        measurements = {column for column in owners if columns[column][1] is not None}
        return cls(rows, np.hstack(members, dtype=np.float32), np.array(owners), measurements)

    def counts(self, is_chosen: Flags) -> Floats:
        """How many of some sampled rows each group has."""
        return np.asarray(is_chosen.astype(np.float32) @ self.members, np.float64)

    def gains(self, is_blank: Flags, sizes: Floats) -> Floats:
        """By column: what it tells, in nats, of which rows are blank in groups of these sizes."""
        blanks, owners = self.counts(is_blank), self.columns
        before = blank_entropy(np.bincount(owners, blanks), np.bincount(owners, sizes))
        return np.asarray(before - np.bincount(owners, blank_entropy(blanks, sizes)))


def evenly(count: int, most: int) -> Integers:
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def are_codes(groups: Groups, column: int, numbers: Floats) -> bool:
    """Whether rows with neighbouring numbers differ in other columns as much as any two rows do.

    This is von Neumann's ratio, on the groups that surely depend on the number.
    """
    numbers = numbers[groups.rows]
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    values, counts = values[counts >= MIN_ROWS_A_VALUE], counts[counts >= MIN_ROWS_A_VALUE]
    if len(values) < MIN_ROWS_A_VALUE:
        return False
    sums = (values[:, None] == numbers).astype(np.float32) @ groups.members
    neighbours, *farther = _roughness(sums[:, groups.columns != column], counts)
    if not neighbours > MIN_ROUGHNESS or min(farther) < MIN_ROUGHNESS_AT_A_PERIOD:
        return False
    # A near copy of a number jumps from one band to the next, but it passes each cut only once.
    below = [sums[:, groups.columns == at].cumsum(axis=1) for at in groups.measurements - {column}]
    return not (below and _roughness(np.hstack(below), counts)[0] < MIN_ROUGHNESS / 2)


def _roughness(sums: NDArray[np.float32], counts: Integers) -> list[float]:
    """At each lag, from values x groups; NaN if no group surely depends on the value."""
    lags, overall = range(1, min(MAX_PERIOD, len(counts) // 2) + 1), sums.sum(axis=0) / counts.sum()
    is_common = np.minimum(overall, 1 - overall) * np.median(counts) >= 1
    shares, overall = sums[:, is_common] / counts[:, None], overall[is_common]
    deviations = (shares - overall) / np.sqrt(overall * (1 - overall))
    dependent = scipy.special.chdtrc(len(counts) - 1, counts @ deviations**2) < SURE
    deviations, noise = deviations[:, dependent], 2 * np.mean(1 / counts)
    if not dependent.any() or (between_any := 2 * deviations.var(axis=0, ddof=1).mean()) <= noise:
        return [np.nan] * len(lags)
    steps = [np.mean((deviations[lag:] - deviations[:-lag]) ** 2) for lag in lags]
    return [(step - noise) / (between_any - noise) for step in steps]


def numbers_groups(numbers: Floats, others: Sequence[NDArray[Any]], is_named: bool) -> bool:
    """Whether another column is alike in rows that share a number, and jumps between numbers.

    A quantity would make rows alike whose values are close, or a period apart. Unless the name
    says that these are groups, the jumps must exceed the differences within a number.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(numbers)))
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    earlier = np.arange(len(rows)) - np.searchsorted(numbers[rows], numbers[rows])
    rows = rows[earlier < max(MIN_ROWS_A_VALUE, MAX_ROWS / np.sum(earlier == 0))][:MAX_ROWS]
    _, firsts, sizes = np.unique(numbers[rows], return_index=True, return_counts=True)
    if (freedom := len(rows) - len(sizes)) < MAX_PERIOD:
        return False
    cells = np.column_stack([others[at][rows] for at in evenly(len(others), MAX_COLUMNS)])
    cells = scipy.stats.rankdata(cells, axis=0, nan_policy="omit")
    cells = np.where(np.isnan(cells), np.isfinite(cells).sum(axis=0) / 2, cells)
    means = np.add.reduceat(cells, firsts) / sizes[:, None]
    within = ((cells - means.repeat(sizes, axis=0)) ** 2).sum(axis=0) / freedom
    noise, lags = within * np.mean(1 / sizes), range(1, min(MAX_PERIOD, len(sizes) // 2) + 1)
    near = np.min([((means[lag:] - means[:-lag]) ** 2).mean(axis=0) / 2 for lag in lags], axis=0)
    is_sure = near > noise * scipy.special.fdtri(len(sizes) / 2, freedom, 1 - SURE)
    is_rough = near - noise > MIN_ROUGHNESS_AT_A_PERIOD * (means.var(axis=0, ddof=1) - noise)
    is_rough &= (np.diff(means, axis=0) != 0).mean(axis=0) > MIN_CHANGES
    return bool((is_sure & is_rough & (is_named | (near - noise > within))).any())


def predictors_of_blanks(
    groups: Groups, codes: Sequence[Codes], min_share: float = MIN_SHARE_PREDICTED
) -> Iterator[tuple[int, int]]:
    """Columns with blanks, each with the column whose value best tells where they are."""
    is_blank = np.column_stack([column[groups.rows] < 0 for column in codes])
    gappy = np.flatnonzero(is_blank.any(axis=0))
    gappy = gappy[np.argsort(-is_blank[:, gappy].sum(axis=0), kind="stable")[:MAX_COLUMNS]]
    sizes = groups.members.sum(axis=0, dtype=np.float64)
    freedom = np.maximum(np.bincount(groups.columns, sizes > 0) - 1, 1)
    for column in sorted(gappy.tolist()):
        gains = groups.gains(is_blank[:, column], sizes)
        overall = blank_entropy(is_blank[:, column].sum(), len(is_blank))
        best = int(gains.argmax())
        is_sure = scipy.special.chdtrc(freedom[best], 2 * gains[best]) < SURE
        if is_sure and gains[best] > min_share * overall:
            yield column, best


def blank_entropy(blanks: Any, rows: Any) -> Floats:
    """Of being blank, summed over the rows."""
    others = rows - blanks
    return np.asarray(
        scipy.special.xlogy(rows, rows)
        - scipy.special.xlogy(blanks, blanks)
        - scipy.special.xlogy(others, others)
    )
