"""Where compiled code is kept between runs. A cache saves time, so no trouble with it may stop a program.

Numba's own ignores a folder that it cannot write to, even one full of compiled code, and refuses to run if it finds no
other. An image whose kernels were compiled as it was built, and which runs read-only, is just that case.

Numba also checks only a function's own file, though the compiled code holds the functions and constants of others. So
the name under which a function is cached carries a checksum of every file of ours that its module imports.

And it trusts its files: a cut one raises, and a garbled one may be run as machine code. So ours carry a checksum too.

Numba has no public way to do any of this. Its version has a ceiling, as we use its private parts here and
in `parts` and `pool`.
"""

import inspect
import os
import pickle  # Numba's own form for compiled code
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import AppDirs

_IMPORT = re.compile(r"^from (khichdi[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_SEAL_BYTES = 4


def cache_folders(source: Path) -> list[Path]:
    """For the kernels of a file, best first. Each is read, and the first that can be written to gets new code."""
    name = f"{source.parent.name}_{zlib.crc32(bytes(source.parent)):08x}"
    first = Path(numba.config.CACHE_DIR, name) if numba.config.CACHE_DIR else source.parent / "__pycache__"
    users = Path(AppDirs("numba", appauthor=False).user_cache_dir, name)
    return [first, users] if users.is_absolute() else [first]  # with no home, it would be a folder named ~


class _Source:
    """What Numba asks of a cache's locator."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> Self:
        return cls(function)

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)

    def get_source_stamp(self) -> None:
        """The function's name has a checksum of its source. A file's time would not survive a copy."""

    def get_cache_path(self) -> str:
        return str(cache_folders(Path(inspect.getfile(self._function)))[0])

    def ensure_cache_path(self) -> None:
        """Left until there is something to write."""


class _CodeFile:
    """A function's compiled code, by signature and CPU. A damaged file counts as empty, so a save replaces it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> dict[Any, bytes]:
        try:
            content = self.path.read_bytes()
            seal, payload = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
            return pickle.loads(payload) if seal == _seal_of(payload) else {}
        except (OSError, ImportError, AttributeError):  # a signature may name a class that has since moved
            return {}

    def write(self, code_by_key: dict[Any, bytes]) -> None:
        payload = dumps(code_by_key)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(f".{uuid4().hex}")
        try:
            draft.write_bytes(_seal_of(payload) + payload)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)


def _seal_of(payload: bytes) -> bytes:
    """It also fails for the code of another version of Numba."""
    return zlib.crc32(payload, zlib.crc32(numba.__version__.encode())).to_bytes(_SEAL_BYTES)


class _Files:
    """What Numba asks of a cache's files. A function has one in each of several folders."""

    def __init__(self, folders: list[Path], name: str) -> None:
        self._files = [_CodeFile(folder / f"{name}.nbc") for folder in folders]

    def load(self, key: Any) -> Any:
        for file in self._files:
            if code := file.read().get(key):
                return pickle.loads(code)
        return None

    def exist(self) -> bool:
        return any(os.access(file.path, os.R_OK) for file in self._files)

    def save(self, key: Any, code: Any) -> None:
        for file in self._files:
            with suppress(OSError):
                file.write(file.read() | {key: dumps(code)})
                return


class _Code(CompileResultCacheImpl):
    _locator_classes = (_Source,)


class KernelCache(FunctionCache):
    _impl_class = _Code

    def __init__(self, function: Callable[..., Any], on_miss: Callable[[], None]) -> None:
        self._on_miss = on_miss
        function.__qualname__ += f"_{_checksum(function.__module__):08x}"
        super().__init__(function)
        self._cache_file = _Files(cache_folders(Path(inspect.getfile(function))), self._impl.filename_base)

    def has_code(self) -> bool:
        return self._cache_file.exist()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it could compile, which takes half a second. Compiled code needs only this.
        rtsys.initialize(context)
        code = None
        with self._guard_against_spurious_io_errors():
            code = self._load_overload(signature, context)
        if code is None:
            self._on_miss()
        return code


@cache
def _checksum(module: str) -> int:
    modules, checksum = [module], 0
    for name in modules:  # it grows as imports are found
        source = Path(sys.modules[name].__file__ or "").read_text(encoding="utf-8")
        checksum = zlib.crc32(source.encode(), checksum)
        for package, names in _IMPORT.findall(source):
            # What is imported from a package is a module of its own, or else a name in that package.
            parts = (f"{package}.{part}" for part in re.findall(r"\w+", names))
            found = dict.fromkeys(part if part in sys.modules else package for part in parts)
            modules += [imported for imported in found if imported not in modules]
    return checksum
