"""The recipe's command line."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from khichdi.cli.common.options import DataOption, DeviceOption
from khichdi.cli.common.program import new_app, run
from khichdi.cli.common.scoring import TablesOption
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.runtime.devices import choose_device
from khichdi.runtime.workers import join
from khichdi.storage.files import check_output_folder
from recipes.common import options

app = new_app()


@app.command()
def transfer(
    freeze: Annotated[bool, Option("--freeze", help="Hindi-Bengali trains its embedding, and no other layer.")] = False,
    freeze_embeddings: Annotated[
        bool, Option("--freeze-embeddings", help="The one-language models keep their skip-gram embedding fixed.")
    ] = False,
    baseline: Annotated[bool, Option("--baseline", help="The paper's baseline, not its enhanced pipeline.")] = False,
    encoder: Annotated[
        Literal["transformer", "attention", "lstm", "bilstm"] | None,
        Option(help="By default transformer, or attention with --baseline."),
    ] = None,
    whole_words: Annotated[
        bool, Option("--whole-words", help="Embed whole words only, as the paper does, with no character n-grams.")
    ] = False,
    runs: Annotated[
        int | None, Option(min=1, max=1000, help="Report the mean and spread of so many runs: 1, or 5 with --paper.")
    ] = None,
    seed: options.SeedOption = 0,
    paper: Annotated[bool, Option("--paper", help="Both pipelines, unfrozen and frozen. It can be resumed.")] = False,
    control: Annotated[
        bool, Option("--control", help="Also transfer random layers, and ones from shuffled labels. Implies --freeze.")
    ] = False,
    curve: Annotated[
        bool, Option("--curve", help="Also score Bengali by its number of labels. Implies --freeze; can be resumed.")
    ] = False,
    backbone: Annotated[
        str | None, Option(metavar="NAME", help="A Hugging Face name or folder in place of the paper's network.")
    ] = None,
    on_dev: options.OnDevOption = False,
    tables: TablesOption = "text",
    data: DataOption = None,
    bengali: Annotated[
        Path | None, Option(metavar="FILE", help="Your copy of the full Bengali file, with columns sentence and hate.")
    ] = None,
    out: options.OutOption = Path("runs/hindi_bengali_transfer"),
    device: DeviceOption = "auto",
) -> None:
    """Train hate speech classifiers for Hindi and for Bengali, and transfer the Hindi one to Bengali."""
    if paper and (freeze or freeze_embeddings or baseline or control or curve or backbone):
        raise InputError("--paper chooses its own pipelines and what to freeze: leave out the flags that do that")
    if backbone and (freeze_embeddings or baseline or encoder or whole_words or control or curve):
        raise InputError("--backbone replaces the paper's network: of that network's flags, give only --freeze")

    from khichdi.data.public.catalogue import fetch_command
    from recipes.hindi_bengali_transfer.languages import SAMPLE_WARNING, SETS, read_languages

    join(device)
    languages = read_languages(data, bengali, on_dev=on_dev)
    chosen_device = choose_device(device)
    check_output_folder(out)
    if curve and not languages.is_real:
        raise InputError(f"--curve needs the real data: run `{fetch_command(SETS)}`")
    if not languages.is_real:
        note(SAMPLE_WARNING)

    from recipes.hindi_bengali_transfer.curve import Curve
    from recipes.hindi_bengali_transfer.results import publish, withdraw
    from recipes.hindi_bengali_transfer.settings import BASELINE, ENHANCED, PAPER_RUNS, PAPER_VARIANTS, Variant
    from recipes.hindi_bengali_transfer.study import run_study

    pipeline = BASELINE if baseline else ENHANCED
    chosen = Variant(pipeline, freeze or control or curve, freeze_embeddings, control, backbone)
    variants = [variant.using(encoder, whole_words=whole_words) for variant in (PAPER_VARIANTS if paper else [chosen])]
    seeds = range(seed, seed + (runs or (PAPER_RUNS if paper else 1)))
    withdraw(out)
    study = partial(run_study, languages=languages, seeds=seeds, device=chosen_device, resumable=paper or curve)
    studies = [study(variant, folder=out / variant.name if paper else out) for variant in variants]
    points = list(Curve(variants[0], languages, seed, chosen_device, out).points()) if curve else []
    publish(studies, languages, seeds, curve=points, out=out, tables=tables)


main = partial(run, app, "python -m recipes.hindi_bengali_transfer")

if __name__ == "__main__":
    main()
