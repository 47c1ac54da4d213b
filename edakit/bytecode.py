"""What a function's compiled code does, names and imports."""

import dis
import importlib.util
import types
from collections.abc import Iterator
from itertools import pairwise
from typing import Any


class Code(list[Any]):
    """What code does, without its file, its lines or its local names."""

    @classmethod
    def of(cls, code: types.CodeType) -> "Code":
        return cls([each.co_code, each.co_names, _constants(each)] for each in _nested(code))


def names_in(code: types.CodeType) -> list[str]:
    """Its globals and its attributes."""
    return sorted({name for each in _nested(code) for name in each.co_names})


def undotted_names(code: types.CodeType) -> set[str]:
    """The names that are used as they are, and not only before a dot."""
    attribute = ("LOAD_ATTR", "LOAD_METHOD")
    return {
        step.argval
        for step, following in pairwise(_steps(code))
        if step.opname in ("LOAD_GLOBAL", *attribute) and following.opname not in attribute
    }


def imports_in(code: types.CodeType, package: str | None) -> Iterator[str]:
    """The full names of what it imports, each after its package. Not all need be modules."""
    steps = list(_steps(code))
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (package or not level.argval):
            path = importlib.util.resolve_name("." * level.argval + step.argval, package).split(".")
            yield from (".".join(path[: end + 1]) for end in range(len(path)))
            yield from (".".join([*path, member]) for member in members.argval or ())


def _steps(code: types.CodeType) -> Iterator[dis.Instruction]:
    for each in _nested(code):
        yield from (step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG")


def _constants(code: types.CodeType) -> list[Any]:
    return [each for each in code.co_consts if not isinstance(each, types.CodeType)]


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)
