"""From a table's columns to their parts, and the dictionary of those parts' lines."""

import math
from collections.abc import Set

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.dag.columns import Basis
from edakit.dag.mixed.terms import MAX_CELLS, WANTED_CELLS, Dictionary
from edakit.dag.mixed.variables import Category, Number, Variable

MAX_INDICATORS = 250  # of one category; a family's work grows with their cube
COLUMNS_A_LINE = 4  # the room that spikes must leave for curves


def dictionary_of_lines(
    columns: Floats,
    sizes: Integers,
    ordered: Set[int],
    weights: Floats,
    is_flexible: bool,
    usable: Flags,
) -> Dictionary:
    """`columns` is variables x rows, with NaN where one does not apply; and so is `usable`."""
    row_sets = len({np.packbits(each).tobytes() for each in usable & ~np.isnan(columns)})
    most = MAX_INDICATORS
    while most > 1 and row_sets * np.clip(sizes - 1, 1, most).sum() ** 2 > WANTED_CELLS:
        most //= 2
    parts = [
        Category(column, weights, Basis.of(column, weights), int(size), most)
        if size and not (is_flexible and number in ordered)
        else _number(column, weights, is_flexible, is_rank=bool(size))
        for number, (column, size) in enumerate(zip(columns, sizes, strict=True))
    ]
    width = sum(line.shape[1] for part in parts for line in part.lines)
    if row_sets * width**2 > MAX_CELLS:
        raise ValueError(
            f"the table takes {width:,} columns of numbers on each of {row_sets:,} sets of rows, "
            f"and the limit is {math.isqrt(MAX_CELLS // row_sets):,}: leave columns out, or take "
            "skipped questions as unknown (ignore_skips)"
        )
    for number in np.flatnonzero(~usable.all(axis=1)).tolist():
        parts[number] = attrs.evolve(parts[number], usable=usable[number])
    # A value that is common only in other rows is no spike, or its part would explain them away.
    spikes = {
        number: spike
        for number, part in enumerate(parts)
        if (is_flexible or sizes.any())
        and not sizes[number]
        and isinstance(part, Number)
        and (spike := Basis(part.basis.levels, part.counts).spike) is not None
    }
    # Each spike takes a set of rows. Where memory is short, the smallest are plain values.
    room = max(WANTED_CELLS // (1 + COLUMNS_A_LINE * width) ** 2 - row_sets, 0)
    spiked = sorted(sorted(spikes, key=lambda number: -parts[number].tied_share)[:room])
    for number in spiked:
        column, is_spike = columns[number], columns[number] == spikes[number]
        parts[number], rest = (
            attrs.evolve(_number(each, weights, is_flexible), usable=parts[number].usable)
            for each in (
                np.where(np.isnan(column), np.nan, is_spike),
                np.where(is_spike, np.nan, column),
            )
        )
        parts.append(rest)
    return Dictionary(parts, weights, np.array([*range(len(sizes)), *spiked], np.int64))


def _number(column: Floats, weights: Floats, is_flexible: bool, is_rank: bool = False) -> Variable:
    basis = Basis.of(column, weights)
    if len(basis.levels) > 1 + is_flexible:  # two values have no shape, and are best counted
        return Number(column, weights, basis, is_flexible, is_rank)
    states = np.where(np.isnan(column), np.nan, np.searchsorted(basis.levels, column))
    return Category(states, weights, Basis.of(states, weights), max(len(basis.levels), 1), 1)
