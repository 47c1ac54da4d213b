"""Telling rows of totals from items, by their numbers."""

import numpy as np

from edakit.arrays import Flags, Floats
from problems.sheets import adds_up

NEARNESS = 0.01
"""Rows whose profit is not this near a sum are not looked at any closer."""


def sums_of_others(table: Floats, is_labelled: Flags) -> Flags:
    """The rows that add up, in every column, all the items or a block just above or below them.

    A row that `is_labelled` as a total needs no more. Any other could be an item by chance, so it
    counts only with two or more parts, and if totals account for every item.
    """
    downwards = _closing_blocks(table, is_labelled)
    upwards = _closing_blocks(table[::-1], is_labelled[::-1])[::-1]
    return downwards if downwards.sum() >= upwards.sum() else upwards


def _closing_blocks(table: Floats, is_labelled: Flags) -> Flags:
    profits = np.nan_to_num(table[:, 0]).tolist()
    is_sum = np.zeros(len(table), bool)
    start, block, overall = 0, 0.0, 0.0
    for row, profit in enumerate(profits):
        for first, total in ((start, block), (0, overall)):
            is_near = abs(profit - total) <= NEARNESS * abs(total) or np.isnan(table[row, 0])
            if is_near and not is_sum[row]:
                parts = table[first:row][~is_sum[first:row]]
                is_sum[row] = len(parts) >= 2 - is_labelled[row] and adds_up(table[row], parts)
        if is_sum[row]:
            start, block = row + 1, 0.0
        else:
            block, overall = block + profit, overall + profit
    return is_sum if is_sum[-1] or not (is_sum & ~is_labelled).any() else is_sum & is_labelled
