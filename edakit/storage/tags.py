"""Stable names for the classes of a run's state, so that code can move and checkpoints open."""

import re
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

Class = TypeVar("Class", bound=type)
Fields = dict[str, Any]


class Migration(NamedTuple):
    """How a class's fields in one version of the checkpoint become those of the next."""

    name: str = ""
    """Version 1 knew a class as `module:Class`. Later ones know it by its tag."""
    renamed: Mapping[str, str] = {}
    """From old names of fields to new ones."""
    added: Callable[[Fields], Fields] = lambda _: {}
    """The fields that are new, from the old ones."""
    removed: tuple[str, ...] = ()
    memo: Callable[[Fields], Any] = lambda _: None
    """The open generation's memo, from the old fields."""
    restarts: bool = False
    """A search that holds such state starts anew, with its best, history and evaluations."""

    def upgrade(self, fields: Fields) -> Fields:
        fields = {self.renamed.get(name, name): value for name, value in fields.items()}
        kept = {name: value for name, value in fields.items() if name not in self.removed}
        return kept | self.added(fields)


RETIRED = re.compile(
    r"edakit\.algorithms\.(pyramid|climber|moves|portfolio):.*"
    r"|annealing|batched|coordinates|handover|pairwise|portfolio|quasi-newton|relay|restarts(\.noisy)?"
)
"""The names of released classes of state that are gone. A search that has any starts anew."""

_tags: dict[type, str] = {}
_classes: dict[str, type] = {}
_migrations: dict[tuple[type, int], Migration] = {}


def stored(
    tag: str, version_1: Migration | str | None = None, version_2: Migration | None = None
) -> Callable[[Class], Class]:
    """Give a class of state the name by which checkpoints know it, wherever it is defined.

    Each migration leads from its version to the next, so a file of version 1 goes through both.
    """

    def register(kind: Class) -> Class:
        if tag in _classes and _classes[tag].__qualname__ != kind.__qualname__:
            raise ValueError(f"the tag {tag!r} already belongs to {_classes[tag].__qualname__}")
        _tags[kind], _classes[tag] = tag, kind
        if version_1 is not None:
            migration = Migration(version_1) if isinstance(version_1, str) else version_1
            _classes[migration.name], _migrations[kind, 1] = kind, migration
        if version_2 is not None:
            _migrations[kind, 2] = version_2
        return kind

    return register


def migrations(tag: str, version: int) -> list[Migration]:
    """Those that lead from this version to today's, in order."""
    kind = _classes.get(tag)
    return [each for (own, old), each in _migrations.items() if own is kind and old >= version]


def tag_of(kind: type) -> str:
    """A class that was given no tag is known by where it stands."""
    return _tags.get(kind, f"{kind.__module__}:{kind.__qualname__}")


def class_of(tag: str) -> Any:
    """The class of a tag, or None. A checkpoint must not make us import anything."""
    if tag in _classes:
        return _classes[tag]
    module, _, qualified_name = tag.partition(":")
    found: Any = sys.modules.get(module)
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return found
