"""What all spaces of numbers share: bounds, scales, and the unit cube that models work in."""

import math
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Solutions, Words
from edakit.compiled import STEP, kernel, mix
from edakit.spaces.base import Space, combinations

MAX_REAL = 1e300  # so that a range's width is a number too
STEP_TOLERANCE = 1e-6  # of a step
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
    """Whether a variable moves in whole steps. It holds for labels too."""
    is_label: Flags
    """Whether a variable's values have no order."""
    step: Floats = attrs.field(kw_only=True)
    """From one value to the next; 0 for a real number that has no step."""

    @step.default
    def _unit_steps(self) -> Floats:
        return self.is_whole.astype(np.float64)

    def __len__(self) -> int:
        return len(self.low)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    @cached_property
    def sizes(self) -> Floats:
        """The number of values of each variable; infinite for a real one that can vary."""
        widths = self.high - self.low
        steps = np.rint(widths / np.where(self.is_whole, self.step, 1))
        return np.where(self.is_whole | (widths == 0), steps + 1, math.inf)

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
        margin = self.step / 2
        start, end = self._stretched(self.low - margin), self._stretched(self.high + margin)
        return start, end - start

    @cached_property
    def _is_plain(self) -> bool:
        return not (self.is_log.any() or self.is_whole.any())

    @cached_property
    def _decimal_scales(self) -> Floats | None:
        """Powers of ten that make each grid whole, or 0; None if all are the whole numbers."""
        if not (self.is_whole & ((self.step != 1) | (self.low != np.rint(self.low)))).any():
            return None
        ends = zip(self.low.tolist(), self.high.tolist(), self.step.tolist(), strict=True)
        return np.array([decimal_scale(*each) for each in ends])

    def _on_grid(self, numbers: Floats) -> Floats:
        """Rounded to the digits that the user wrote, so that 0.1 and two steps of 0.1 are 0.3."""
        if (scales := self._decimal_scales) is None:
            return np.where(self.is_whole, np.rint(numbers), numbers)
        with np.errstate(all="ignore"):
            stepped = self.low + self.step * np.rint((numbers - self.low) / self.step)
            stepped = np.where(scales > 0, np.rint(stepped * scales) / scales, stepped)
        return np.where(self.is_whole, stepped.clip(self.low, self.high), numbers)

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
            numbers = self._on_grid(numbers)
        np.minimum(np.maximum(numbers, self.low, out=numbers), self.high, out=numbers)
        return np.asarray(numbers, self.dtype)

    def nearest(self, numbers: Floats) -> Solutions:
        """The codes that are nearest to any numbers."""
        return self._on_grid(np.clip(numbers, self.low, self.high)).astype(self.dtype)

    def random(self, count: int, rng: np.random.Generator) -> Solutions:
        return self.from_unit(rng.random((count, len(self))))

    def neighbours(self, solutions: Solutions, rng: np.random.Generator) -> Solutions:
        rows = np.arange(len(solutions))
        varying = np.flatnonzero(self.sizes > 1)
        moved = rng.choice(varying, len(rows)) if len(varying) else np.zeros_like(rows)
        near = self.from_unit(
            self.to_unit(solutions) + rng.normal(0, _NEIGHBOURHOOD, (len(rows), 1))
        )
        next_to = self.nearest(solutions + self.step * rng.choice([-1, 1], (len(rows), 1)))
        others = np.where(self.is_whole, next_to, near)
        others = np.where(self.is_label, self.random(len(rows), rng), others)
        changed = solutions.copy()
        changed[rows, moved] = others[rows, moved]
        return changed

    def numbered(self, number: int) -> Solutions:
        sizes = self.sizes.astype(np.int64)
        return self.nearest(self.low + self.step * (number // (np.cumprod(sizes) // sizes) % sizes))

    def is_active(self, solutions: Solutions) -> Flags:
        """For each number of each code, whether the function gets its variable."""
        return np.ones(solutions.shape, bool)

    def canonical(self, solutions: Solutions) -> Solutions:
        """Codes that are equal wherever the function gets the same solution."""
        return solutions

    def keys(self, solutions: Solutions) -> Words:
        return number_keys(self.canonical(solutions))

    def check(self, solutions: Any, source: str) -> Solutions:
        array = self._rows(solutions, source, "numbers")
        numbers = np.ascontiguousarray(array, np.float64)
        checked, is_whole = numbers, self.is_whole
        if self._decimal_scales is not None:  # what is within rounding of a step counts as on it
            stepped = self._on_grid(numbers)
            is_off = is_whole & (abs(stepped - numbers) > STEP_TOLERANCE * self.step)
            array = checked = np.where(is_off, np.nan, stepped)
            is_whole = np.zeros_like(is_whole)
        if (cell := _first_stray(checked, self.low, self.high, is_whole)) >= 0:
            at = cell % len(self)
            step, low, high = (each[at].item() for each in (self.step, self.low, self.high))
            kind = "a whole number" if step == 1 and low % 1 == 0 else "a number"
            steps = f" in steps of {step:g}" if step and kind == "a number" else ""
            raise ValueError(
                f"{source} gave {numbers.flat[cell]:.17g} for {self._variable(at)}, which takes "
                f"{kind} from {low:.16g} to {high:.16g}{steps}"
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


def decimal_scale(low: float, high: float, step: float) -> float:
    """The power of ten that makes `low` and `step` whole, or 0 if a float has too few digits."""
    if not step:
        return 0.0
    digits = max(-min(int(Decimal(repr(each)).as_tuple().exponent), 0) for each in (low, step))
    is_exact = digits <= 22 and max(abs(low), abs(high)) * 10**digits < 2**50
    return 10.0**digits if is_exact else 0.0


def number_keys(solutions: Solutions) -> Words:
    keys = np.empty((len(solutions), 2), np.uint64)
    _hash_numbers((solutions + 0.0).view(np.uint64), keys)  # adding makes -0.0 equal 0.0
    return keys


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
