"""How far apart variables are: 1 - mutual information / joint entropy, for every pair."""

import numpy as np

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.compiled import kernel, popcount

# Labels are counted row by row, some 64 times slower than bits, so from the last rows only.
MAX_COUNTED_ROWS = 512
# Equal columns come out a few roundings from zero.
ROUNDING = 1e-9


def distances(solutions: Solutions) -> Floats:
    """0 for two columns that determine each other and 1 for independent ones, in scipy's order."""
    if solutions.max() > 1:
        columns = np.ascontiguousarray(solutions[-MAX_COUNTED_ROWS:].T)
        return _between_labels(columns, int(columns.max()) + 1)
    bits = np.zeros((solutions.shape[1], -(-len(solutions) // 64) * 64), np.uint8)
    bits[:, : len(solutions)] = solutions.T
    return _between_bits(np.packbits(bits, axis=1).view(np.uint64), len(solutions))


@kernel
def _entropy_terms(rows: int) -> Floats:
    """What a cell of each count adds to an entropy."""
    terms = np.zeros(rows + 1)
    for count in range(1, rows):
        terms[count] = count / rows * np.log(rows / count)
    return terms


@kernel
def _distance(separate: float, joint: float) -> float:
    """From the sum of two entropies, and their joint entropy."""
    distance = 2 - separate / joint if joint > 0 else 1.0
    return distance if distance > ROUNDING else 0.0


@kernel
def _shared_ones(columns: Words, first: int, second: int) -> int:
    count = 0
    for word in range(columns.shape[1]):
        count += popcount(columns[first, word] & columns[second, word])
    return count


@kernel
def _between_bits(columns: Words, rows: int) -> Floats:
    variables, terms = len(columns), _entropy_terms(rows)
    ones, entropies = np.empty(variables, np.int64), np.empty(variables)
    for variable in range(variables):
        ones[variable] = _shared_ones(columns, variable, variable)
        entropies[variable] = terms[ones[variable]] + terms[rows - ones[variable]]
    pairs, pair = np.empty(variables * (variables - 1) // 2), 0
    for first in range(variables):
        for second in range(first + 1, variables):
            both = _shared_ones(columns, first, second)
            joint = terms[both] + terms[ones[first] - both] + terms[ones[second] - both]
            joint += terms[rows - ones[first] - ones[second] + both]
            pairs[pair] = _distance(entropies[first] + entropies[second], joint)
            pair += 1
    return pairs


@kernel
def _joint_entropy(
    first: Integers, second: Solutions, width: int, terms: Floats, counts: Integers
) -> float:
    """`counts` is all zeros before and after: only the cells that occur are visited."""
    for row in range(len(first)):
        counts[second[row] * width + first[row]] += 1
    entropy = 0.0
    for row in range(len(first)):
        cell = second[row] * width + first[row]
        entropy += terms[counts[cell]]
        counts[cell] = 0
    return entropy


@kernel
def _renumber(column: Solutions, numbers: Integers, codes: Integers) -> int:
    """Number the labels that occur from 0 on, into `codes`, and count them."""
    for label in column:
        numbers[label] = -1
    count = 0
    for row, label in enumerate(column):
        if numbers[label] < 0:
            numbers[label] = count
            count += 1
        codes[row] = numbers[label]
    return count


@kernel
def _between_labels(columns: Solutions, labels: int) -> Floats:
    variables, rows = columns.shape
    terms, counts = _entropy_terms(rows), np.zeros(labels * min(labels, rows), np.int64)
    numbers, codes = np.empty(labels, np.int64), np.empty(rows, np.int64)
    entropies = np.empty(variables)
    for variable in range(variables):
        width = _renumber(columns[variable], numbers, codes)
        entropies[variable] = _joint_entropy(codes, columns[variable], width, terms, counts)
    pairs, pair = np.empty(variables * (variables - 1) // 2), 0
    for first in range(variables):
        width = _renumber(columns[first], numbers, codes)
        for second in range(first + 1, variables):
            joint = _joint_entropy(codes, columns[second], width, terms, counts)
            pairs[pair] = _distance(entropies[first] + entropies[second], joint)
            pair += 1
    return pairs
