"""Taking a function, a class or an object apart, into the named things that make it what it is."""

import dataclasses
import functools
import inspect
import sys
import sysconfig
import types
from collections import defaultdict, deque
from collections.abc import Mapping
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import find_spec
from typing import Any

import attrs
import numpy as np

from edakit.bytecode import Code, imports_in, names_in, undotted_names

STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# attrs writes a hash that differs from process to process.
IDLE_METHODS = ("__hash__", "__repr__")
COLLECTIONS = (list, tuple, set, frozenset, deque)

Parts = dict[str, Any]


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own, and not an installed library's.

    Library code is known by its name alone, so that upgrading it is no change of settings.
    """
    package = (module or "").partition(".")[0]
    if package in ("edakit", "problems") or package in sys.stdlib_module_names:
        return False
    return not _is_installed(getattr(sys.modules.get(module or ""), "__file__", None) or "")


def _is_installed(path: str) -> bool:
    return path.startswith(STANDARD_LIBRARY) or "site-packages" in path or "dist-packages" in path


def parts_of(thing: Any) -> Parts | None:
    """None for plain data, and for a library's object that declares no fields."""
    kind: Any = type(thing)
    if isinstance(thing, types.FunctionType):
        return _function_parts(thing)
    if isinstance(thing, type):
        return _class_parts(thing)
    if isinstance(thing, types.ModuleType):
        return {name: value for name, value in vars(thing).items() if not name.startswith("__")}
    if kind is defaultdict:
        return {"default": thing.default_factory} | _contents(thing)
    if isinstance(thing, types.MethodType):
        return {"function": thing.__func__, "self": thing.__self__}
    if isinstance(thing, types.BuiltinMethodType | types.MethodWrapperType):
        return {"self": thing.__self__}
    if isinstance(thing, functools.partial):
        return {"function": thing.func, "arguments": thing.args, "keywords": thing.keywords}
    if isinstance(thing, functools.cached_property):
        return {"function": thing.func}
    if is_users(kind.__module__) and _has_attributes(kind):
        return _class_parts(kind) | _attributes(thing) | _contents(thing)
    if hasattr(kind, "__wrapped__") or "__wrapped__" in getattr(thing, "__dict__", ()):
        return {"function": thing.__wrapped__}
    if attrs.has(kind):
        names = [field.name for field in attrs.fields(kind) if field.init and field.eq]
    elif dataclasses.is_dataclass(thing):
        names = [field.name for field in dataclasses.fields(thing) if field.init]
    else:
        return None
    return {name: getattr(thing, name) for name in names}


def pickled_parts(thing: Any) -> Parts:
    """What pickle would save of an object."""
    reduced = thing.__reduce_ex__(4)
    if isinstance(reduced, str):
        return {"name": reduced}
    _, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
    parts = {"its arguments": arguments, "its items": [*(items or ()), *(pairs or ())]}
    parts = {name: part for name, part in parts.items() if part}
    if isinstance(state, dict):
        return parts | _uncached(thing, state)
    return parts if state is None else parts | {"its state": state}


def _has_attributes(kind: type) -> bool:
    """A compiled extension's class keeps its state out of sight."""
    return bool(kind.__dictoffset__) or hasattr(kind, "__slots__")


def _attributes(thing: Any) -> Parts:
    state: Any = object.__getstate__(thing)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, None)
    return _uncached(thing, (in_dict or {}) | (in_slots or {}))


def _uncached(thing: Any, state: dict[Any, Any]) -> Parts:
    """A cached property appears with its first use, and changes nothing."""
    return {
        str(name): value
        for name, value in state.items()
        if not isinstance(getattr(type(thing), str(name), None), functools.cached_property)
    }


def _contents(thing: Any) -> Parts:
    """What an object holds as a subclass of a collection."""
    if isinstance(thing, np.ndarray):
        return {"its items": np.asarray(thing)}
    if isinstance(thing, Mapping):
        return {"its items": dict(thing)}
    for base in COLLECTIONS:
        if isinstance(thing, base):
            return {"its items": base(thing)}
    return {}


def _class_parts(kind: type) -> Parts:
    """The methods and constants that the user wrote in a class."""
    parts = {}
    for owner in [owner for owner in reversed(kind.__mro__) if is_users(owner.__module__)]:
        for name, member in vars(owner).items():
            is_method = inspect.isroutine(member) and name not in IDLE_METHODS
            if is_method or not name.startswith(("__", "_abc_")):
                parts[name] = member.fget if isinstance(member, property) else member
    return parts


def _function_parts(function: types.FunctionType) -> Parts:
    parts: Parts = {}
    code, scope = function.__code__, function.__globals__
    if is_users(function.__module__):
        parts["code"] = Code.of(code)
        parts["defaults"] = (function.__defaults__, function.__kwdefaults__)
        parts |= _named("global ", scope, names_in(code), undotted_names(code), set())
        parts |= {f"attribute {name}": value for name, value in vars(function).items()}
        _add_imports(parts, code, scope.get("__package__"), {})
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        if cell != types.CellType():
            parts[f"variable {name}"] = cell.cell_contents
    return parts


def _named(prefix: str, scope: Parts, names: list[str], undotted: set[str], met: set[str]) -> Parts:
    """What these names may mean in a scope, or behind a dot in one of the user's modules.

    A module that is only read from counts with those members alone, and not as a whole.
    """
    found = {}
    for name in filter(scope.__contains__, names):
        value = found[prefix + name] = scope[name]
        if isinstance(value, types.ModuleType) and name not in undotted:
            module = found[prefix + name] = value.__name__
            if is_users(module) and module not in met:
                found |= _named(f"{prefix}{name}.", vars(value), names, undotted, met | {module})
    return found


def _add_imports(parts: Parts, code: types.CodeType, package: str | None, specs: Parts) -> None:
    """The user's modules that code imports as it runs. They are read, as importing has effects."""
    for name in imports_in(code, package):
        if name not in specs:
            parent = specs.get(name.rpartition(".")[0])
            spec = specs[name] = _users_source(name, parent)
            if spec and isinstance(spec.loader, SourceFileLoader):
                source = spec.loader.source_to_code(spec.loader.get_data(spec.origin), spec.origin)
                parts[f"import {name}"] = Code.of(source)
                _add_imports(parts, source, spec.parent, specs)


def _users_source(name: str, parent: Any) -> Any:
    """The spec of one of the user's modules, or None."""
    if "." in name:
        folders = parent and parent.submodule_search_locations
        return PathFinder.find_spec(name, list(folders)) if folders else None
    if name == "__main__" or not is_users(name):
        return None
    spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return None if any(map(_is_installed, places)) else spec
