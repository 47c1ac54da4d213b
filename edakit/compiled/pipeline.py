"""Numba's compiler, changed so that a kernel and all that it calls are optimised once, together.

Numba makes machine code of each function, and again in every caller that inlines it, so a helper
five calls deep is compiled six times. Here a helper stops at LLVM's intermediate code.
"""

import dis
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NativeLowering
from numba.core.typing.templates import AbstractTemplate, fold_arguments, infer_global
from numba.core.untyped_passes import IRProcessing
from numba.extending import is_jitted, lower_builtin

from edakit.compiled.lowering import Fragment, Lowering, link

Body = Callable[..., Any]

BODIES = "__edakit_bodies__"
"""The attribute in which a class keeps its implementations, so that they are pickled with it."""

_helpers: set[Body] = set()


def full_name(function: Body) -> str:
    """A worker may get two copies of a function, as numba pickles each kernel apart."""
    return f"{function.__module__}:{function.__qualname__}"


def bodies_of(kind: type) -> dict[str, Body]:
    """A class's implementations, by the full names of their generic functions."""
    return getattr(kind, BODIES, {})


def register_helper(function: Body, may_allocate: bool = False) -> None:
    """Let compiled code call `function`.

    The class of the first argument may have a body to take its place. A function that
    `may_allocate` counts references if its caller does.
    """

    def translated(arguments: tuple[Any, ...]) -> Any:
        body = function
        if arguments and isinstance(arguments[0], types.BaseNamedTuple):
            body = bodies_of(arguments[0].instance_class).get(full_name(function), function)
        return _translate(body, arguments, may_allocate and ConfigStack().top().nrt)

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, positional: Any, named: Any) -> Any:
            parameters = inspect.signature(function)
            arguments = fold_arguments(
                parameters,
                positional,
                named,
                lambda index, parameter, given: given,
                lambda index, parameter, default: types.Omitted(default),
                lambda index, parameter, rest: types.StarArgTuple(rest),
            )
            return translated(arguments).signature.replace(pysig=parameters)

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = translated(signature.args)
        link(callee.library, context.active_code_library)
        return context.call_internal(builder, callee.fndesc, signature, values)

    _helpers.add(function)
    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)


@cache
def _translate(body: Body, arguments: tuple[Any, ...], counts_references: bool) -> Any:
    def into(library: Any) -> Any:
        flags = compiler.Flags()
        flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.no_compile, flags.nrt = library is not None, counts_references
        flags.error_model = "numpy"
        return compiler.compile_extra(
            typing, target, body, arguments, None, flags, {}, library, Pipeline
        )

    typing, target = cpu_target.typing_context, cpu_target.target_context
    if not inspect.isgeneratorfunction(body):
        translation = into(Fragment(target.codegen(), body.__qualname__))
        mentions = translation.library.get_llvm_str().count(translation.fndesc.env_name)
        if mentions == 1:  # Python's environment is declared, and never read
            return translation
    # It yields, or it makes Python objects, as `print` does. Either needs a library of its own.
    return into(None)


@register_pass(mutates_CFG=False, analysis_only=False)
class _KernelsAsHelpers(FunctionPass):  # type: ignore[misc]
    """A kernel that another one calls needs no entry from Python, and no machine code either."""

    _name = "edakit_kernels_as_helpers"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                name = assignment.value
                if isinstance(name, ir.Global) and is_jitted(name.value):
                    callee = name.value.py_func
                    if callee in _helpers and not _is_recursive(callee):
                        name.value = callee
        return True


def _is_recursive(function: Body, callers: tuple[Body, ...] = ()) -> bool:
    """Whether it leads to a kernel that calls itself, which only numba's own way can compile."""
    names = {step.argval for step in dis.get_instructions(function) if step.opname == "LOAD_GLOBAL"}
    named: list[Any] = [function.__globals__.get(name) for name in names]
    return function in callers or any(
        _is_recursive(callee.py_func, (*callers, function)) for callee in named if is_jitted(callee)
    )


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Numba's own passes, with `_KernelsAsHelpers` and our `Lowering`."""

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (Lowering if step is NativeLowering else step, description)
            for step, description in manager.passes
        ]
        manager.add_pass_after(_KernelsAsHelpers, IRProcessing)
        manager.finalize()
        return [manager]
