"""Counting with AND and popcount: quick for small families, and for many families at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Words
from edakit.compiled import as_int64, inner, popcount
from edakit.dag.counting.data import Data
from edakit.dag.counting.terms import Terms, configurations, prior_of_cell, term
from edakit.dag.scores.base import Rule


class Groups(NamedTuple):
    """Rows split into groups, twice: each split reads one side and writes the other.

    A group is a run of entries, and an entry is some of the rows of one word.
    """

    words: NDArray[np.uint32]  # sides x entries
    masks: Words  # sides x entries
    starts: Integers  # sides x groups


class StateCounts(NamedTuple):
    """One number for each state of each variable."""

    in_cell: Integers
    in_configuration: Integers
    priors: Floats
    sums: Floats


def new_groups(data: Data) -> Groups:
    shape = (2, 64 * len(data.bits) + 2)
    return Groups(np.empty(shape, np.uint32), np.empty(shape, np.uint64), np.empty(shape, np.int64))


def new_state_counts(data: Data) -> StateCounts:
    states = data.bits.shape[1]
    return StateCounts(*np.zeros((2, states), np.int64), *np.zeros((2, states)))


@inner
def _select(
    data: Data, groups: Groups, side: int, group: int, state: int, end: int
) -> tuple[int, int, bool]:
    """Write a group's rows that have `state` to the other side, from `end` on.

    Gives the new end, the number of those rows, and whether they are the whole group. A loop that
    only counted would be vectorised, and its gathers are slower than this.
    """
    rows, left = 0, np.uint64(0)
    words, masks = groups.words[side], groups.masks[side]
    new_words, new_masks = groups.words[1 - side], groups.masks[1 - side]
    for entry in range(
        np.uint64(groups.starts[side, group]), np.uint64(groups.starts[side, group + 1])
    ):
        word, whole = words[entry], masks[entry]
        mask = whole & data.bits[word, np.uint64(state)]
        new_words[np.uint64(end)], new_masks[np.uint64(end)] = word, mask
        end += mask != 0
        rows += popcount(mask) << (data.log_weight[word] & 63)
        left |= whole ^ mask
    return end, rows, bool(left == 0)


@inner
def _group_by(data: Data, groups: Groups, child: int, variables: Integers) -> tuple[int, int]:
    """One group for each observed configuration: the side that holds them, and their number."""
    occupied = data.occupied[data.row_set[child]]
    for word in range(len(occupied)):
        groups.words[0, word], groups.masks[0, word] = word, occupied[word]
    groups.starts[0, 0], groups.starts[1, 0], groups.starts[0, 1] = 0, 0, len(occupied)
    side, count = 0, 1
    for variable in variables:
        made, first = 0, data.first_state[variable]
        for group in range(count):
            for state in range(first, first + data.sizes[variable]):
                start = groups.starts[1 - side, made]
                end = _select(data, groups, side, group, state, start)[0]
                groups.starts[1 - side, made + 1] = end
                made += end > start
        side, count = 1 - side, made
    return side, count


@inner
def fit_by_bits(
    data: Data, groups: Groups, terms: Terms, child: int, parents: Integers, prior: float
) -> float:
    """A family's score before its penalty."""
    side, count = _group_by(data, groups, child, parents)
    first, size, fit = data.first_state[child], data.sizes[child], 0.0
    for group in range(count):
        total = 0
        for state in range(first, first + size):
            rows = _select(data, groups, side, group, state, as_int64(0))[1]
            fit += term(terms, rows, prior)
            total += rows
        fit -= term(terms, total, prior * size)
    return fit


@inner
def count_states(data: Data, words: NDArray[np.uint32], masks: Words, counts: Integers) -> None:
    """How many of these rows have each state of each variable."""
    bits, log_weight, entry = data.bits, data.log_weight, 0
    for state in range(len(counts)):
        counts[state] = 0
    while entry < len(words):
        weight = log_weight[words[entry]] & 63
        a, in_a = bits[words[entry]], masks[entry]
        if entry + 3 < len(words) and log_weight[words[entry + 3]] == weight:
            # Four words a pass: reading and writing the counts costs as much as counting one.
            b, c, d = bits[words[entry + 1]], bits[words[entry + 2]], bits[words[entry + 3]]
            in_b, in_c, in_d = masks[entry + 1], masks[entry + 2], masks[entry + 3]
            for state in range(len(counts)):
                rows = popcount(a[state] & in_a) + popcount(b[state] & in_b)
                rows += popcount(c[state] & in_c) + popcount(d[state] & in_d)
                counts[state] += rows << weight
            entry += 4
        else:
            for state in range(len(counts)):
                counts[state] += popcount(a[state] & in_a) << weight
            entry += 1


@inner
def _add_terms(
    terms: Terms,
    by_state: StateCounts,
    counts: Integers,
    rows: int,
    cells: int,
    sign: float,
) -> None:
    """Add the terms of `rows` rows counted by state. Each count spans `cells` cells."""
    sums, priors, tabulated = by_state.sums, by_state.priors, terms.tabulated
    if priors[0] == 0 and rows < len(tabulated):
        for state in range(len(sums)):
            sums[state] += sign * tabulated[np.uint64(counts[state])]
    else:
        for state in range(len(sums)):
            sums[state] += sign * term(terms, counts[state], priors[state] * cells)


@inner
def extend_by_bits(
    data: Data,
    rule: Rule,
    groups: Groups,
    by_state: StateCounts,
    terms: Terms,
    child: int,
    parents: Integers,
    scores: Floats,
) -> int:
    """Score the family with each variable as one more parent. Returns the work, in rough ns."""
    first, size = data.first_state[child], data.sizes[child]
    spanned = configurations(data.sizes, parents)
    in_cell, in_configuration = by_state.in_cell, by_state.in_configuration
    for variable in range(len(scores)):
        prior = prior_of_cell(rule, spanned * size * data.sizes[variable])
        for state in range(data.sizes[variable]):
            by_state.priors[data.first_state[variable] + state] = prior
            by_state.sums[data.first_state[variable] + state] = 0.0
    side, count = _group_by(data, groups, child, parents)
    entries, passes = 0, 4
    for group in range(count):
        total = 0
        for state in range(len(in_cell)):
            in_configuration[state] = 0
        for state in range(first, first + size):
            end, rows, is_whole = _select(data, groups, side, group, state, as_int64(0))
            total += rows
            if is_whole and by_state.priors[0] == 0:
                break  # the child is certain here, so the likelihood is 1 however the rows split
            if rows:
                count_states(
                    data, groups.words[1 - side, :end], groups.masks[1 - side, :end], in_cell
                )
                _add_terms(terms, by_state, in_cell, rows, as_int64(1), 1.0)
                for other in range(len(in_cell)):
                    in_configuration[other] += in_cell[other]
                entries, passes = entries + end, passes + 1
        else:
            _add_terms(terms, by_state, in_configuration, total, size, -1.0)
            passes += 1
    for variable in range(len(scores)):
        score = -rule.parameter_cost * spanned * data.sizes[variable] * (size - 1)
        for state in range(data.sizes[variable]):
            score += by_state.sums[data.first_state[variable] + state]
        scores[variable] = score - rule.edge_cost * (len(parents) + 1)
    return _work(data, rule, size, groups.starts[side, count], entries, passes)


@inner
def _work(data: Data, rule: Rule, size: int, grouped: int, entries: int, passes: int) -> int:
    """From the entries of the parents' groups and of the cells, and the passes over all states."""
    per_pass = 3 if rule.shared_prior or rule.cell_prior else 1
    per_state = entries // 12 + passes * per_pass
    return int(grouped * (3 * size + 2) + data.bits.shape[1] * per_state + 4 * entries + 200)


@inner
def expected_work(data: Data, rule: Rule, child: int, parents: Integers) -> int:
    """What `extend_by_bits` would take if the rows were spread evenly over the cells."""
    rows, words, size = len(data.counts), len(data.bits), data.sizes[child]
    groups = int(min(configurations(data.sizes, parents), rows))
    cells = min(groups * size, rows)
    return _work(data, rule, size, min(groups * words, rows), min(cells * words, rows), cells)
