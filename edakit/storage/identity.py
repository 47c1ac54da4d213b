"""Telling whether two problems or algorithms are the same, from one process to another."""

import hashlib
import json
import math
import pickle
import random
import re
import types
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from edakit.bytecode import Code
from edakit.parts import Parts, is_users, parts_of, pickled_parts

# Longer collections are described by their hash.
LONGEST_SHOWN = 20
DEEPEST = 30
# Their state moves with every draw, and starts anywhere unless they are seeded.
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
LOST_IN_ARRAYS = ("index", "columns", "mask")


def fingerprint(thing: Any) -> str:
    return _digest(json.dumps(describe(thing), sort_keys=True).encode())


def describe(thing: Any) -> Any:
    """Its settings, as JSON data. The user's own code counts too, with the data that it names."""
    return _Describer().describe_all(thing)


def generators_in(thing: Any) -> dict[int, Any]:
    """The random generators that it holds or names, by their ids."""
    describer = _Describer()
    describer.describe_all(thing)
    return describer.generators


class _Describer:
    """Whatever could be part of a cycle is described once, and then known by its number."""

    def __init__(self) -> None:
        self.met: dict[int, tuple[int, Any]] = {}  # holding each, so that no other gets its id
        self.too_deep: list[Any] = []
        self.generators: dict[int, Any] = {}
        self.probe = _Probe()

    def describe_all(self, thing: Any) -> Any:
        description = self.describe(thing, 0)
        # The list grows while it is read, so a chain of any length needs no deeper recursion.
        deeper = [self.describe(each, 0) for each in self.too_deep]
        return {"above": description, "deeper": _hash(deeper)} if deeper else description

    def describe(self, thing: Any, depth: int) -> Any:
        if isinstance(thing, np.generic) and not isinstance(thing, np.longdouble):
            thing = thing.item()
        if isinstance(thing, float) and not math.isfinite(thing):
            return str(thing)
        if thing is None or isinstance(thing, bool | int | float | str):
            return thing
        if isinstance(thing, GENERATORS):
            self.generators[id(thing)] = thing
            return type(thing).__name__
        if (name := _known_by_name(thing)) is not None:
            return name
        if isinstance(thing, Code):
            return fingerprint(list(thing))
        if id(thing) in self.met:
            return f"{type(thing).__name__} {self.met[id(thing)][0]}"
        if depth > DEEPEST:
            self.too_deep.append(thing)
            return type(thing).__name__
        if not _is_constant(thing):
            self.met[id(thing)] = len(self.met), thing
        if (parts := parts_of(thing)) is not None:
            return self._whole(thing, parts, depth + 1)
        return self._data(thing, depth + 1)

    def _whole(self, thing: Any, parts: Parts, depth: int) -> dict[str, Any]:
        described = {name: self.describe(part, depth) for name, part in parts.items()}
        if "type" in described:
            described["its type"] = described.pop("type")
        name = getattr(thing, "__name__", None) if callable(thing) else None
        return {**described, "type": name if isinstance(name, str) else type(thing).__name__}

    def _data(self, thing: Any, depth: int) -> Any:
        if isinstance(thing, bytes | bytearray):
            return _digest(thing)
        if hasattr(type(thing), "toarray"):  # a sparse matrix
            rows = thing.tocsr().sorted_indices()
            return self.describe((rows.shape, rows.indptr, rows.indices, rows.data), depth)
        if hasattr(type(thing), "__array__") and not isinstance(thing, Mapping):
            return self._array(thing, depth)
        if isinstance(thing, set | frozenset):
            thing = sorted(thing, key=repr)
        if isinstance(thing, Mapping | list | tuple):
            members = list(thing.items() if isinstance(thing, Mapping) else thing)
            described = [self.describe(member, depth) for member in members]
            is_short = len(described) <= LONGEST_SHOWN
            return described if is_short else _hash(described)
        try:
            self.probe.dump(thing)
            parts = pickled_parts(thing)
        except Exception:  # a connection, a file or the like: no data, and never twice the same
            self.probe = _Probe()
            return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))
        return self._whole(thing, parts, depth)

    def _array(self, thing: Any, depth: int) -> Any:
        array = np.asarray(thing)
        if array.dtype.hasobject:
            values = self.describe(array.tolist(), depth)
        else:
            values = f"{array.dtype}{list(array.shape)} {_digest(array.tobytes())}"
        extras = [getattr(thing, name) for name in LOST_IN_ARRAYS if hasattr(type(thing), name)]
        rest = [np.asarray(extra) for extra in extras if not callable(extra)]
        return [values, self.describe(rest, depth)] if rest else values


class _Probe(pickle.Pickler):
    """Tries whether things can be pickled, leaving code aside, and keeps no bytes."""

    def __init__(self) -> None:
        super().__init__(types.SimpleNamespace(write=lambda _: None))

    def persistent_id(self, thing: Any) -> str | None:
        return "code" if isinstance(thing, types.FunctionType | types.ModuleType | type) else None


def _known_by_name(thing: Any) -> str | None:
    if isinstance(thing, types.ModuleType):
        return None if is_users(thing.__name__) else thing.__name__
    if isinstance(thing, type):
        return None if is_users(thing.__module__) else thing.__name__
    if isinstance(thing, types.BuiltinFunctionType):  # `sum`, but not `weights.dot`
        return thing.__name__ if isinstance(thing.__self__, types.ModuleType | None) else None
    return None


def _is_constant(thing: Any) -> bool:
    """Whether it means the same shared as copied, and closes no cycle by itself."""
    kind = type(thing)
    is_setting = attrs.has(kind) and kind.__module__.startswith(("edakit.", "problems."))
    return is_setting or kind in (tuple, frozenset, bytes, range)


def _hash(descriptions: list[Any]) -> str:
    return _digest(json.dumps(descriptions).encode())


def _digest(data: bytes | bytearray) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
