"""Where a kernel's machine code is kept.

Numba's own cache numbers a kernel's files through one index. Two processes that write at once can
take the same number, and leave one's code under the other's argument types or processor. Here each
file is named after all that it depends on, so writers need not know of each other.
"""

import hashlib
import os
import pickle
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from edakit.compiled.cache_key import cache_key
from edakit.compiled.pipeline import bodies_of
from edakit.modules import is_own
from edakit.progress import notice

MAX_EDITIONS = 3
"""Of one kernel on disk: enough to undo an edit, or to switch branches, without compiling."""

on_miss: list[Callable[["DiskCache", Any], None]] = []
"""Each is told the argument types for which there is no code, and may put it on disk."""


class DiskCache:
    """The files of one of edakit's kernels, with the methods that numba calls on a cache."""

    def __init__(self, function: Callable[..., Any], serving: str | None) -> None:
        self.function, self.serving = function, serving

    @cached_property
    def key(self) -> str | None:
        return cache_key(self.serving or self.function.__module__)

    @property
    def folders(self) -> list[Path]:
        """Code is read from any of these, and written to the first that is writable."""
        if self.key is None:
            return []
        file = Path(self.function.__code__.co_filename).absolute()
        name = re.sub("[<>]", "", f"{self.serving or file.stem}.{self.function.__qualname__}")
        sources = file.parent
        apart = f"{sources.name}_{_digest(os.fsencode(sources))}"
        if numba.config.CACHE_DIR:
            roots = [Path(numba.config.CACHE_DIR, apart)]
        else:
            roots = [sources / "__pycache__", Path(user_cache_dir("edakit", False), apart)]
        return [root / name / self.key for root in roots]

    @property
    def cache_path(self) -> str | None:
        return next(map(str, self.folders), None)

    def holds(self, signature: Any, context: Any) -> bool:
        return any(os.access(path, os.R_OK) for path in self._paths(signature, context))

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not self.holds(signature, context):
            for listener in on_miss:
                listener(self, signature)
        for path in self._paths(signature, context):
            try:
                stored_signature, parts = pickle.loads(path.read_bytes())
            except Exception:  # absent or damaged, so it is compiled again
                continue
            if stored_signature == signature:  # two classes may share a name
                rtsys.initialize(context)  # a full refresh takes longer than a small job does
                return CompileResult._rebuild(context, *parts)
        if self._paths(signature, context):
            _announce()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        for path in self._paths(signature, compiled.target_context):
            with suppress(OSError):
                _write(path, dumps((signature, compiled._reduce())))
                return

    def flush(self) -> None:
        for folder in self.folders:
            shutil.rmtree(folder, ignore_errors=True)

    def _paths(self, signature: Any, context: Any) -> list[Path]:
        keys = [key for kind in signature for key in _keys_of_bodies(kind)]
        if None in keys:
            return []
        function, code = self.function, self.function.__code__
        identity = (
            (function.__module__, code.co_firstlineno, code.co_code, str(signature), keys),
            (sys.version, numba.__version__, numba.config.BOUNDSCHECK),
            context.codegen().magic_tuple(),
        )
        return [folder / f"{_digest(repr(identity).encode())}.nbc" for folder in self.folders]


def _keys_of_bodies(kind: Any) -> Iterator[str | None]:
    """A class brings implementations of generic functions, which the kernel need not import."""
    if isinstance(kind, types.BaseNamedTuple):
        if not is_own(kind.instance_class.__module__):
            yield None
        bodies = bodies_of(kind.instance_class).values()
        yield from map(_key_once, sorted({body.__module__ for body in bodies}))
    for member in kind if isinstance(kind, types.BaseTuple) else ():
        yield from _keys_of_bodies(member)


_key_once = cache(cache_key)


@cache
def _announce() -> None:
    notice("compiling for this machine; later runs start at once")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _write(path: Path, content: bytes) -> None:
    if not path.parent.is_dir():
        with suppress(OSError):  # another process may be removing them too
            older = sorted(path.parents[1].iterdir(), key=lambda edition: -edition.stat().st_mtime)
            for edition in older[MAX_EDITIONS - 1 :]:
                shutil.rmtree(edition)
        path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(4).hex()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
