"""The cells of one column: as labels, or as numbers where there are many."""

import enum
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Integers
from problems.sheets.cells import as_text

Positions: TypeAlias = NDArray[np.integer[Any]]


class Declared(enum.Enum):
    """What a source's own types say of a column. Its labels are then in the categories' order."""

    CATEGORIES = enum.auto()
    ORDERED = enum.auto()
    NESTED = enum.auto()
    """Lists or records, which are not read: each cell is blank."""


class Numbering(dict[Any, int]):
    """Numbers each value as it is first met."""

    def __missing__(self, value: Any) -> int:
        self[value] = len(self)
        return len(self) - 1

    def of(self, values: Iterable[Any]) -> NDArray[np.int32]:
        return np.fromiter(map(self.__getitem__, values), np.int32)


@attrs.frozen(eq=False)
class LabelCells:
    """Each distinct text is held, and examined, once. The empty one is a blank."""

    texts: list[str]
    positions: Positions
    """For each row, the position of its text."""
    declared: Declared | None = None
    originals: Mapping[str, Any] = attrs.field(factory=dict)
    """The value behind each text, where the source has types."""
    codes: Mapping[str, Any] = attrs.field(factory=dict)
    """The code behind each text, where the source labels its values."""

    @classmethod
    def merging(cls, texts: Sequence[str], positions: Positions, **fields: Any) -> Self:
        """From texts that may repeat."""
        merged = Numbering()
        moves = merged.of(texts)
        moved = positions if len(merged) == len(texts) else moves[positions]
        return cls(list(merged), moved, **fields)

    def __len__(self) -> int:
        return len(self.positions)

    def labelled(self) -> "LabelCells":
        return self

    def text(self, row: int) -> str:
        return self.texts[int(self.positions[row])]

    def holds(self, text: str) -> Flags:
        if text not in self.texts:
            return np.zeros(len(self.positions), bool)
        return np.asarray(self.positions == self.texts.index(text))

    def renamed(self, texts: Sequence[str]) -> "LabelCells":
        """With a new text in place of each of `texts`."""
        merged = self.merging(texts, self.positions)
        return attrs.evolve(self, texts=merged.texts, positions=merged.positions)

    def take(self, rows: Flags | Integers | slice) -> "LabelCells":
        positions = self.positions[rows]
        is_used = np.bincount(positions, minlength=len(self.texts)) > 0
        texts = [text for text, used in zip(self.texts, is_used, strict=True) if used]
        moves = np.cumsum(is_used, dtype=np.int32) - 1
        return attrs.evolve(self, texts=texts, positions=moves[positions])


@attrs.frozen(eq=False)
class NumberCells:
    """Numbers that are too many to be quick as text, with NaN for a blank."""

    numbers: NDArray[Any]
    markers: frozenset[str] = frozenset()
    """The words, such as NA, that a file has in place of some of them."""

    def __len__(self) -> int:
        return len(self.numbers)

    def labelled(self) -> LabelCells:
        distinct, positions = np.unique(self.numbers, return_inverse=True)
        return typed_labels(distinct, positions)

    def text(self, row: int) -> str:
        return as_text(self.numbers[row])

    def holds(self, text: str) -> Flags:
        """Only blanks are looked for: any other text is no number."""
        return np.asarray(np.isnan(self.numbers) & (not text))

    def take(self, rows: Flags | Integers | slice) -> "NumberCells":
        return attrs.evolve(self, numbers=self.numbers[rows])


Cells: TypeAlias = LabelCells | NumberCells


def typed_labels(
    values: Iterable[Any], positions: Positions, declared: Declared | None = None
) -> LabelCells:
    """From a column's distinct values, of any type."""
    texts, originals = [], dict[str, Any]()
    for value in values:
        texts.append(text := as_text(value))
        # As a Python float, a short float would show false digits.
        plain = float(text or "nan") if isinstance(value, np.floating) else value
        originals.setdefault(text, plain.item() if isinstance(plain, np.generic) else plain)
    return LabelCells.merging(texts, positions, declared=declared, originals=originals)
