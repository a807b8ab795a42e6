"""How every command, recipe and benchmark starts and fails."""

import atexit
import gc
import os
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from functools import partial
from typing import Any, NoReturn, TextIO

import typer
from typer.core import TyperCommand

from khichdi.errors import InputError
from khichdi.runtime.console import EscapingStream, printable
from khichdi.runtime.devices import share_cores
from khichdi.runtime.packages import naming_missing_packages


class _Panels(TyperCommand):
    """Help in plain text, with the options under the headings that they name.

    Typer's panels need Rich, take half as long again to show, and cut long flags short in 80 columns.
    """

    def format_options(self, ctx: Any, formatter: Any) -> None:
        panels: dict[str, list[Any]] = {"Arguments": [], "Options": []}  # these come first
        for parameter in self.get_params(ctx):
            title = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.title()}s"
            panels.setdefault(title, []).append(parameter.get_help_record(ctx))
        for title, records in panels.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def new_app(help: str | None = None) -> typer.Typer:
    app = typer.Typer(help=help, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command = partial(app.command, cls=_Panels)  # type: ignore[method-assign]
    return app


def run(app: typer.Typer, name: str) -> None:
    """A user's mistake gets one line and a non-zero exit. Only a bug gets a traceback."""
    # On Windows a pipe would otherwise get an encoding with no Indic letters.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    atexit.register(_skip_last_collection)
    share_cores()
    output: Any = EscapingStream(sys.stdout) if sys.stdout.isatty() else sys.stdout
    try:
        with redirect_stdout(_StandardOutput(output)), naming_missing_packages():
            code = app(prog_name=name, standalone_mode=False)
            sys.stdout.flush()
        sys.exit(code)
    except BrokenPipeError:  # the reader has had enough, as `head` does
        sys.exit(1)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", name)
        _fail(f"{error.format_message()} See `{command} --help`.")
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory: split the file, or save a JSON file as JSON Lines, which is read a line at a time")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> NoReturn:
    """A message may quote a user's text."""
    sys.exit(f"error: {printable(message)}")


class _StandardOutput:
    """Names itself when a write fails, as when it leads to a full disk."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            return self._stream.write(text)
        except OSError as error:
            raise self._given_up(error) from None

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if self._error:  # typer tries an empty write first, and ignores its failure
            raise self._error
        try:
            self._stream.flush()
        except OSError as error:
            raise self._given_up(error) from None

    def _given_up(self, error: OSError) -> OSError:
        # What is left in the buffer would fail again at exit, with a second message.
        os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
        self._error = OSError(error.errno, error.strerror, "standard output")
        return self._error


def _skip_last_collection() -> None:
    """Collecting Numba's objects at exit takes a fifth of a short command. With torch, skipping it reports a leak."""
    if "torch" not in sys.modules:
        gc.freeze()
