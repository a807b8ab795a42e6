"""The `khichdi` command. Each command imports what it needs when it runs, so that help is quick."""

import gc
import sys
from copy import copy
from functools import cache
from typing import Annotated

from typer import Exit, Option, Typer

from khichdi.cli import (
    audit,
    card,
    compare,
    data,
    distil,
    embed,
    evaluate,
    lid,
    predict,
    rules,
    serve,
    threshold,
    train,
    tune,
    warm,
)
from khichdi.cli.common.program import new_app, run
from khichdi.runtime.console import note
from khichdi.runtime.version import __version__
from khichdi_kernels.compiling import compiling_late

_PLAIN_CHARACTERS = 10_000  # Python reads these in about the time that compiled code takes to load
_PATIENCE_TO_TRAIN = 300_000  # a hundred rows are read many times. For more, `train` stops it as soon as it has them
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's own 700, collecting takes up to a fifth of a command

app = new_app("A low-compute NLP engine for Indic and code-mixed comments.")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"khichdi {__version__}")
        raise Exit


@app.callback()
def _options(
    _: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


for command in (
    train.train,
    predict.predict,
    evaluate.evaluate,
    compare.compare,
    threshold.threshold,
    rules.rules,
    distil.distil,
    serve.serve,
    warm.warm,
    audit.audit,
    tune.tune,
    embed.embed,
    card.card,
):
    app.command()(command)
app.add_typer(lid.app, name="lid")
app.add_typer(data.app, name="data")


@cache
def announce_compiling() -> None:
    note("Compiling for this machine. It takes some seconds, and later runs are spared it")


def _with_only(name: str) -> Typer:
    """To build the options of every command would take a tenth of a short run."""
    named = [entry for entry in app.registered_commands if entry.callback and entry.callback.__name__ == name]
    if not named:
        return app
    alone = copy(app)
    alone.registered_commands = named
    alone.registered_groups = []
    return alone


def main() -> None:
    if len(sys.argv) == 1:
        sys.argv.append("--help")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    name = sys.argv[1]
    patience = _PATIENCE_TO_TRAIN if name == "train" else 0
    with compiling_late(_PLAIN_CHARACTERS, announce_compiling, patience):
        run(_with_only(name), "khichdi")
