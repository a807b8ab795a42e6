"""The `khichdi` command. Each command imports what it needs when it runs, so that help is quick."""

import sys

from khichdi.cli import audit, data, distil, embed, evaluate, lid, predict, serve, threshold, train, tune
from khichdi.cli.running import new_app, run

app = new_app("A low-compute NLP engine for Indic and code-mixed comments.")
for command in (
    train.train,
    predict.predict,
    evaluate.evaluate,
    threshold.threshold,
    distil.distil,
    serve.serve,
    audit.audit,
    tune.tune,
    embed.embed,
):
    app.command()(command)
app.add_typer(lid.app, name="lid")
app.add_typer(data.app, name="data")


def main() -> None:
    if len(sys.argv) == 1:
        sys.argv.append("--help")
    run(app, "khichdi")
