"""The recipe's command line."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from khichdi.cli.common.options import DataOption, DeviceOption
from khichdi.cli.common.program import new_app, run
from khichdi.cli.common.scoring import TablesOption
from khichdi.runtime.console import note
from khichdi.runtime.devices import choose_device
from khichdi.runtime.workers import join
from khichdi.storage.files import check_output_folder
from recipes.common import options

app = new_app()


@app.command()
def study(
    only: Annotated[list[str] | None, Option(metavar="LIST", help="Some changes by name, such as bpe,glove.")] = None,
    runs: options.RunsOption = 5,
    seed: options.SeedOption = 0,
    epochs: Annotated[int | None, Option(min=1, max=1000, metavar="N", help="4 by default; the paper has 15.")] = None,
    tables: TablesOption = "text",
    data: DataOption = None,
    out: options.OutOption = Path("runs/hindi_ablations"),
    device: DeviceOption = "auto",
) -> None:
    """Try each of the paper's other ideas on the Hindi dev rows. Run it again to resume."""
    from khichdi.storage.progress import Progress, fingerprint_of
    from recipes.hindi_ablations.ablations import ABLATIONS, REFERENCE, run_once
    from recipes.hindi_ablations.results import publish
    from recipes.hindi_bengali_transfer.languages import read_languages

    join(device)
    wanted = options.items(only, list(ABLATIONS))
    options.check_items(wanted, ABLATIONS, "change")
    needed = {REFERENCE, *wanted, *(ABLATIONS[name].against for name in wanted)}
    languages = read_languages(data, None, on_dev=True)
    chosen_device = choose_device(device)
    check_output_folder(out)
    results: dict[str, list] = {name: [] for name in ABLATIONS if name in needed}
    for run_seed in range(seed, seed + runs):
        for name, outcomes in results.items():
            ablation = ABLATIONS[name]
            compute = partial(run_once, ablation, languages.hindi, epochs=epochs, seed=run_seed, device=chosen_device)
            path = out / "cells" / f"{name}-seed-{run_seed}.json"
            fingerprint = fingerprint_of(ablation, languages.hindi, epochs, chosen_device)
            outcome = Progress(path, fingerprint, {"epochs": epochs, "device": chosen_device}).load_or_run(compute)
            outcomes.append(outcome)
            note(f"{name}, seed {run_seed}: accuracy {outcome['accuracy'][-1]:.4f}")
    publish(results, languages, out, tables)


main = partial(run, app, "python -m recipes.hindi_ablations")

if __name__ == "__main__":
    main()
