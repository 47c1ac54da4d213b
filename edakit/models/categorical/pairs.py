"""How each variable of some solutions depends on each other one."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.compiled import as_int64, inner, kernel, popcount
from edakit.spaces.labels import MAX_LABELS

MAX_VARIABLES = 10_000  # 800 MB a matrix
MAX_MODELLED = 5_000  # for a model, which holds two or three matrices at once


class PairStatistics:
    """Joint counts, entropies, mutual information and chi-square for all pairs of variables.

    Each matrix is variables x variables and symmetric, and is computed when it is first read.
    Entropies are in nats.

    Args:
        solutions: Label indexes, with a row for each solution, on at most 10,000 variables.

    >>> pairs = PairStatistics([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]])
    >>> pairs.chi_square[0].tolist()
    [4.0, 4.0, 0.0]
    """

    def __init__(self, solutions: ArrayLike) -> None:
        self._solutions = codes = np.asarray(solutions)
        if codes.ndim != 2 or not codes.size or codes.dtype.kind not in "biu":
            raise ValueError(
                "pair statistics need a 2-D array of label indexes with at least one solution, "
                f"not an array of {codes.dtype} with shape {codes.shape}"
            )
        self._labels = int(codes.max()) + 1
        if codes.min() < 0 or self._labels > MAX_LABELS:
            raise ValueError(f"a label index must be from 0 to {MAX_LABELS - 1:,}")
        if codes.shape[1] > MAX_VARIABLES:
            raise ValueError(
                f"pair statistics take at most {MAX_VARIABLES:,} variables, not {codes.shape[1]:,}"
            )

    def counts(self, first: int, second: int) -> Integers:
        """The joint counts of two variables, with a row for each label of the first.

        Each axis ends at the highest label that its variable has in these solutions.
        """
        rows, columns = self._solutions[:, [first, second]].T.astype(np.int64)
        shape = rows.max() + 1, columns.max() + 1
        return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)

    @cached_property
    def joint_entropy(self) -> Floats:
        """The entropy of each pair. The diagonal holds each variable's own entropy."""
        return self._sum_over_cells(is_chi_square=False)

    @cached_property
    def mutual_information(self) -> Floats:
        """H(a) + H(b) - H(a, b), which is 0 for independent variables."""
        entropies = self.joint_entropy.diagonal()
        information = entropies + entropies[:, None]
        information -= self.joint_entropy
        return np.maximum(information, 0, out=information)

    @cached_property
    def chi_square(self) -> Floats:
        """Pearson's statistic for the test of independence, with no continuity correction."""
        statistics = self._sum_over_cells(is_chi_square=True)
        statistics -= 1
        statistics *= len(self._solutions)
        return np.maximum(statistics, 0, out=statistics)

    @cached_property
    def labels_seen(self) -> Integers:
        """The number of labels that each variable takes in these solutions."""
        changes = np.diff(np.sort(self._solutions, axis=0, kind="stable"), axis=0)
        return np.asarray(np.count_nonzero(changes, axis=0) + 1, np.int64)

    def _sum_over_cells(self, is_chi_square: bool) -> Floats:
        rows, variables = self._solutions.shape
        sums, terms = np.empty((variables, variables)), entropy_terms(rows)
        if self._labels <= 2:
            _sum_for_bits(as_bits(self._solutions.T), terms, is_chi_square, sums)
        else:
            columns = np.array(self._solutions.T, np.uint16, order="C")
            seen = min(self._labels, rows)
            totals, cells = np.zeros((variables, seen), np.int64), np.zeros((seen, seen), np.int32)
            _renumber(columns, np.empty(self._labels, np.int64), totals)
            _sum_for_labels(columns, totals, cells, terms, is_chi_square, sums)
        return sums


def check_pairs(model: object, variables: int, most: int = MAX_MODELLED) -> None:
    """Refuse a problem that is too wide for a model that weighs all pairs in each generation."""
    if variables > most:
        raise ValueError(
            f"{type(model).__name__} takes at most {most:,} variables, "
            f"and this problem has {variables:,}"
        )


def as_bits(flags: Solutions) -> Words:
    """Each row of zeros and ones as a set, 64 to a word."""
    bits = np.zeros((len(flags), -(-flags.shape[1] // 64) * 64), np.uint8)
    bits[:, : flags.shape[1]] = flags
    return np.packbits(bits, axis=1, bitorder="little").view(np.uint64)


def entropy_terms(rows: int) -> Floats:
    """What a cell of each count, from 0 to `rows`, adds to an entropy."""
    counts = np.arange(rows + 1.0)
    return np.asarray(counts / rows * np.log(rows / np.maximum(counts, 1)))


@inner
def _ratio(count: int, first_total: int, second_total: int) -> float:
    """Chi-square is rows x (the sum of these over the cells - 1)."""
    return count * count / (first_total * second_total) if count else 0.0


@kernel
def _sum_for_bits(columns: Words, terms: Floats, is_chi_square: bool, sums: Floats) -> None:
    rows, ones = len(terms) - 1, np.empty(len(columns), np.int64)
    # From the last variable back, so that the diagonal gives each count of ones before its use.
    for first in range(len(columns) - 1, -1, -1):
        for second in range(first, len(columns)):
            both = 0
            for word in range(columns.shape[1]):
                both += popcount(columns[first, word] & columns[second, word])
            if second == first:
                ones[first] = both
            a, b = ones[first], ones[second]
            neither = rows - a - b + both
            if is_chi_square:
                total = _ratio(both, a, b) + _ratio(a - both, a, rows - b)
                total += _ratio(b - both, rows - a, b) + _ratio(neither, rows - a, rows - b)
            else:
                total = terms[both] + terms[a - both] + terms[b - both] + terms[neither]
            sums[first, second] = sums[second, first] = total


@kernel
def _renumber(columns: Solutions, numbers: Integers, totals: Integers) -> None:
    """Number the labels that occur in each column from 0 on, in place, and count each."""
    for variable in range(len(columns)):
        column, seen = columns[variable], 0
        for label in column:
            numbers[label] = -1
        for row in range(len(column)):
            if numbers[column[row]] < 0:
                numbers[column[row]] = seen
                seen += 1
            column[row] = numbers[column[row]]
            totals[variable, column[row]] += 1


@kernel
def _sum_for_labels(
    columns: Solutions,
    totals: Integers,
    cells: Solutions,
    terms: Floats,
    is_chi_square: bool,
    sums: Floats,
) -> None:
    """`cells` is all zeros between pairs. Where they outnumber the rows, the rows find them."""
    rows, width = columns.shape[1], len(cells)
    for first in range(len(columns)):
        for second in range(first, len(columns)):
            one, other, total = columns[first], columns[second], 0.0
            for row in range(rows):
                cells[one[row], other[row]] += 1
            is_sparse = width * width > rows
            for visit in range(rows if is_sparse else width * width):
                a = as_int64(one[visit]) if is_sparse else visit // width
                b = as_int64(other[visit]) if is_sparse else visit % width
                count, cells[a, b] = cells[a, b], 0
                if is_chi_square:
                    total += _ratio(as_int64(count), totals[first, a], totals[second, b])
                else:
                    total += terms[count]
            sums[first, second] = sums[second, first] = total
