"""Checks of settings and parts, whose errors name what is wrong and what it must be."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import attrs

Validator: TypeAlias = Callable[[Any, "attrs.Attribute[Any]", Any], None]
Hooks = TypeVar("Hooks", bound=attrs.AttrsInstance)


def check_whole(name: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r}")


def check_flag(name: str, value: Any) -> None:
    """Text such as "no" would count as true."""
    if isinstance(value, str) or value not in (None, True, False):
        raise ValueError(f"{name} must be True or False, not {value!r}")


def flag(_: Any, field: "attrs.Attribute[Any]", value: Any) -> None:
    check_flag(field.name, value)


def whole(least: int = 1, *, optional: bool = False) -> Validator:
    """A whole number of at least `least`."""

    def validate(_: Any, field: "attrs.Attribute[Any]", value: Any) -> None:
        if not (optional and value is None):
            check_whole(field.name, value, least)

    return validate


def number(
    low: float = -math.inf, high: float = math.inf, *, above: bool = False, optional: bool = False
) -> Validator:
    """A number from `low` to `high`; with `above`, `low` itself is refused."""
    bounds = [f"{'above' if above else 'at least'} {low:g}"] * (low > -math.inf)
    bounds += [f"at most {high:g}"] * (high < math.inf)
    wanted = ", ".join(["a number", *bounds])

    def validate(_: Any, field: "attrs.Attribute[Any]", value: Any) -> None:
        if optional and value is None:
            return
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and low <= float(value) <= high) or (above and value == low):
            raise ValueError(f"{field.name} must be {wanted}, not {value!r}")

    return validate


def check_choice(name: str, value: Any, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def one_of(*choices: str) -> Validator:
    return lambda _, field, value: check_choice(field.name, value, *choices)


def check_methods(role: str, part: Any, *methods: str) -> None:
    """Refuse a part that lacks what its role needs."""
    if isinstance(part, type):
        raise TypeError(f"{role} must be an instance: write {part.__name__}(), with brackets")
    if missing := [method for method in methods if not hasattr(part, method)]:
        raise TypeError(f"{type(part).__name__} is no {role}: it lacks {', '.join(missing)}")


def having(*methods: str) -> Validator:
    return lambda _, field, value: check_methods(field.name, value, *methods)


def resolve_hooks(hooks: type[Hooks], part: Any) -> Hooks:
    """Look up a part's optional methods, which are the fields of `hooks`. An absent one is None."""
    methods = {field.name: getattr(part, field.name, None) for field in attrs.fields(hooks)}
    for name, method in methods.items():
        if method is not None and not callable(method):
            raise TypeError(
                f"{type(part).__name__}.{name} must be a method, not {method!r:.60}: "
                "edakit calls it. If it means something else, give it another name"
            )
    return hooks(**methods)
