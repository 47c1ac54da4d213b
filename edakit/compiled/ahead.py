"""Compiling kernels before they are called, from lists of the calls that common jobs make.

A package keeps its list in `kernels.json`, which experiments/record_kernels.py writes. The lists
only save time: a call that they lack is compiled when it is made.
"""

import json
from collections import Counter
from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numba import from_dtype, types

from edakit.compiled.disk import DiskCache
from edakit.compiled.kernels import check_compiler, kernel
from edakit.compiled.pipeline import full_name
from edakit.progress import progress_bar

Call = str
"""A kernel and the types of its arguments, as JSON."""

_lists = [Path(__file__).with_name("kernels.json")]


def add_kernel_list(package_file: str) -> None:
    """Take in a package's `kernels.json`, given the `__file__` of a module beside it."""
    _lists.append(Path(package_file).with_name("kernels.json"))


def compile_all(progress: bool | None = None) -> None:
    """Compile the kernels of the common jobs now, for edakit and the imported problem packages.

    Args:
        progress: Whether to show a progress bar. By default it is shown on a terminal.

    Raises:
        OSError: If there is no writable folder for the compiled code.
    """
    check_compiler()
    calls = listed_calls()
    with progress_bar("compiling", len(calls), progress) as bar:
        for done, call in enumerate(calls):
            bar(done)
            compile_call(call)


def listed_calls() -> list[Call]:
    """Every call of every job, once."""
    return list(dict.fromkeys(call for path in _lists for job in _jobs(path) for call in job))


def calls_after(call: Call) -> list[Call]:
    """The calls that follow this one in some job. The likeliest come last, in their own order.

    Packages are imported from the general to the particular, so the last that has the call decides.
    """
    for path in reversed(_lists):
        if rests := [job[job.index(call) + 1 :] for job in _jobs(path) if call in job]:
            counts = Counter(chain.from_iterable(rests))
            return sorted(counts, key=counts.__getitem__)
    return []


@cache
def _jobs(path: Path) -> list[list[Call]]:
    content = json.loads(path.read_bytes())
    calls = {name: json.dumps(call) for name, call in content["calls"].items()}
    return [[calls[name] for name in job] for job in content["jobs"].values()]


def describe_call(files: DiskCache, arguments: Any) -> Call:
    """The text from which `compile_call` compiles the kernel of these files for these types."""
    return json.dumps([full_name(files.function), files.serving, list(map(_describe, arguments))])


def compile_call(call: Call) -> None:
    """Put the code for a call on disk, unless it is there."""
    compiled, arguments = resolve_call(call)
    compiled.compile(arguments)
    if not compiled._cache.holds(arguments, compiled.targetctx):
        raise OSError("compiled code cannot be kept: set NUMBA_CACHE_DIR to a writable folder")


def resolve_call(call: Call) -> tuple[Any, tuple[Any, ...]]:
    """The kernel, and numba's types for its arguments."""
    path, serving, arguments = json.loads(call)
    if serving:
        import_module(serving)
    compiled = kernel(resolve_name(path), serving) if serving else resolve_name(path)
    return compiled, tuple(map(_type_of, arguments))


def _describe(kind: Any) -> Any:
    """An array is such as "int64 2 C", and a tuple is its class and then its members."""
    if isinstance(kind, types.Array):
        shape = f"{kind.ndim} {kind.layout}" + " readonly" * (not kind.mutable)
        if isinstance(kind.dtype, types.Record):
            fields = {name: str(member) for name, member in kind.dtype.members}
            return {"fields": fields, "aligned": kind.dtype.aligned, "shape": shape}
        return f"{kind.dtype} {shape}"
    if isinstance(kind, types.BaseTuple):
        own = kind.instance_class if isinstance(kind, types.BaseNamedTuple) else tuple
        return [full_name(own), *map(_describe, kind)]
    return str(kind)


def _type_of(description: Any) -> Any:
    if isinstance(description, list):
        path, *members = description
        return types.BaseTuple.from_types(list(map(_type_of, members)), resolve_name(path))
    if isinstance(description, dict):
        dtype = np.dtype(list(description["fields"].items()), align=description["aligned"])
        element, shape = from_dtype(dtype), description["shape"].split()
    else:
        name, *shape = description.split()
        element = types.none if name == "none" else from_dtype(np.dtype(name))
    return types.Array(element, int(shape[0]), shape[1], "readonly" in shape) if shape else element
