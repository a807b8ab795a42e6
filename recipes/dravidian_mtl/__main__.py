"""The recipe's command line."""

from itertools import product
from pathlib import Path
from typing import Annotated, get_args

from typer import Option

from khichdi.cli.common.options import DataOption, DeviceOption
from khichdi.cli.common.program import new_app, run
from khichdi.cli.common.scoring import TablesOption
from khichdi.cli.common.training import EpochsOption, PenaltyOption, RateOption, TaskWeightsOption
from khichdi.errors import InputError
from khichdi.runtime.devices import choose_device
from khichdi.runtime.workers import join
from khichdi.settings import Loss, Settings, Sharing
from khichdi.storage.files import check_output_folder
from recipes.common import options
from recipes.common.options import items, list_option
from recipes.dravidian_mtl import paper as published

app = new_app()


@app.command()
def study(
    language: Annotated[list[str] | None, list_option(published.LANGUAGES, "kannada")] = None,
    backbone: Annotated[list[str] | None, list_option(["What khichdi train takes"], "compact")] = None,
    sharing: Annotated[list[str] | None, list_option(get_args(Sharing), "hard")] = None,
    loss: Annotated[list[str] | None, list_option(get_args(Loss), "ce")] = None,
    runs: options.RunsOption = 1,
    seed: options.SeedOption = 0,
    epochs: EpochsOption = None,
    rate: RateOption = None,
    penalty: PenaltyOption = Settings.penalty,
    task_weights: TaskWeightsOption = None,
    paper: Annotated[bool, Option("--paper", help="The paper's whole grid, with its epochs and rate.")] = False,
    on_dev: options.OnDevOption = False,
    estimate: options.EstimateOption = False,
    tables: TablesOption = "text",
    data: DataOption = None,
    out: options.OutOption = Path("runs/dravidian_mtl"),
    device: DeviceOption = "auto",
) -> None:
    """Train every combination of these lists. Give a list with commas, or repeat its option.

    Finished cells are skipped, and the report covers all that --out holds.
    """
    from khichdi.data.public.catalogue import require_data

    if paper and (backbone or sharing or loss):
        raise InputError("--paper names its own grid: leave out --backbone, --sharing and --loss")
    languages = items(language, published.LANGUAGES if paper else ["kannada"])
    options.check_items(languages, published.LANGUAGES, "language")
    lists = items(backbone, ["compact"]), items(sharing, ["hard"]), items(loss, ["ce"])
    all_settings = [
        Settings(
            backbone=name,
            sharing=mode,
            loss=loss_name,
            epochs=published.EPOCHS if paper and epochs is None else epochs,
            rate=published.RATE if paper and rate is None else rate,
            penalty=penalty if mode.startswith("soft") else Settings.penalty,
            task_weights=task_weights,
        )
        for name, mode, loss_name in (published.GRID if paper else product(*lists))
    ]
    folder = require_data(data, ["dravidian"])
    check_output_folder(out)

    from khichdi.data.public import splits
    from recipes.common.cells import Cell, Corpus, Study
    from recipes.common.estimate import runnable
    from recipes.dravidian_mtl.results import publish

    join(choose_device(device))
    corpora = {name: Corpus.of(splits.dravidian(folder, name), published.TASKS) for name in published.LANGUAGES}
    whole = Study(corpora=corpora, metric="weighted-f1", out=out, scored_on="dev" if on_dev else "test", device=device)
    cells = [Cell(*choices) for choices in product(languages, all_settings, range(seed, seed + runs))]
    ready, failures = runnable([cell for cell in cells if not whole.is_done(cell)], whole)
    if not estimate:
        for number, cell in enumerate(ready, start=1):
            whole.run(cell, f"cell {number} of {len(ready)}")
        publish(whole, failures, tables)
    options.raise_failures(failures)


def main() -> None:
    run(app, "python -m recipes.dravidian_mtl")


if __name__ == "__main__":
    main()
