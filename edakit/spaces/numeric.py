"""Vectors of real numbers, and of whole ones, within bounds."""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Flags, Floats, Solutions
from edakit.spaces.box import MAX_REAL, STEP_TOLERANCE, BoxSpace, decimal_scale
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
        step: ArrayLike | None = None,
    ) -> None:
        name, is_whole = type(self).__name__, self.dtype.kind == "i"
        parts = [np.asarray(part) for part in (low, high, log, is_whole if step is None else step)]
        if any(part.dtype.kind not in "biuf" or part.ndim > 1 for part in parts):
            raise TypeError(
                f"the bounds and the step of {name} must be numbers, or lists of them: "
                f"{low!r}, {high!r}, {step!r}"
            )
        lengths = {len(part) for part in parts if part.ndim}
        if size is not None:
            check_count(size)
            lengths.add(size)
        if len(lengths) > 1 or 0 in lengths:
            raise ValueError(f"{name} needs bounds of one length above 0, not of {sorted(lengths)}")
        count = max(lengths, default=1)
        lows, highs, logs, steps = (np.full(count, part, np.float64) for part in parts)
        _check_bounds(name, lows, highs, logs > 0, is_whole)
        if step is not None:
            _check_steps(name, lows, highs, logs > 0, steps, is_whole)
            highs = np.array(list(map(_last_step, lows.tolist(), highs.tolist(), steps.tolist())))
        flags = logs > 0, steps > 0, np.zeros(count, bool)
        self.__attrs_init__(lows, highs, *flags, not lengths, step=steps)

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
        step: Take only `low`, `low + step` and so on. With one for each variable, 0 means none.
    """


class Integer(NumberSpace):
    """Whole numbers between bounds, both included, such as `Integer(0, 999, size=10)`.

    Args:
        low: The lower bound, or one for each variable.
        high: The upper bound, or one for each variable.
        size: The number of variables. With single bounds and no size, the function gets a number.
        log: Search each decade as much as any other. It may also be a flag for each variable.
        step: Take only `low`, `low + step` and so on. It may also be one for each variable.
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


def _check_steps(
    name: str, low: Floats, high: Floats, is_log: Flags, step: Floats, is_whole: bool
) -> None:
    with np.errstate(all="ignore"):
        faults = {
            "be above 0": ~((step >= 0) & (step < np.inf))
            | ((step == 0) & (is_whole or not step.any())),
            "be a whole number": is_whole & (step % 1 != 0),
            "have finite bounds": (step > 0) & np.isinf(high - low),
            "be wider than the bounds' rounding": (step > 0)
            & (np.maximum(-low, high) > MAX_WHOLE * step),
            "be under twice the lower bound on a log scale": is_log & (step >= 2 * low),
        }
    for rule, is_broken in faults.items():
        for at in np.flatnonzero(is_broken):
            raise ValueError(
                f"the step of {name} must {rule}, unlike {step[at]:g} "
                f"from {low[at]:g} to {high[at]:g}"
            )


def _last_step(low: float, high: float, step: float) -> float:
    if not step:
        return high
    last = low + step * math.floor((high - low) / step + min(STEP_TOLERANCE, 0.5 / step))
    scale = decimal_scale(low, high, step)
    return min(round(last * scale) / scale if scale else last, high)
