"""Series of problems by size and seed, and of algorithms by setting."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from inspect import signature
from itertools import product
from typing import Any

from edakit.algorithms.base import Algorithm
from edakit.checks import check_whole
from edakit.study.arguments import Case, Variant, as_maker, check_distinct, check_run_count, plain
from edakit.study.saved.rows import COLUMNS


def instances(
    make: Callable[..., Any],
    sizes: Iterable[int],
    count: int = 10,
    *,
    name: str | None = None,
    **settings: Any,
) -> list[Case]:
    """Random instances of one kind of problem at several sizes, as the cases of a study.

    The target of each case is its problem's `best_value`, if it has one.

    Args:
        make: Called as `make(size, seed=seed, **settings)`, with the seeds 1 to `count`. If it
            takes no seed, there is one instance of each size.
        sizes: The sizes, usually numbers of variables.
        count: The number of instances of each size.
        name: What the column `kind` holds. By default it is the name of `make`.
        **settings: Further arguments of `make`.
    """
    if not callable(make) or not isinstance(sizes, Iterable):
        raise TypeError("instances takes a class or a function, and sizes: (Trap, [20, 40])")
    check_whole("count", count)
    listed = list(map(plain, sizes))
    check_distinct("sizes", listed)
    check_run_count(len(listed) * count)
    kind = name or _name_of(make)
    is_random = "seed" in signature(make).parameters
    cases = []
    for size, seed in product(listed, range(1, count + 1) if is_random else [None]):
        problem = make(size, **settings, **({"seed": seed} if seed else {}))
        label = f"{kind} {size} no. {seed}" if seed else f"{kind} {size}"
        cases.append(Case(label, problem, getattr(problem, "best_value", None), size, kind))
    return cases


def grid(
    make: Callable[..., Algorithm] | str, *, name: str | None = None, **settings: Any
) -> dict[str, Variant]:
    """One algorithm under every combination of some settings, as the algorithms of a study.

    Each setting becomes a column of the results, and the column `grid` holds the name.

    Args:
        make: A preset, its name, or any function that makes an algorithm from keywords.
        name: The start of each variant's name. By default it is the name of `make`.
        **settings: A list of values for each keyword of `make`. Give a dict of label: value for
            values that are not numbers or text, such as models.
    """
    name = name or (make if isinstance(make, str) else _name_of(make))
    maker = as_maker(make)
    if not settings:
        raise ValueError("a grid needs a setting to vary, as in grid(ek.umda, population=[50, 99])")
    axes = [_labelled(setting, values) for setting, values in settings.items()]
    check_run_count(math.prod(map(len, axes)))
    variants = {}
    for chosen in product(*axes):
        labels, values = (dict(zip(settings, p, strict=True)) for p in zip(*chosen, strict=True))
        text = ", ".join(f"{setting}={label}" for setting, label in labels.items())
        variants[f"{name} {text}"] = Variant(maker, values, {"grid": name, **labels})
    return variants


def _labelled(setting: str, values: Any) -> list[tuple[Any, Any]]:
    if setting in COLUMNS:
        raise ValueError(f"the results already have a column {setting!r}: rename that argument")
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"a grid takes a list for each setting: write {setting}=[{values!r}]")
    pairs = values.items() if isinstance(values, Mapping) else ((each, each) for each in values)
    labelled = [(plain(label), plain(value)) for label, value in pairs]
    if not all(isinstance(label, int | float | str | None) for label, _ in labelled):
        raise TypeError(f"the values of {setting} need labels: give a dict of label: value")
    check_distinct(f"values of {setting}", [label for label, _ in labelled])
    return labelled


def _name_of(make: Any) -> str:
    name: str = getattr(make.func if isinstance(make, partial) else make, "__name__", "<nameless>")
    if name.startswith("<"):
        raise ValueError("this function has no name to show in the results: give name=")
    return name
