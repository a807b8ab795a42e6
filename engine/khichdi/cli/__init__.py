"""The `khichdi` command. Each command imports what it needs when it runs, so that help is quick."""

import sys
from typing import Annotated

from typer import Exit, Option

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
from khichdi.cli.common.running import new_app, run
from khichdi.version import __version__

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


def main() -> None:
    if len(sys.argv) == 1:
        sys.argv.append("--help")
    run(app, "khichdi")
