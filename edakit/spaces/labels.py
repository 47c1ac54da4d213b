"""The names and labels that users give to variables."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from numbers import Number, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edakit.checks import check_whole

MAX_VARIABLES = 30_000_000
MAX_LABELS = 32_767  # so that a code fits 16 bits


def check_count(count: Any) -> None:
    check_whole("the number of variables", count)
    if count > MAX_VARIABLES:
        raise ValueError(f"{count:,} variables are more than the limit of {MAX_VARIABLES:,}")


def as_names(given: Iterable[Any]) -> tuple[str, ...]:
    names = tuple(given)
    for name, count in Counter(names).items():
        if not isinstance(name, str) or not name:
            raise TypeError(f"a variable's name must be text, not {name!r}")
        if count > 1:
            raise ValueError(f"the variable name {name!r} is used {count} times")
    return names


def as_labels(name: str, given: Any) -> tuple[Any, ...]:
    # A set's order changes from process to process, and a seed would not repeat.
    if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
        raise TypeError(f"the labels of {name!r} must be a list, not {given!r}")
    is_pair = isinstance(given, tuple) and len(given) == 2
    if is_pair and all(isinstance(end, Real) and not isinstance(end, bool) for end in given):
        raise ValueError(
            f"{name!r}: {given} could be two labels, or the ends of a range. For these two values "
            f"write {list(given)}. For a range, give Mixed a Real or an Integer with these bounds"
        )
    labels = tuple(label for label, _ in zip(given, range(MAX_LABELS + 1), strict=False))
    if not labels:
        raise ValueError(f"variable {name!r} has no labels")
    return labels


def as_items(kind: str, items: int | Iterable[Any]) -> tuple[int, tuple[Any, ...] | None]:
    """The number of a permutation's or a subset's items, and the items if they were given."""
    given = None
    if isinstance(items, Iterable):
        given = as_labels(kind.title(), list(items) if isinstance(items, tuple) else items)
    count: Any = len(given) if given else items
    check_whole("the number of items", count)
    if count > MAX_LABELS:
        raise ValueError(f"a {kind} has more than the limit of {MAX_LABELS:,} items")
    return int(count), given


def codes_of_items(chosen: Sequence[Any], items: Sequence[Any], kind: str) -> list[int]:
    """An item that is listed twice has two codes, which are used in turn."""
    left, places, codes = list(items), list(range(len(items))), []
    for item in chosen:
        at = code_of(item, left, f"the {kind}, with each item used once,")
        codes.append(places.pop(at))
        del left[at]
    return codes


def label_column(labels: Sequence[Any]) -> NDArray[Any]:
    """Numbers of one type as numbers, so that arithmetic is vectorised; the rest as they are."""
    if isinstance(labels[0], Number) and len(set(map(type, labels))) == 1:
        numbers = np.array(labels)
        if not isinstance(labels[0], int) or numbers.dtype.kind != "f":  # else they were rounded
            return numbers
    return np.fromiter(labels, dtype=object)


def are_equal(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    return one is other or bool(one == other) or bool(one != one and other != other)


def _spelling(label: Any) -> str:
    return repr(label.item() if isinstance(label, np.generic) else label)


def code_of(label: Any, labels: Sequence[Any], owner: str) -> int:
    """Of labels that compare equal, as 1, 1.0 and True do, the one that is written alike."""
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    if isinstance(labels, range):
        codes = [labels.index(label)] if label in labels else []
    else:
        codes = [code for code, own in enumerate(labels) if are_equal(own, label)]
    if not codes:
        raise ValueError(f"{owner} has no label {label!r}")
    if len(codes) > 1:
        codes = [code for code in codes if _spelling(labels[code]) == _spelling(label)]
    if not codes:
        raise ValueError(f"{label!r} equals several labels of {owner}: write it as one is")
    return codes[0]


def in_order(solution: Any, names: Sequence[Any]) -> Sequence[Any]:
    """The values of a solution that is given as a dict, or as a sequence."""
    if isinstance(solution, Mapping):
        if odd := set(solution) ^ set(names):
            raise ValueError(f"a solution has a missing or unknown variable: {odd.pop()!r}")
        return [solution[name] for name in names]
    fits = isinstance(solution, Sized) and len(solution) == len(names)
    if not fits:
        raise ValueError(
            f"expected a list of solutions of {len(names)} values each, but one is {solution!r}"
        )
    return list(solution)
