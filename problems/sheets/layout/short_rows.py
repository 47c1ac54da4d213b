"""Whether a row with too few cells only lacks its last, empty ones, or is damaged."""

from collections.abc import Iterator

import numpy as np

from edakit.arrays import Flags, Integers
from problems.sheets.cells import MARKERS
from problems.sheets.columns import LabelCells
from problems.sheets.numbers import size


def damaged_rows(columns: list[LabelCells], widths: Integers, is_cut: bool) -> Flags:
    """`widths` counts each row's cells. `is_cut` says that the last row has no line end."""
    is_short = widths < len(columns)
    if is_short.all():
        return is_short
    damaged, known = np.zeros_like(is_short), [cells.take(~is_short) for cells in columns]
    for place, cells in enumerate(columns):
        if (is_empty := cells.holds("")).sum() == 1:  # no other row leaves it empty
            damaged |= is_short & is_empty
        if place + 1 == len(columns):
            break
        own = cells.take(is_short)
        strays = list(_are_strays(own.texts, known[place].texts, known[place + 1].texts))
        damaged[is_short] |= np.array(strays)[own.positions]
        is_new = ~np.isin(own.texts, known[place].texts)[own.positions]
        if place == 0:  # one new cell is more likely a remark
            damaged[is_short] |= is_new & (widths[is_short] == 1)
        if 2 * len(cells.texts) <= len(cells) and np.isnan(list(map(size, cells.texts))).all():
            # A label of its own, among labels that repeat, may belong to the next column.
            damaged |= (np.bincount(cells.positions) == 1)[cells.positions] & (widths == place + 1)
        if is_cut and widths[-1] == place + 1:
            damaged[-1] |= is_new[-1] or np.isfinite(size(cells.text(-1)))
    return damaged


def _are_strays(texts: list[str], own: list[str], following: list[str]) -> Iterator[bool]:
    """A cell that was lost moves those after it to the left, where they look out of place."""
    here, there = _Contents(own), _Contents(following)
    for text in texts:
        is_gap = not text or text in MARKERS
        yield not (is_gap or here.has_like(text)) and (there.has_like(text) or here.bars(text))


class _Contents:
    """What a column has in the rows that are whole."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = set(texts) - {"", *MARKERS}
        sizes = np.array([size(text) for text in self.texts])
        numbers = sizes[np.isfinite(sizes)]
        self.kinds = set(np.isnan(sizes).tolist())
        self.low, self.high = np.inf, -np.inf
        if len(numbers):
            reach = np.ptp(numbers) or abs(numbers[0])
            self.low, self.high = numbers.min() - reach, numbers.max() + reach

    def has_like(self, text: str) -> bool:
        return text in self.texts or bool(self.low <= size(text) <= self.high)

    def bars(self, text: str) -> bool:
        """Whether it is a word among numbers, or a number among words."""
        return bool(self.kinds) and bool(np.isnan(size(text))) not in self.kinds
