"""Finding the items that a cell names."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from edakit.arrays import Flags
from problems.knapsack.formats.table.grid import NO, Grid
from problems.sheets import plain_spelling, suggestion

SEPARATORS = [r"\s*;\s*", r"\s*[;,]\s*", r"[\s;,]+", r"\s*(?:[;,+&\n]|\band\b)\s*"]
"""The first whose parts are all items is taken, so that a name may hold a later one."""


class Mentions:
    """Items are known by their cells in the columns `keys`, of which the first has priority."""

    def __init__(self, grid: Grid, is_item: Flags, keys: Iterable[int]) -> None:
        self.grid, self.is_item, self.rows = grid, is_item, np.flatnonzero(is_item).tolist()
        self.lookups: list[dict[str, list[int]]] = []
        for key in keys:
            for spell in (str, plain_spelling):
                self.lookups.append(defaultdict(list))
                for item, text in enumerate(self.texts(key)):
                    self.lookups[-1][spell(text)].append(item)

    def texts(self, column: int) -> list[str]:
        return list(self.grid.texts(column)[self.rows])

    def named(self, text: str) -> list[int]:
        spellings = (text, plain_spelling(text)) * (len(self.lookups) // 2)
        lookups = zip(self.lookups, spellings, strict=True)
        return next((by[each] for by, each in lookups if each and each in by), [])

    def parts(self, text: str) -> list[str]:
        if self.named(text):
            return [text]
        for separator in () if NO.fullmatch(text) else SEPARATORS:
            parts = list(filter(None, re.split(separator, text)))
            if all(map(self.named, parts)) or separator == SEPARATORS[-1]:
                return parts
        return []

    def pairs(self, column: int) -> list[tuple[int, int]]:
        """Each item with each that its cell names. Whatever names no one item is refused."""
        pairs = []
        for item, text in enumerate(self.texts(column)):
            for part in self.parts(text):
                if len(found := self.named(part)) != 1:
                    raise self.grid.column_doubt(self.rows[item], column, self._fault(part))
                pairs.append((item, found[0]))
        return pairs

    def loose_pairs(self, column: int) -> list[tuple[int, int]]:
        """The same, without what is not understood. There are none if most of the column is not,
        or if a cell names its own item, as a group's label or a second name does."""
        texts = enumerate(self.texts(column))
        found = [(item, self.named(part)) for item, text in texts for part in self.parts(text)]
        pairs = [(item, others[0]) for item, others in found if others]
        is_label = any(item in others for item, others in found)
        return [] if is_label or 2 * len(pairs) < len(found) else pairs

    def speaks_of_another(self, item: int, text: str) -> bool:
        """Whether a sentence has the name of another item in it."""
        words = re.findall(r"[\w'-]+", text)
        spans = (words[start:end] for end in range(len(words) + 1) for start in range(end)[-5:])
        texts = (text for span in spans if not (text := " ".join(span)).isdecimal())
        return any(self.named(text) not in ([], [item]) for text in texts)

    def _fault(self, part: str) -> str:
        if self.named(part):
            return f"names {part!r}, as several items are called"
        hint = suggestion(part, self.lookups[0]) if self.lookups else "the items have no names"
        return f"names no item {part!r} ({hint})"


def are_mutual(pairs: list[tuple[int, int]]) -> bool:
    return set(pairs) == {(other, item) for item, other in pairs}
