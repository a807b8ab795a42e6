"""How every command, recipe and benchmark starts and fails."""

import atexit
import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from khichdi.errors import InputError
from khichdi.options import DeviceName

DataOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The data folder. By default KHICHDI_DATA, then your cache."),
]
ModelArgument = Annotated[Path, typer.Argument(help="A model folder.")]
OutModelOption = Annotated[Path, typer.Option(metavar="DIR", help="The model folder: new, empty, or an earlier model.")]
DeviceOption = Annotated[DeviceName, typer.Option(help="auto takes an NVIDIA GPU if there is one.")]
SeedOption = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed and rows give the same model.")
]
EpochsOption = Annotated[int | None, typer.Option(metavar="N", help="By default 3 for a checkpoint, 4 from scratch.")]
RateOption = Annotated[float | None, typer.Option(metavar="X", help="By default 5e-5 for a checkpoint, else 0.002.")]
PenaltyOption = Annotated[float, typer.Option(metavar="X", help="How strongly soft sharing ties the networks.")]
TaskWeightsOption = Annotated[
    str | None, typer.Option(metavar="1,2|uncertainty", help="A weight for each task's loss, or learn them.")
]


def new_app(help: str | None = None) -> typer.Typer:
    return typer.Typer(help=help, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def run(app: typer.Typer, name: str) -> None:
    """A user's mistake gets one line and a non-zero exit. Only a bug gets a traceback."""
    # On Windows a pipe would otherwise get an encoding with no Indic letters.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    atexit.register(_skip_last_collection)
    try:
        sys.exit(app(prog_name=name, standalone_mode=False))
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", name)
        sys.exit(f"error: {error.format_message()} See `{command} --help`.")
    except InputError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")


def _skip_last_collection() -> None:
    """Over Numba's objects it is a fifth of a short command. The libraries under torch would report a leak."""
    if "torch" not in sys.modules:
        gc.freeze()
