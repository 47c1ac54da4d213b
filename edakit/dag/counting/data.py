"""A table of categories, laid out for counting."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Integers, Words
from edakit.compiled import bit, kernel

MAX_BITS = 2**34
"""The most that (states of all variables) x (rows) may come to: 2 GiB."""


class Data(NamedTuple):
    """The rows twice over: as codes, and as one bit for each row and state.

    A word of bits stands for 64 rows of one weight, a power of two. A row that occurs five
    times is in a word of weight 1 and in a word of weight 4.
    """

    codes: NDArray[np.uint16]  # variables x rows
    counts: Integers  # how often each row occurs
    total: int  # the sum of `counts`
    sizes: Integers
    fewest_states: int  # of any variable that has a choice
    first_state: Integers  # each variable's first column in `bits`
    bits: Words  # words x states, or x 0 if the table is only counted by rows
    row_set: Integers  # by variable: the rows on which it is scored
    own_counts: Integers  # row sets x rows
    occupied: Words  # row sets x words: the bits that stand for its rows
    log_weight: Integers  # of each word, to base 2


def lay_out(
    codes: NDArray[Any],
    sizes: Integers,
    counts: Integers,
    has_bits: bool = True,
    usable: Flags | None = None,
) -> Data:
    sets, row_set = np.ones((1, len(counts)), np.bool_), np.zeros(len(sizes), np.int64)
    if usable is not None:
        packed = np.ascontiguousarray(np.packbits(usable.T, axis=1))
        _, firsts, row_set = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        sets = usable.T[firsts]
    states = int(sizes.sum()) * has_bits
    planes = [
        np.flatnonzero(counts >> power & 1) for power in range(int(counts.max()).bit_length())
    ]
    lengths = [-(-len(plane) // 64) for plane in planes]
    if states * (needed := sum(map(len, planes))) > MAX_BITS:
        raise ValueError(
            f"the table is too large: {needed:,} rows x {states:,} states "
            f"is past the limit of {MAX_BITS:,}"
        )
    rows = np.full(64 * sum(lengths), -1)
    for plane, word in zip(planes, np.cumsum([0, *lengths]), strict=False):
        rows[64 * word : 64 * word + len(plane)] = plane
    data = Data(
        codes=np.array(codes.T, np.uint16, order="C"),
        counts=counts,
        total=int(counts.sum()),
        sizes=sizes,
        fewest_states=int(sizes[sizes > 1].min(initial=max(2, sizes.max()))),
        first_state=np.cumsum(sizes) - sizes,
        bits=np.zeros((sum(lengths), states), np.uint64),
        row_set=row_set,
        own_counts=np.ascontiguousarray(sets * counts),
        occupied=np.packbits(sets.take(rows, 1) & (rows >= 0), 1, "little").view("<u8"),
        log_weight=np.repeat(np.arange(len(planes)), lengths),
    )
    if has_bits:
        _set_bits(data.codes, rows, data.first_state, data.bits)
    return data


@kernel
def _set_bits(
    codes: NDArray[np.uint16], rows: Integers, first_state: Integers, bits: Words
) -> None:
    for variable in range(len(codes)):
        for place in range(len(rows)):
            if rows[place] >= 0:
                bits[place >> 6, first_state[variable] + codes[variable, rows[place]]] |= bit(place)


def merge_duplicates(codes: NDArray[Any], counts: Integers | None) -> tuple[NDArray[Any], Integers]:
    """The distinct rows, sorted, and how often each occurs."""
    codes = np.ascontiguousarray(codes)
    whole_rows = codes.view(f"V{codes.shape[1] * codes.itemsize}").ravel()
    _, first, group = np.unique(whole_rows, return_index=True, return_inverse=True)
    totals = np.bincount(group, counts).astype(np.int64)
    return codes[first[totals > 0]], totals[totals > 0]
