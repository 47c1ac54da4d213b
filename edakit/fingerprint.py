"""Telling whether two problems or algorithms are the same, from one process to another."""

import dataclasses
import functools
import hashlib
import json
import math
import re
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

# Longer collections are described by their hash.
LONGEST_SHOWN = 20
DEEPEST = 30
LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))

Trail = tuple[int, ...]


def fingerprint(thing: Any) -> str:
    return _digest(json.dumps(describe(thing), sort_keys=True).encode())


def describe(thing: Any) -> Any:
    """Its settings, as JSON data. The user's own code counts too, with the data that it names."""
    return _Describer().describe(thing, ())


class _Describer:
    def __init__(self) -> None:
        self.functions: set[types.FunctionType] = set()

    def describe(self, thing: Any, trail: Trail) -> Any:
        if isinstance(thing, np.generic) and not isinstance(thing, np.longdouble):
            thing = thing.item()
        if isinstance(thing, float) and not math.isfinite(thing):
            return str(thing)
        if thing is None or isinstance(thing, bool | int | float | str):
            return thing
        if isinstance(thing, types.ModuleType | types.BuiltinFunctionType):
            return thing.__name__
        if isinstance(thing, type) and not is_users(thing.__module__):
            return thing.__name__
        if id(thing) in trail or len(trail) > DEEPEST:
            return type(thing).__name__
        if isinstance(thing, types.FunctionType):
            if thing in self.functions:
                return thing.__qualname__
            self.functions.add(thing)
        trail = (*trail, id(thing))
        if (parts := _parts(thing)) is not None:
            described = {name: self.describe(part, trail) for name, part in parts.items()}
            return {**described, "type": getattr(thing, "__name__", type(thing).__name__)}
        return self._data(thing, trail)

    def _data(self, thing: Any, trail: Trail) -> Any:
        if isinstance(thing, bytes | bytearray):
            return _digest(thing)
        if hasattr(type(thing), "toarray"):  # a sparse matrix
            return self.describe(vars(thing.tocsr()), trail)
        if hasattr(type(thing), "__array__"):
            array = np.asarray(thing)
            if array.dtype.hasobject:
                return self.describe(array.tolist(), trail)
            return f"{array.dtype}{list(array.shape)} {_digest(array.tobytes())}"
        if isinstance(thing, set | frozenset):
            thing = sorted(thing, key=repr)
        if isinstance(thing, Mapping | list | tuple):
            members = list(thing.items() if isinstance(thing, Mapping) else thing)
            described = [self.describe(member, trail) for member in members]
            is_short = len(described) <= LONGEST_SHOWN
            return described if is_short else _digest(json.dumps(described).encode())
        return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own, and not an installed library's.

    Library code is known by its name alone, so that an upgrade changes no fingerprint.
    """
    package = (module or "").partition(".")[0]
    if package in ("edakit", "problems") or package in sys.stdlib_module_names:
        return False
    return not (getattr(sys.modules.get(module or ""), "__file__", None) or "").startswith(
        LIBRARIES
    )


def _parts(thing: Any) -> dict[str, Any] | None:
    """The named parts that make an object what it is, if it has such parts."""
    if isinstance(thing, types.FunctionType):
        return _function_parts(thing)
    if isinstance(thing, type):
        return _class_parts(thing)
    if isinstance(thing, types.MethodType):
        return {"function": thing.__func__, "self": thing.__self__}
    if isinstance(thing, functools.partial):
        return {"function": thing.func, "arguments": thing.args, "keywords": thing.keywords}
    if hasattr(thing, "__wrapped__"):
        return {"function": thing.__wrapped__}
    kind: Any = type(thing)
    if attrs.has(kind):
        names = [field.name for field in attrs.fields(kind) if field.init and field.eq]
    elif dataclasses.is_dataclass(thing):
        names = [field.name for field in dataclasses.fields(thing) if field.init and field.compare]
    elif (
        is_users(kind.__module__)
        and hasattr(thing, "__dict__")
        and not isinstance(thing, Mapping | list)
    ):
        names = list(vars(thing))
    else:
        return None
    return _class_parts(kind) | {name: getattr(thing, name) for name in names}


def _class_parts(kind: type) -> dict[str, Any]:
    """The methods and constants that the user wrote in a class."""
    parts = {}
    for owner in [owner for owner in reversed(kind.__mro__) if is_users(owner.__module__)]:
        for name, member in vars(owner).items():
            if name == "__call__" or not name.startswith(("__", "_abc_")):
                parts[name] = member.fget if isinstance(member, property) else member
    return parts


def _function_parts(function: types.FunctionType) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    if is_users(function.__module__):
        codes = list(_nested(function.__code__))
        parts["code"] = fingerprint([_text(code) for code in codes])
        parts["defaults"] = (function.__defaults__, function.__kwdefaults__)
        names = sorted({name for code in codes for name in code.co_names})
        parts |= _named("global ", function.__globals__, names, set())
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if cell != types.CellType():
            parts[f"variable {name}"] = cell.cell_contents
    return parts


def _named(prefix: str, scope: dict[str, Any], names: list[str], met: set[str]) -> dict[str, Any]:
    """What these names may mean in a scope, or behind a dot in one of the user's modules."""
    found = {prefix + name: scope[name] for name in names if name in scope}
    for name, value in list(found.items()):
        if isinstance(value, types.ModuleType) and is_users(module := value.__name__):
            found |= {} if module in met else _named(f"{name}.", vars(value), names, met | {module})
    return found


def _text(code: types.CodeType) -> list[Any]:
    """What code does, without its file, its lines or its local names."""
    constants = [each for each in code.co_consts if not isinstance(each, types.CodeType)]
    return [code.co_code, code.co_names, constants]


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _digest(data: bytes | bytearray) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
