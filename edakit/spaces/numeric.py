"""Vectors of real numbers, and of whole ones, within bounds."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Flags, Floats, Solutions
from edakit.spaces.box import MAX_REAL, BoxSpace
from edakit.spaces.labels import check_count

MAX_WHOLE = 2**51  # so that a float holds the halves between whole numbers


@attrs.frozen(eq=False, repr=False, slots=False, init=False)
class NumberSpace(BoxSpace):
    """With neither a size nor arrays of bounds, it is one number, and the function gets that."""

    is_single: bool

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        size: int | None = None,
        *,
        log: ArrayLike = False,
        step: None = None,
    ) -> None:
        if step is not None:
            raise TypeError(
                f"{type(self).__name__} takes no step. Give a Mixed space the values in order, "
                "as in Mixed({'share': np.linspace(0.8, 1, 5)}) or Mixed({'size': range(8, 65, 8)})"
            )
        name, is_whole = type(self).__name__, self.dtype.kind == "i"
        parts = [np.asarray(part) for part in (low, high, log)]
        if any(part.dtype.kind not in "biuf" or part.ndim > 1 for part in parts):
            raise TypeError(
                f"the bounds of {name} must be numbers, or lists of them: {low!r}, {high!r}"
            )
        lengths = {len(part) for part in parts if part.ndim}
        if size is not None:
            check_count(size)
            lengths.add(size)
        if len(lengths) > 1 or 0 in lengths:
            raise ValueError(f"{name} needs bounds of one length above 0, not of {sorted(lengths)}")
        lows, highs, logs = (np.full(max(lengths, default=1), part, np.float64) for part in parts)
        _check_bounds(name, lows, highs, logs > 0, is_whole)
        flags = np.full(len(lows), is_whole), np.zeros(len(lows), bool)
        self.__attrs_init__(lows, highs, logs > 0, *flags, not lengths)

    def decode(self, solution: Solutions) -> Any:
        return solution.item() if self.is_single else solution.copy()

    def decode_batch(self, solutions: Solutions) -> NDArray[Any]:
        return (solutions[:, 0] if self.is_single else solutions).copy()


class Real(NumberSpace):
    """Real numbers between bounds, such as `Real(-5, 5, size=10)`.

    Args:
        low: The lower bound, or one for each variable. It may be `-np.inf`.
        high: The upper bound, or one for each variable. It may be `np.inf`.
        size: The number of variables. With single bounds and no size, the function gets a number.
        log: Search each decade as much as any other. It may also be a flag for each variable.
    """


class Integer(NumberSpace):
    """Whole numbers between bounds, both included, such as `Integer(0, 999, size=10)`.

    Args:
        low: The lower bound, or one for each variable.
        high: The upper bound, or one for each variable.
        size: The number of variables. With single bounds and no size, the function gets a number.
        log: Search each decade as much as any other. It may also be a flag for each variable.
    """

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.int64)


def _check_bounds(name: str, low: Floats, high: Floats, is_log: Flags, is_whole: bool) -> None:
    most = MAX_WHOLE if is_whole else MAX_REAL
    ends = np.array([low, high])
    is_open = (ends == [[-np.inf], [np.inf]]) & (not is_whole)
    size = f"be within {most:.3g} of 0" if is_whole else f"be within {most:.3g} of 0, or infinite"
    with np.errstate(invalid="ignore"):
        faults = {
            size: ~((abs(ends) <= most) | is_open).all(axis=0),
            "come lowest first": low > high,
            "be above 0 on a log scale": is_log & (low <= 0),
            "be whole numbers": is_whole & ((low % 1 != 0) | (high % 1 != 0)),
        }
    for rule, is_broken in faults.items():
        for at in np.flatnonzero(is_broken):
            raise ValueError(
                f"the bounds of {name} must {rule}, unlike {low[at]:g} and {high[at]:g}"
            )
