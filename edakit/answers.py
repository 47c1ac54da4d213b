"""What the user's functions return, as checked floats."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from edakit.arrays import Flags, Floats

MAX_EXACT = 2**53  # past it, a float skips whole numbers


def as_value(answer: Any, source: str) -> float:
    """One solution's value. Text and None are mistakes, however well they would convert."""
    if isinstance(answer, float):
        return answer
    if not isinstance(answer, int | np.integer):
        answer = _single_number(answer, source)
    if -MAX_EXACT <= answer <= MAX_EXACT or answer != answer or abs(answer) == math.inf:
        return float(answer)
    if abs(answer) > np.finfo(float).max.item() or int(float(answer)) != int(answer):
        raise ValueError(
            f"{source} gave {answer!s:.80}, which is past 2**53 and would be rounded, so that "
            "different values would tie. Subtract a constant or, if the last digits do not "
            "matter, return float(value)"
        )
    return float(answer)


def as_values(answers: Any, count: int, source: str) -> Floats:
    """The values of `count` solutions, in a new array."""
    array = _as_array(answers)
    if array.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"{source} must give {count} values, one a solution, "
            f"not {type(answers).__name__} of shape {array.shape}"
        )
    if array.dtype.kind not in "biuf":
        return np.array([as_value(answer, source) for answer in array], np.float64)
    values = array.astype(np.float64).reshape(count)
    may_be_rounded = array.dtype != np.float64 or array is not answers
    if may_be_rounded and count and not np.abs(values).max() < MAX_EXACT:
        for answer in answers if isinstance(answers, list | tuple) else array:
            as_value(answer, source)
    return values


def as_amounts(answer: Any, source: str) -> list[float]:
    """One solution's constraints, however they are nested."""
    if isinstance(answer, float):
        return [answer]
    if type(answer) is np.ndarray and answer.dtype == np.float64:
        return list(answer.ravel().tolist())
    _refuse_truth(answer, source)
    if isinstance(answer, int | np.integer):
        return [float(answer)]
    if isinstance(answer, list | tuple):
        return [amount for each in answer for amount in as_amounts(each, source)]
    if isinstance(answer, Mapping):
        raise TypeError(f"the {source} must give a number or a list of them, not a dict")
    array = _as_array(answer).ravel()
    if array.dtype.kind in "iuf":
        return list(array.astype(np.float64).tolist())
    for each in array:
        _refuse_truth(each, source)
    return [float(_single_number(each, f"the {source}")) for each in array]


def as_table(rows: Sequence[Sequence[float]]) -> Floats:
    """Solutions x constraints. A solution with fewer amounts than another gets zeros."""
    width = max(map(len, rows), default=0)
    return np.array([[*row, *[0.0] * (width - len(row))] for row in rows]).reshape(len(rows), width)


def as_constraints(answers: Any, count: int, source: str) -> Floats:
    """Solutions x constraints, from one amount each, a row of amounts each, or a column each."""
    if isinstance(answers, list | tuple):
        for answer in answers:
            _refuse_truth(answer, source)
        if len(answers) == count:
            return as_table([as_amounts(answer, source) for answer in answers])
    array = _as_array(answers)
    _refuse_truth(array, source)
    if array.ndim == 2 and len(array) != count == array.shape[1]:
        array = array.T
    if array.ndim not in (1, 2) or len(array) != count:
        raise ValueError(
            f"the {source} must give {count} values or rows of amounts, one a solution, "
            f"not {type(answers).__name__} of shape {array.shape}"
        )
    if array.dtype.kind not in "iuf":
        return as_table([as_amounts(answer, source) for answer in array])
    return np.array(array[:, None] if array.ndim == 1 else array, np.float64, order="C")


def _as_array(answers: Any) -> np.ndarray[Any, Any]:
    """A masked value is a failure, and not the number that lies under the mask."""
    if type(answers) is not np.ndarray and np.ma.is_masked(answers):
        return np.asarray(np.ma.filled(answers.astype(np.float64), np.nan))
    return np.asarray(answers)


def _single_number(answer: Any, source: str) -> Any:
    single = np.array(answer, object) if isinstance(answer, list | tuple) else _as_array(answer)
    if single.size != 1 or not isinstance(single.item(), Real | Decimal):
        raise TypeError(f"{source} must give one real number for a solution, not {answer!r:.80}")
    number = single.item()
    return math.nan if number != number else number


def _refuse_truth(amount: Any, source: str) -> None:
    """True could mean "holds" as well as "is broken", and the wrong guess inverts a constraint."""
    if isinstance(amount, bool) or getattr(amount, "dtype", None) == np.bool_:
        holds, sign = ("0", "==") if source == "equality" else ("0 or less", "<=")
        raise TypeError(
            f"the {source} must be a number, {holds} where feasible, and not true or false: "
            f"for x.sum() {sign} 5, give x.sum() - 5"
        )


def are_same(saved: Floats, now: Floats) -> Flags:
    """Equal but for rounding, which varies with the size of a batch and with the processor."""
    with np.errstate(invalid="ignore", over="ignore"):
        is_single = (saved == saved.astype(np.float32)) & (now == now.astype(np.float32))
        tolerance = np.where(is_single, 1e-5, 1e-11) * np.abs(saved)
        tolerance += 1e-14 * np.abs(saved).max(axis=0, initial=0, where=np.isfinite(saved))
        are_whole = (saved % 1 == 0) & (now % 1 == 0)
        is_close = ~are_whole & np.isfinite(saved) & (np.abs(saved - now) <= tolerance)
    return np.asarray((saved == now) | is_close | (np.isnan(saved) & np.isnan(now)))
