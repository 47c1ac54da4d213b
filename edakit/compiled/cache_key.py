"""A hash of all that one of edakit's kernels is built from.

Numba watches a kernel's own file only, and would keep an old callee or an old constant.
"""

import hashlib
import os
import sys
import time
from collections.abc import Iterator
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from edakit.modules import is_own

KEY_LENGTH = 16  # 64 bits tell editions apart, and keep paths short for Windows
_NUMBERS = (int, float, complex, np.number, np.bool_)
_CONSTANTS = (*_NUMBERS, np.ndarray, tuple)
_STARTED = time.time()  # it differs at every start, so no key covers this module


class _Source(NamedTuple):
    digest: bytes
    imports: list[str]
    """The loaded modules that it names outside its functions."""
    reads: set[str]
    """The names that its functions use."""


def cache_key(module: str) -> str | None:
    """The key for a kernel of this module, or None if it is not safe to keep one on disk.

    It covers the source of the module and of all that it imports from the same project, the
    versions of other libraries, and the values of constants, which may come from anywhere.
    """
    if not is_own(module):
        return None
    sources: dict[str, _Source] = {}
    versions: dict[str, Any] = {}
    waiting = {module}
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        path = _global(name, "__file__")
        if is_own(name):
            if path is None or not path.endswith(".py") or not _is_as_imported(path):
                return None
            sources[name] = _read(name, path)
            waiting |= set(sources[name].imports) - sources.keys() - {__name__}
        elif package not in sys.stdlib_module_names:
            versions[package] = _global(package, "__version__")

    digest = hashlib.sha256(repr(sorted(versions.items())).encode())
    reads = set().union(*(source.reads for source in sources.values()))
    for name in sorted(sources):
        digest.update(sources[name].digest)
        namespace = vars(sys.modules[name])
        for constant in sorted(reads & namespace.keys()):
            if isinstance(namespace[constant], _CONSTANTS):
                digest.update(b"".join(_constant_bytes(namespace[constant])))
    return digest.hexdigest()[:KEY_LENGTH]


def _global(module: str, name: str) -> Any:
    return vars(sys.modules[module]).get(name) if sys.modules.get(module) else None


def _is_as_imported(path: str) -> bool:
    """A file that was edited while this process ran may not hold the code that is in memory."""
    try:
        return not _STARTED < os.stat(path).st_mtime <= time.time()  # noqa: PTH116 (speed)
    except OSError:
        return False


@cache
def _read(module: str, path: str) -> _Source:
    """The names come from Python's stored bytecode, as parsing the source would slow each start."""
    code = SourceFileLoader(module, path).get_code(module)
    assert code is not None
    named = [name for name in code.co_names if name in sys.modules]
    imports = named + _submodules(named, code.co_names)  # `from package import module`
    return _Source(hashlib.sha256(Path(path).read_bytes()).digest(), imports, _inner_names(code))


def _submodules(packages: list[str], names: tuple[str, ...]) -> list[str]:
    packages = [package for package in packages if _global(package, "__path__")]
    joined = (f"{package}.{name}" for package in packages for name in names)
    return [name for name in joined if name in sys.modules]


def _inner_names(code: CodeType) -> set[str]:
    names: set[str] = set()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names.update(constant.co_names, _inner_names(constant))
    return names


def _constant_bytes(value: Any) -> Iterator[bytes]:
    """Numba compiles global numbers, arrays and tuples into the code."""
    if isinstance(value, _NUMBERS):
        yield f"{value!r},".encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype}{value.shape}".encode()
        yield hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple):
        yield b"("
        for member in value:
            yield from _constant_bytes(member)
        yield b")"
