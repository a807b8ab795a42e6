"""The recipe's command line."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from khichdi.cli.running import DataOption, DeviceOption, new_app, run
from khichdi.errors import InputError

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
    seed: Annotated[int, Option(min=0, max=2**32, help="The first run's seed; later runs count on from it.")] = 0,
    paper: Annotated[
        bool, Option("--paper", help="Both pipelines, unfrozen and frozen. Run it again to resume.")
    ] = False,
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
    if paper and (freeze or freeze_embeddings or baseline):
        raise InputError(
            "--paper runs every pipeline and regime: leave out --freeze, --freeze-embeddings and --baseline"
        )

    from khichdi.console import note
    from khichdi.data.files import check_output_folder
    from khichdi.training.devices import choose_device
    from recipes.hindi_bengali_transfer.languages import SAMPLE_WARNING, read_languages

    languages = read_languages(data, bengali, on_dev=on_dev)
    chosen_device = choose_device(device)
    check_output_folder(out)
    if not languages.is_real:
        note(SAMPLE_WARNING)

    from recipes.hindi_bengali_transfer.results import publish, withdraw
    from recipes.hindi_bengali_transfer.settings import BASELINE, ENHANCED, PAPER_RUNS, PAPER_VARIANTS, Variant
    from recipes.hindi_bengali_transfer.study import run_study

    variants = PAPER_VARIANTS if paper else [Variant(BASELINE if baseline else ENHANCED, freeze, freeze_embeddings)]
    seeds = range(seed, seed + (runs or (PAPER_RUNS if paper else 1)))
    withdraw(out)
    studies = [
        run_study(
            variant.using(encoder, whole_words=whole_words),
            languages,
            seeds=seeds,
            folder=out / variant.name if paper else out,
            device=chosen_device,
            resumable=paper,
        )
        for variant in variants
    ]
    publish(studies, languages, seeds, out)


def main() -> None:
    run(app, "python -m recipes.hindi_bengali_transfer")


if __name__ == "__main__":
    main()
