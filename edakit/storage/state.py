"""A run's state as plain data: a JSON tree that points into a list of arrays.

Reading it back imports nothing and calls no code of the stored classes.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.storage.tags import RETIRED, class_of, migrations, tag_of


def _fields(kind: type) -> list[str] | None:
    if attrs.has(kind):
        return [field.name for field in attrs.fields(kind)]
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(kind._fields) if issubclass(kind, tuple) and hasattr(kind, "_fields") else None


def _values(thing: Any) -> dict[str, Any]:
    return {name: getattr(thing, name) for name in _fields(type(thing)) or []}


def settings_of(algorithm: Any, path: str = "algorithm") -> dict[str, Any]:
    """An algorithm and the objects that it is composed of, by path. State may point to them."""
    if algorithm is None or isinstance(algorithm, int | float | str):
        return {}
    if isinstance(algorithm, list | tuple):
        found, parts = {}, {str(place): member for place, member in enumerate(algorithm)}
    else:
        found = {path: algorithm}
        parts = _values(algorithm)
    for name, part in parts.items():
        found |= settings_of(part, f"{path}.{name}")
    return found


class Packer:
    """An object that is met twice is stored once, so that it stays one object."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self.paths = {id(setting): path for path, setting in settings.items()}
        self.met: dict[int, int] = {}
        self.alive: list[Any] = []  # a dead object's id could be given to another

    def pack(self, thing: Any) -> Any:
        if isinstance(thing, np.generic):
            return {"scalar": self._array(np.asarray(thing))}
        if thing is None or isinstance(thing, bool | int | float | str):
            return thing
        if id(thing) in self.paths:
            return {"setting": self.paths[id(thing)]}
        if id(thing) in self.met:
            return {"same": self.met[id(thing)]}
        packed = self._contents(thing)
        self.met[id(thing)] = len(self.alive)
        self.alive.append(thing)
        return packed

    def _contents(self, thing: Any) -> dict[str, Any]:
        kind = type(thing)
        name = tag_of(kind)
        if kind is np.ndarray and not thing.dtype.hasobject:
            return {"array": self._array(thing)}
        if kind in (list, tuple):
            return {kind.__name__: [self.pack(member) for member in thing]}
        if kind is dict:
            return {"dict": [[self.pack(key), self.pack(value)] for key, value in thing.items()]}
        if kind is np.random.Generator and isinstance(thing.bit_generator, np.random.PCG64):
            return {"generator": thing.bit_generator.state}
        if _fields(kind) is not None and class_of(name) is kind:
            return {"record": [name, {k: self.pack(v) for k, v in _values(thing).items()}]}
        raise TypeError(
            f"a checkpoint cannot hold a {kind.__name__}: keep state in arrays, numbers, text, "
            "lists, dicts, or top-level NamedTuples, dataclasses and attrs classes of these"
        )

    def _array(self, array: NDArray[Any]) -> str:
        name = f"array{len(self.arrays)}"
        self.arrays[name] = array
        return name


class Unpacker:
    def __init__(
        self, settings: dict[str, Any], arrays: Mapping[str, NDArray[Any]], version: int
    ) -> None:
        self.settings, self.arrays, self.version = settings, arrays, version
        # Version 1 numbered the settings along with the other objects.
        self.met = list(settings.values()) if version == 1 else []
        self._memos: dict[int, Any] = {}
        self.met_retired = False
        self._is_discarding = False

    def memo_of(self, state: Any) -> Any:
        """What a state of version 1 knew of its open generation."""
        return self._memos.get(id(state))

    def unpack(self, packed: Any) -> Any:
        if not isinstance(packed, dict):
            return packed
        ((kind, contents),) = packed.items()
        match kind:
            case "scalar":
                return self.arrays[contents][()]
            case "setting":
                return None if self._is_discarding else self.settings[contents]
            case "same":
                return self.met[contents]
            case "array":
                thing: Any = self.arrays[contents]
            case "list":
                thing = [self.unpack(member) for member in contents]
            case "tuple":
                thing = tuple(self.unpack(member) for member in contents)
            case "dict":
                thing = {self.unpack(key): self.unpack(value) for key, value in contents}
            case "generator":
                thing = np.random.default_rng(0)
                thing.bit_generator.state = contents
            case "record":
                thing = self._record(*contents)
            case _:
                raise ValueError(f"it holds an unknown kind of data, {kind!r}")
        self.met.append(thing)
        return thing

    def _record(self, name: str, fields: dict[str, Any]) -> Any:
        steps, was_discarding = migrations(name, self.version), self._is_discarding
        self._is_discarding |= bool(RETIRED.fullmatch(name)) or any(step.restarts for step in steps)
        values = {field: self.unpack(value) for field, value in fields.items()}
        if self._is_discarding:
            self.met_retired, self._is_discarding = True, was_discarding
            return None
        memo = steps[0].memo(values) if steps else None
        for step in steps:
            values = step.upgrade(values)
        record = _new_record(name, values)
        self._memos[id(record)] = memo
        return record


def _new_record(tag: str, values: dict[str, Any]) -> Any:
    kind = class_of(tag)
    fields = _fields(kind) if isinstance(kind, type) else None
    if fields is None or set(fields) != set(values):
        raise ValueError(f"it holds a {tag} with fields that this program does not know")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, [values[field] for field in fields])
    record: Any = object.__new__(kind)
    for field, value in values.items():
        object.__setattr__(record, field, value)
    return record
