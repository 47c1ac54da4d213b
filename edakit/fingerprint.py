"""Telling whether two problems or algorithms are the same, from one process to another."""

import dataclasses
import functools
import hashlib
import json
import math
import re
import types
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

# Longer collections are described by their hash.
LONGEST_SHOWN = 20
DEEPEST = 12


def fingerprint(thing: Any) -> str:
    return _digest(json.dumps(describe(thing), sort_keys=True).encode())


def describe(thing: Any) -> Any:
    """Its settings, as JSON data. A function is its code and the data that the code names."""
    return _describe(thing, ())


def _describe(thing: Any, path: tuple[int, ...]) -> Any:
    if isinstance(thing, np.generic) and not isinstance(thing, np.longdouble):
        thing = thing.item()
    if isinstance(thing, float) and not math.isfinite(thing):
        return str(thing)
    if thing is None or isinstance(thing, bool | int | float | str):
        return thing
    if isinstance(thing, type | types.ModuleType | types.BuiltinFunctionType):
        return thing.__name__
    if id(thing) in path or len(path) > DEEPEST:
        return type(thing).__name__
    path = (*path, id(thing))
    if (parts := _parts(thing)) is not None:
        described = {name: _describe(part, path) for name, part in parts.items()}
        return {**described, "type": getattr(thing, "__name__", type(thing).__name__)}
    if isinstance(thing, bytes | bytearray):
        return _digest(thing)
    if hasattr(thing, "__array__"):
        array = np.asarray(thing)
        if array.dtype.hasobject:
            return _describe(array.tolist(), path)
        return f"{array.dtype}{list(array.shape)} {_digest(array.tobytes())}"
    if isinstance(thing, Mapping | list | tuple | set | frozenset):
        return _collection(thing, path)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))


def _collection(things: Any, path: tuple[int, ...]) -> Any:
    members = things.items() if isinstance(things, Mapping) else things
    described = [_describe(member, path) for member in list(members)]
    if isinstance(things, set | frozenset):
        described.sort(key=json.dumps)
    return described if len(described) <= LONGEST_SHOWN else _digest(json.dumps(described).encode())


def _parts(thing: Any) -> dict[str, Any] | None:
    """The named parts that make an object what it is, if it has such parts."""
    kind: Any = type(thing)
    if attrs.has(kind):
        fields = [field for field in attrs.fields(kind) if field.init and field.eq]
        return {field.name: getattr(thing, field.name) for field in fields}
    if dataclasses.is_dataclass(thing):
        names = [field.name for field in dataclasses.fields(thing) if field.init and field.compare]
        return {name: getattr(thing, name) for name in names}
    if isinstance(thing, types.FunctionType):
        return _function_parts(thing)
    if isinstance(thing, types.MethodType):
        return {"function": thing.__func__, "self": thing.__self__}
    if isinstance(thing, functools.partial):
        return {"function": thing.func, "arguments": thing.args, "keywords": thing.keywords}
    if hasattr(thing, "__wrapped__"):
        return {"function": thing.__wrapped__}
    if kind.__repr__ is object.__repr__ and hasattr(thing, "__dict__"):
        methods = {name: getattr(kind, name, None) for name in ("evaluate", "__call__")}
        written = {name: code for name, code in methods.items() if hasattr(code, "__code__")}
        return {**written, **vars(thing)}
    return None


def _function_parts(function: types.FunctionType) -> dict[str, Any]:
    codes = list(_nested(function.__code__))
    constants = [
        constant
        for code in codes
        for constant in code.co_consts
        if not isinstance(constant, types.CodeType)
    ]
    text = [constants, *[(code.co_code, code.co_names) for code in codes]]
    parts = {
        "code": fingerprint(text),
        "defaults": (function.__defaults__, function.__kwdefaults__),
    }
    for name in {name for code in codes for name in code.co_names} & function.__globals__.keys():
        value = function.__globals__[name]
        # Following imported functions would take in whole libraries.
        if not isinstance(value, types.FunctionType) or value.__module__ == function.__module__:
            parts[f"global {name}"] = value
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if cell != types.CellType():
            parts[f"variable {name}"] = cell.cell_contents
    return dict(sorted(parts.items()))


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _digest(data: bytes | bytearray) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
