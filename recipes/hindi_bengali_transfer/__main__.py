"""The recipe's command line."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from khichdi.cli.common.running import DataOption, DeviceOption, new_app, run
from khichdi.console import note
from khichdi.devices import choose_device
from khichdi.errors import InputError
from khichdi.storage.files import check_output_folder
from khichdi.workers import join

app = new_app()


@app.command()
def transfer(
    freeze: Annotated[
        bool, Option("--freeze", help="Hindi-Bengali keeps every transferred layer fixed; only its embedding learns.")
    ] = False,
    freeze_embeddings: Annotated[
        bool, Option("--freeze-embeddings", help="The one-language models keep their skip-gram embedding fixed.")
    ] = False,
    baseline: Annotated[
        bool, Option("--baseline", help="The paper's baseline pipeline, not its enhanced one.")
    ] = False,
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
    seed: Annotated[int, Option(min=0, max=2**31, help="The first run's seed; later runs count on from it.")] = 0,
    paper: Annotated[
        bool, Option("--paper", help="Both pipelines, unfrozen and frozen. Run it again to resume.")
    ] = False,
    control: Annotated[
        bool, Option("--control", help="Also transfer random layers, and ones from shuffled labels. Implies --freeze.")
    ] = False,
    curve: Annotated[
        bool,
        Option(
            "--curve", help="Also score Bengali with 0 to all labels, by each method. Implies --freeze, and resumes."
        ),
    ] = False,
    backbone: Annotated[
        str | None, Option(metavar="NAME", help="A Hugging Face name or folder in place of the paper's network.")
    ] = None,
    on_dev: Annotated[
        bool, Option("--on-dev", help="Learn from train alone and score on dev, to try settings.")
    ] = False,
    data: DataOption = None,
    bengali: Annotated[
        Path | None, Option(metavar="FILE", help="Your copy of the full Bengali file, with columns sentence and hate.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="For the models, results.json and report.html.")] = Path(
        "runs/hindi_bengali_transfer"
    ),
    device: DeviceOption = "auto",
) -> None:
    """Train hate speech classifiers for Hindi and for Bengali, and transfer the Hindi one to Bengali."""
    if paper and (freeze or freeze_embeddings or baseline or control or curve or backbone):
        raise InputError("--paper runs its own pipelines and regimes: leave out the flags that choose or add one")
    if backbone and (freeze_embeddings or baseline or encoder or whole_words or control or curve):
        raise InputError(
            "--backbone replaces the paper's network: of the flags for that network, it takes --freeze alone"
        )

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
    from recipes.hindi_bengali_transfer.experiment import network_in
    from recipes.hindi_bengali_transfer.results import publish, withdraw
    from recipes.hindi_bengali_transfer.settings import BASELINE, ENHANCED, PAPER_RUNS, PAPER_VARIANTS, Variant
    from recipes.hindi_bengali_transfer.study import run_study

    chosen = Variant(
        BASELINE if baseline else ENHANCED, freeze or control or curve, freeze_embeddings, control, backbone
    )
    variants = PAPER_VARIANTS if paper else [chosen]
    seeds = range(seed, seed + (runs or (PAPER_RUNS if paper else 1)))
    withdraw(out)
    studies = [
        run_study(
            variant.using(encoder, whole_words=whole_words),
            languages,
            seeds=seeds,
            folder=out / variant.name if paper else out,
            device=chosen_device,
            resumable=paper or curve,
        )
        for variant in variants
    ]
    points = []
    if curve:
        hindi = network_in(out / "hindi-hindi")
        points = list(Curve(studies[0].variant, languages, hindi, seed, chosen_device, out / "curve").points())
    publish(studies, languages, seeds, points, out)


def main() -> None:
    run(app, "python -m recipes.hindi_bengali_transfer")


if __name__ == "__main__":
    main()
