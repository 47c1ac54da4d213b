"""A problem or an algorithm as JSON data: its settings, the user's code, and that code's data.

No description is complete, so saved work is also checked by evaluating it again.
"""

import dis
import functools
import hashlib
import json
import random
import re
import sys
from collections.abc import Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

from edakit.modules import REGISTRATION, is_users, is_users_file

MAX_LISTED = 20  # a longer collection is described by its hash
MAX_DEPTH = 60  # which keeps within Python's limit of recursion
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def fingerprint(thing: Any) -> str:
    """A short hash of an object's settings, its code if that is the user's, and its data."""
    return _digest(json.dumps(describe(thing), sort_keys=True).encode())


def describe(thing: Any, met: dict[int, Any] | None = None, depth: int = 0) -> Any:
    """A name with a space in it is a part of the user's code. `met` collects the objects seen."""
    met, kind = {} if met is None else met, type(thing)
    if isinstance(thing, np.generic) and kind is not np.longdouble:
        return describe(thing.item())
    if thing is None or isinstance(thing, int | float | str):
        return str(thing) if isinstance(thing, float) and not np.isfinite(thing) else thing
    if isinstance(thing, bytes | bytearray):
        return _digest(thing)
    if isinstance(thing, np.ndarray) and kind is np.ndarray and not thing.dtype.hasobject:
        return f"{thing.dtype}{list(thing.shape)} {_digest(thing.tobytes())}"
    name = thing.__name__ if isinstance(thing, type | FunctionType | ModuleType) else kind.__name__
    is_setting = attrs.has(kind) and not is_users(kind.__module__)
    if not is_setting and kind not in (tuple, frozenset, range):
        is_new, met[id(thing)] = id(thing) not in met, thing
        if not is_new or depth > MAX_DEPTH or isinstance(thing, GENERATORS):
            return name
    if kind in (list, tuple, set, frozenset):
        members = sorted(thing, key=repr) if isinstance(thing, set | frozenset) else thing
        listed = [describe(member, met, depth + 1) for member in members]
        return listed if len(listed) <= MAX_LISTED else _digest(json.dumps(listed).encode())
    if kind is dict and not (0 < len(thing) <= MAX_LISTED and set(map(type, thing)) == {str}):
        return describe(list(thing.items()), met, depth)
    parts = _settings(thing) if is_setting else _parts(thing)
    return {key: describe(part, met, depth + 1) for key, part in parts.items()} | {"type": name}


def _settings(thing: Any) -> dict[str, Any]:
    return attrs.asdict(thing, recurse=False, filter=lambda field, _: bool(field.init and field.eq))


def _parts(thing: Any) -> dict[str, Any]:
    if type(thing) is dict:
        return {f"item {key}": value for key, value in thing.items()}
    if isinstance(thing, FunctionType):
        return _function_parts(thing)
    if isinstance(thing, type | ModuleType):
        bases = reversed(thing.__mro__) if isinstance(thing, type) else ()
        owners: list[Any] = [base for base in bases if is_users(base.__module__)]
        owners += [thing] * (isinstance(thing, ModuleType) and is_users(thing.__name__))
        members = {name: value for owner in owners for name, value in vars(owner).items()}
        return {f"member {name}": members[name] for name in members if _is_written(name)}
    if isinstance(thing, property | functools.cached_property):
        return {"its getter": thing.fget if isinstance(thing, property) else thing.func}
    if hasattr(type(thing), "__wrapped__") or "__wrapped__" in getattr(thing, "__dict__", ()):
        return {"its function": thing.__wrapped__}
    pandas = sys.modules.get("pandas")  # whoever has a frame has imported it
    if pandas and isinstance(thing, pandas.DataFrame | pandas.Series):
        return {"its values": np.asarray(thing), "its labels": list(map(list, thing.axes))}
    return {"its class": type(thing)} | _pickled_parts(thing)


def _is_written(member: str) -> bool:
    """Leaves out what Python and attrs add to a class, which can differ between processes."""
    methods = ("__init__", "__post_init__", "__call__", "__getitem__", "__getattr__")
    return member in methods or not member.startswith(("__", "_abc_"))


def _pickled_parts(thing: Any) -> dict[str, Any]:
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:  # a connection, a lock or the like
        return {"its text": re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))}
    if isinstance(reduced, str):
        return {"its name": reduced}
    arguments, state, items, pairs = (list(reduced) + [None] * 3)[1:5]
    parts = {"its contents": (*arguments, list(items or ()), list(pairs or ()))}
    if not isinstance(state, Mapping):
        return parts | {"its state": state}
    members = {name: value for base in type(thing).__mro__ for name, value in vars(base).items()}
    kept = [name for name in state if not isinstance(members.get(name), functools.cached_property)]
    return parts | {f"attribute {name}": state[name] for name in kept}


def _function_parts(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    parts = {f"variable {name}": cell.cell_contents for name, cell in cells if cell != CellType()}
    if not is_users(function.__module__):
        return parts
    codes = [function.__code__]
    for code in codes:  # it grows as it is read
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    constants = [[each for each in code.co_consts if each not in codes] for code in codes]
    steps = [[code.co_code, code.co_names] for code in codes]
    parts["its code"] = fingerprint([steps, constants, _imported_sources(codes)])
    attributes = {name: value for name, value in vars(function).items() if name != REGISTRATION}
    parts["its defaults"] = function.__defaults__, function.__kwdefaults__, attributes
    names = {name for code in codes for name in code.co_names} & function.__globals__.keys()
    return parts | {f"global {name}": function.__globals__[name] for name in sorted(names)}


def _imported_sources(codes: list[CodeType]) -> list[bytes]:
    """The files of the user's modules that the code imports as it runs."""
    steps = [step for code in codes for step in dis.get_instructions(code)]
    names = {step.argval.partition(".")[0] for step in steps if step.opname == "IMPORT_NAME"}
    paths = []
    for spec in filter(None, map(PathFinder.find_spec, sorted(filter(None, names)))):
        folders = filter(is_users_file, spec.submodule_search_locations or ())
        paths += [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
        paths += [Path(spec.origin)] if spec.origin and is_users_file(spec.origin) else []
    return [path.read_bytes() for path in paths]


def _digest(data: bytes | bytearray) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
