"""Functions that Numba compiles when they are first needed.

Compiling takes seconds, and even to import Numba and load compiled code takes longer than Python needs for a few
comments. So a command may have the kernels that read text run as plain Python, until it has read much.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, update_wrapper
from typing import Any


class _Late:
    """See `compiling_late`."""

    characters = patience = 0
    announce: Callable[[], None] = lambda: None


class Kernel:
    """Python calls it, and so may compiled code."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any], may_run_plain: bool = False) -> None:
        update_wrapper(self, function)
        self.function, self._options, self._may_run_plain = function, options, may_run_plain
        self._in_python = function

    def __call__(self, *arguments: Any) -> Any:
        if not self._may_run_plain or _Late.characters + _Late.patience <= 0:
            return self.dispatcher(*arguments)
        if _Late.characters <= 0 and self.was_compiled:
            return self.dispatcher(*arguments)
        import numpy as np  # here, so that a command's help does without it

        with np.errstate(over="ignore"):  # hashes wrap around
            return self._in_python(*arguments)

    def in_python(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A decorator, for a second form with the same result, where plain Python would be slow with the first."""
        self._in_python = function
        return function

    @cached_property
    def dispatcher(self) -> Any:
        from numba import njit

        from khichdi_kernels.caching import KernelCache

        cache = KernelCache(self.function, lambda: _Late.announce())
        entry, options = self._entry()
        dispatcher = njit(no_cfunc_wrapper=True, **options)(entry)
        dispatcher._cache = cache  # in place of cache=True
        return dispatcher

    def _entry(self) -> tuple[Callable[..., Any], dict[str, Any]]:
        """What Python calls once it is compiled, and the options for that."""
        return self.function, self._options

    @cached_property
    def was_compiled(self) -> bool:
        return self.dispatcher._cache.has_code()

    @cached_property
    def _as_part(self) -> Any:
        from khichdi_kernels.parts import part_dispatcher

        return part_dispatcher(self.function, self._options)

    @property
    def _numba_type_(self) -> Any:
        return self._as_part._numba_type_


class _Part(Kernel):
    """Only kernels call it. If they run as plain Python, so does it."""

    def __call__(self, *arguments: Any) -> Any:
        return self._in_python(*arguments)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """With the options of Numba's `njit`."""
    return lambda function: Kernel(function, options)


def text_kernel(function: Callable[..., Any]) -> Any:
    """Its work grows with the texts alone, and it gives the same result as plain Python.

    It fills arrays that it is given. Each kind of array that it made or returned would add to the time to compile.
    """
    return Kernel(function, {"nogil": True, "_nrt": False, "error_model": "numpy"}, may_run_plain=True)


def routine(function: Callable[..., Any]) -> Any:
    """A part of a kernel. It allocates nothing: reference counts would cost more than its work."""
    return _Part(function, {"_nrt": False})


def helper(function: Callable[..., Any]) -> Any:
    """A routine that is inlined."""
    return _Part(function, {"_nrt": False, "error_model": "numpy", "fastmath": False, "forceinline": True})


@contextmanager
def compiling_late(characters: int, announce: Callable[[], None] = lambda: None, patience: int = 0) -> Iterator[None]:
    """Within the block, text kernels run plain until so many characters are read. Compiling calls `announce`.

    One that is not in the cache runs plain for `patience` characters more.
    """
    _Late.characters, _Late.announce, _Late.patience = characters, announce, patience
    try:
        yield
    finally:
        _Late.characters, _Late.announce, _Late.patience = 0, lambda: None, 0


def count_read(characters: int) -> None:
    _Late.characters -= characters


def stop_running_plain() -> None:
    """For a server, which must not stop to compile when it is busy."""
    _Late.characters = _Late.patience = 0
