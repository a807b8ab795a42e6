"""The recipe's command line."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Option

from khichdi.cli.running import (
    DataOption,
    DeviceOption,
    EpochsOption,
    PenaltyOption,
    RateOption,
    TaskWeightsOption,
    new_app,
    run,
)
from khichdi.errors import InputError
from khichdi.options import PENALTY, Loss, Sharing
from recipes.dravidian_mtl import paper as published

app = new_app()


def _list_option(choices: Sequence[str], default: str) -> Any:
    return Option(metavar="LIST", help=f"{', '.join(choices)}. By default {default}.")


@app.command()
def study(
    language: Annotated[list[str] | None, _list_option(published.LANGUAGES, "kannada")] = None,
    backbone: Annotated[list[str] | None, _list_option(["What khichdi train takes"], "compact")] = None,
    sharing: Annotated[list[str] | None, _list_option(get_args(Sharing), "hard")] = None,
    loss: Annotated[list[str] | None, _list_option(get_args(Loss), "ce")] = None,
    runs: Annotated[int, Option(min=1, max=1000, metavar="N", help="Seeds for each cell.")] = 1,
    seed: Annotated[int, Option(min=0, max=2**31, metavar="N", help="The first seed.")] = 0,
    epochs: EpochsOption = None,
    rate: RateOption = None,
    penalty: PenaltyOption = PENALTY,
    task_weights: TaskWeightsOption = None,
    paper: Annotated[bool, Option("--paper", help="The paper's whole grid, with its epochs and rate.")] = False,
    on_dev: Annotated[bool, Option("--on-dev", help="Score on dev, to try settings.")] = False,
    estimate: Annotated[bool, Option("--estimate", help="Say how long it would take, and stop.")] = False,
    data: DataOption = None,
    out: Annotated[Path, Option(metavar="DIR", help="For each cell's record, results.json and report.html.")] = Path(
        "runs/dravidian_mtl"
    ),
    device: DeviceOption = "auto",
) -> None:
    """Train every combination of these lists. Give a list with commas, or repeat its option.

    Finished cells are skipped, and the report covers all that --out holds.
    """
    from khichdi.data.catalogue import require_data
    from khichdi.data.files import check_output_folder
    from khichdi.training.method import Method

    if paper and (backbone or sharing or loss):
        raise InputError("--paper names its own grid: leave out --backbone, --sharing and --loss")
    languages = _items(language, published.LANGUAGES if paper else ["kannada"])
    if unknown := set(languages) - set(published.LANGUAGES):
        raise InputError(f"there is no language {unknown.pop()!r}: choose from {', '.join(published.LANGUAGES)}")
    lists = _items(backbone, ["compact"]), _items(sharing, ["hard"]), _items(loss, ["ce"])
    methods = [
        Method(
            backbone=name,
            sharing=mode,
            loss=loss_name,
            epochs=published.EPOCHS if paper and epochs is None else epochs,
            rate=published.RATE if paper and rate is None else rate,
            penalty=penalty if mode.startswith("soft") else PENALTY,
            task_weights=task_weights,
        )
        for name, mode, loss_name in (published.GRID if paper else product(*lists))
    ]
    folder = require_data(data, ["dravidian"])
    check_output_folder(out)

    from khichdi.training.devices import choose_device
    from recipes.dravidian_mtl.cells import Cell, Corpus, Study
    from recipes.dravidian_mtl.estimate import runnable
    from recipes.dravidian_mtl.results import publish

    choose_device(device)
    whole = Study(Corpus(folder), out, "dev" if on_dev else "test", device)
    cells = [Cell(*each) for each in product(languages, methods, range(seed, seed + runs))]
    ready, failures = runnable([cell for cell in cells if not whole.is_done(cell)], whole)
    if not estimate:
        for number, cell in enumerate(ready, start=1):
            whole.run(cell, f"cell {number} of {len(ready)}")
        if records := whole.records():
            publish(records, whole, failures)
    if failures:
        raise InputError(failures[0] if len(failures) == 1 else f"{len(failures)} backbones did not load: see above")


def _items(given: Sequence[str] | None, default: Sequence[str]) -> list[Any]:
    return list(dict.fromkeys(item.strip() for each in given or default for item in each.split(",")))


def main() -> None:
    run(app, "python -m recipes.dravidian_mtl")


if __name__ == "__main__":
    main()
