"""What all spaces of numbers share: bounds, scales, and the unit cube that models work in."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Solutions, Words
from edakit.compiled import STEP, kernel, mix
from edakit.spaces.base import Space, combinations

MAX_REAL = 1e300  # so that a range's width is a number too
_NEIGHBOURHOOD = 0.02  # of a variable's range


@attrs.frozen(eq=False, repr=False, slots=False)
class BoxSpace(Space):
    """The base of `Real`, `Integer` and `Mixed`: variables that each lie between two bounds.

    A code holds each number in the user's units, and the index of each label. Models work in the
    unit cube, through `to_unit` and `from_unit`, so they need not know the bounds or scales. Each
    whole number and each label owns an interval of that cube.
    """

    low: Floats
    high: Floats
    is_log: Flags
    is_whole: Flags
    """It holds for labels too."""
    is_label: Flags
    """Whether a variable's values have no order."""

    def __len__(self) -> int:
        return len(self.low)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    @cached_property
    def sizes(self) -> Floats:
        """The number of values of each variable; infinite for a real one that can vary."""
        widths = self.high - self.low
        return np.where(self.is_whole | (widths == 0), widths + 1, math.inf)

    @cached_property
    def size(self) -> float:
        return combinations(self.sizes)

    @cached_property
    def free(self) -> int:
        return int((self.sizes > 1).sum())

    @cached_property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.high - self.low).all())

    @cached_property
    def middle(self) -> Solutions:
        """A variable that lacks a bound is nearest to 0, or to 1 on a log scale."""
        with np.errstate(invalid="ignore"):
            middle = (self._stretched(self.low) + self._stretched(self.high)) / 2
        middle[~np.isfinite(middle)] = 0
        return self.nearest(np.exp(middle, out=middle, where=self.is_log))

    @cached_property
    def spread(self) -> Floats:
        """Over what share of each variable's range a search is to take its first steps."""
        return np.ones(len(self))

    @cached_property
    def _scale(self) -> tuple[Floats, Floats]:
        """Where each variable's side of the cube starts, and its length, after any logarithm."""
        if not self.is_bounded:
            raise ValueError(
                "this search needs finite bounds: leave the algorithm to the default, or wrap a "
                "preset in ek.Restarts"
            )
        margin = self.is_whole / 2
        start, end = self._stretched(self.low - margin), self._stretched(self.high + margin)
        return start, end - start

    @cached_property
    def _is_plain(self) -> bool:
        return not (self.is_log.any() or self.is_whole.any())

    def _stretched(self, numbers: Floats) -> Floats:
        return np.asarray(np.log(numbers, out=np.array(numbers, np.float64), where=self.is_log))

    def to_unit(self, solutions: Solutions) -> Floats:
        """Codes as points of the unit cube. A variable that cannot vary is at 0.5."""
        start, length = self._scale
        offsets = self._stretched(solutions) - start
        return np.asarray(np.divide(offsets, length, np.full_like(offsets, 0.5), where=length > 0))

    def from_unit(self, points: Floats) -> Solutions:
        """The codes of points, of which those outside the cube are moved to its surface."""
        start, length = self._scale
        numbers = start + length * np.minimum(np.maximum(points, 0), 1)
        if not self._is_plain:
            np.exp(numbers, out=numbers, where=self.is_log)
            np.rint(numbers, out=numbers, where=self.is_whole)
        np.minimum(np.maximum(numbers, self.low, out=numbers), self.high, out=numbers)
        return np.asarray(numbers, self.dtype)

    def nearest(self, numbers: Floats) -> Solutions:
        """The codes that are nearest to any numbers."""
        inside = np.clip(numbers, self.low, self.high)
        return np.where(self.is_whole, np.rint(inside), inside).astype(self.dtype)

    def random(self, count: int, rng: np.random.Generator) -> Solutions:
        return self.from_unit(rng.random((count, len(self))))

    def neighbours(self, solutions: Solutions, rng: np.random.Generator) -> Solutions:
        rows = np.arange(len(solutions))
        varying = np.flatnonzero(self.sizes > 1)
        moved = rng.choice(varying, len(rows)) if len(varying) else np.zeros_like(rows)
        near = self.from_unit(
            self.to_unit(solutions) + rng.normal(0, _NEIGHBOURHOOD, (len(rows), 1))
        )
        next_to = np.clip(solutions + rng.choice([-1, 1], (len(rows), 1)), self.low, self.high)
        others = np.where(self.is_whole, next_to, near)
        others = np.where(self.is_label, self.random(len(rows), rng), others)
        changed = solutions.copy()
        changed[rows, moved] = others[rows, moved]
        return changed

    def numbered(self, number: int) -> Solutions:
        sizes = self.sizes.astype(np.int64)
        return np.asarray(self.low + number // (np.cumprod(sizes) // sizes) % sizes, self.dtype)

    def keys(self, solutions: Solutions) -> Words:
        keys = np.empty((len(solutions), 2), np.uint64)
        _hash_numbers((solutions + 0.0).view(np.uint64), keys)  # adding makes -0.0 equal 0.0
        return keys

    def check(self, solutions: Any, source: str) -> Solutions:
        array = self._rows(solutions, source, "numbers")
        numbers = np.ascontiguousarray(array, np.float64)
        if (cell := _first_stray(numbers, self.low, self.high, self.is_whole)) >= 0:
            at = cell % len(self)
            kind = "a whole number" if self.is_whole[at] else "a number"
            raise ValueError(
                f"{source} gave {numbers.flat[cell]:.17g} for {self._variable(at)}, which takes "
                f"{kind} from {self.low[at]:.17g} to {self.high[at]:.17g}"
            )
        return np.ascontiguousarray(array, self.dtype)

    def encode(self, solutions: Iterable[Any]) -> Solutions:
        rows = [self._numbers(solution) for solution in solutions]
        return self.check(np.array(rows).reshape(-1, len(self)), "a known solution")

    def _numbers(self, solution: Any) -> Floats:
        """One solution as a user writes it, as a code that is not yet checked."""
        numbers = np.asarray(solution)
        if numbers.dtype.kind not in "iuf" or numbers.size != len(self):
            raise ValueError(f"expected {len(self)} numbers for a solution, not {solution!r}")
        return numbers.astype(np.float64).ravel()

    def _variable(self, place: int) -> str:
        return f"variable {place}"


@kernel
def _first_stray(numbers: Floats, low: Floats, high: Floats, is_whole: Flags) -> int:
    """The place of the first number that its variable cannot take, or -1."""
    for row in range(len(numbers)):
        for at in range(len(low)):
            number = numbers[row, at]
            is_inside = low[at] <= number <= high[at] and abs(number) < math.inf
            if not is_inside or (is_whole[at] and number != np.floor(number)):
                return row * len(low) + at
    return -1


@kernel
def _hash_numbers(words: Words, keys: Words) -> None:
    for row in range(len(words)):
        first = second = np.uint64(0)
        for variable in range(words.shape[1]):
            word = mix(mix(words[row, variable]) + np.uint64(variable + 1) * STEP)
            first += word
            second += mix(word)
        keys[row, 0], keys[row, 1] = first, second
