"""The recipe's command line. Each model has a package of its name, whose `build` writes its folder and its card."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Option

from khichdi.cli.common.options import DataOption, SeedOption
from khichdi.cli.common.program import new_app, run
from khichdi.storage.folder import check_can_write
from recipes.common import options

MODELS = ("abuse", "languages", "respelling", "moderation")

app = new_app()


@app.command()
def rebuild(
    only: Annotated[list[str] | None, options.list_option(MODELS, "all")] = None,
    seed: SeedOption = 0,
    on_dev: options.OnDevOption = False,
    data: DataOption = None,
    out: Annotated[Path, Option(metavar="DIR", help="Gets a folder for each model.")] = Path("runs/ready_models"),
) -> None:
    """Train the ready models, score them, and write their cards."""
    options.check_items(wanted := options.items(only, MODELS), MODELS, "ready model")
    for name in wanted:
        check_can_write(out / name)
    for name in wanted:
        import_module(f"recipes.ready_models.{name}.build").build(data, out / name, seed=seed, on_dev=on_dev)
        print(f"The model and its card are in {out / name}")


main = partial(run, app, "python -m recipes.ready_models")

if __name__ == "__main__":
    main()
