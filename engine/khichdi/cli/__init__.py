"""The `khichdi` command. Each command imports what it needs when it runs, so that help is quick."""

import sys

from khichdi.cli import data, embed
from khichdi.cli.running import new_app, run

app = new_app("A low-compute NLP engine for Indic and code-mixed comments.")
app.command()(embed.embed)
app.add_typer(data.app, name="data")


def main() -> None:
    if len(sys.argv) == 1:
        sys.argv.append("--help")
    run(app, "khichdi")
