"""Compiling a function that only compiled code calls.

Numba would optimise it and make machine code of it, and then do both again inside each function that calls it, at
every level. Here it stays unoptimised until it is linked into a kernel.
"""

from collections.abc import Callable
from typing import Any

from numba import njit, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


def part_dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Python cannot call it: that way in would take as long to compile as the function."""
    dispatcher = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, pipeline_class=_PartCompiler, **options)(function)
    # Numba would compile it again for each constant that it is called with, and for a counter that starts as one.
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: template_for(tuple(map(types.unliteral, kinds)), named)
    return dispatcher


class _PartCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _OnlyForLinking(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _OnlyForLinking(JITCodeLibrary):
    """LLVM code that the execution engine never sees."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        return _WithoutEnvironments(self._codegen)


class _WithoutEnvironments:
    """Numba would write the address of the function's Python objects into its machine code. A part has neither."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass
