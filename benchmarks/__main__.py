"""`python -m benchmarks`. Run it on a machine that is doing nothing else."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from khichdi.cli.common.options import DataOption
from khichdi.cli.common.program import new_app, run
from khichdi.settings import Preset

app = new_app()
Threads = Annotated[int, Option(min=1, help="Threads for khichdi and for each peer.")]
Out = Annotated[Path, Option(metavar="FILE", help="The results, as JSON.")]
Backbone = Annotated[str | None, Option(metavar="NAME", help="A hub name or a folder. By default, random weights.")]
Job = StrEnum(
    "Job",
    [
        "attention",
        "loss",
        "skip-gram",
        "fast",
        "million-rows",
        "rules",
        "compact",
        "busy",
        "checkpoint",
        "checkpoint-prediction",
        "start-up",
        "first-training",
        "small-training",
        "large-training",
        "scaling",
    ],
)
LONG_JOBS = "first-training", "small-training", "large-training", "scaling"
GPU_JOBS = "attention", "loss", "skip-gram", "checkpoint", "checkpoint-prediction"
Jobs = Annotated[list[Job] | None, Option(help="Only this job. May be repeated.")]
System = StrEnum("System", ["default", "fast", "svm", "nb-svm", "fasttext"])
OfLabels = StrEnum("OfLabels", ["default", "fast", "svm"])


@app.callback(invoke_without_command=True)
def speed(
    context: Context,
    only: Jobs = None,
    quick: Annotated[bool, Option("--quick", help="Smaller jobs, and no long ones. Takes about two minutes.")] = False,
    data: DataOption = None,
    backbone: Backbone = None,
    gpu: Annotated[bool, Option("--gpu", help="Only the jobs that run on a GPU, and only there.")] = False,
    against: Annotated[
        Path | None, Option(metavar="DIR", help="An earlier checkout, whose start-up and training are timed too.")
    ] = None,
    threads: Threads = 2,
    out: Annotated[Path, Option(metavar="DIR", help="For results.json and report.html.")] = Path("runs/benchmarks"),
) -> None:
    """Measure khichdi beside its peers.

    With no command: the speed of the kernels and of whole jobs, on made-up comments if no data is at hand.
    """
    if not context.invoked_subcommand:
        from benchmarks.speed.suite import Setup, run_jobs

        jobs = only or [job for job in Job if not (quick and job in LONG_JOBS)]
        setup = Setup(data=data, threads=threads, quick=quick, backbone=backbone, gpu_only=gpu, against=against)
        run_jobs([job for job in jobs if not gpu or job in GPU_JOBS], setup, out / "results.json", out / "report.html")


@app.command()
def kernels(only: Jobs = None, threads: Threads = 2, out: Out = Path("runs/benchmarks/kernels.json")) -> None:
    """The speed of attention, the losses and skip-gram alone."""
    from benchmarks.speed.suite import Setup, run_jobs

    run_jobs(only or ["attention", "loss", "skip-gram"], Setup(threads=threads), out, out.with_suffix(".html"))


@app.command()
def vectors(data: DataOption = None, threads: Threads = 2, out: Out = Path("runs/benchmarks/vectors.json")) -> None:
    """Skip-gram's speed and the quality of its vectors beside gensim's, on real comments."""
    from benchmarks.quality.vectors import benchmark_vectors

    benchmark_vectors(data, threads, out)


@app.command()
def accuracy(
    data: DataOption = None,
    no_dev: Annotated[bool, Option("--no-dev", help="Use MeHate and MACD, and tune with no dev rows.")] = False,
    sets: Annotated[list[str] | None, Option("--set", metavar="NAME", help="Only this set. May be repeated.")] = None,
    only: Annotated[list[System] | None, Option(help="Only this system. May be repeated.")] = None,
    threads: Threads = 2,
    out: Out = Path("runs/benchmarks/accuracy.json"),
) -> None:
    """Both presets beside a TF-IDF SVM, NB-SVM and fastText on the fixed splits: score, speed and size."""
    from benchmarks.quality.accuracy import benchmark_accuracy

    benchmark_accuracy(data, sets, only or list(System), no_dev=no_dev, threads=threads, out=out)


@app.command()
def tagging(data: DataOption = None, threads: Threads = 2, out: Out = Path("runs/benchmarks/tagging.json")) -> None:
    """The tagger's scores and speed beside a linear tagger's, and its speed beside BERT-base with random weights."""
    from benchmarks.quality.tagging import benchmark_tagging

    benchmark_tagging(data, threads, out)


@app.command()
def production(
    data: DataOption = None,
    teacher: Annotated[Path | None, Option(metavar="DIR", help="A model of both Kannada tasks, to distil.")] = None,
    out: Out = Path("runs/benchmarks/production.json"),
) -> None:
    """How much the words given as reasons matter, what disguised spelling costs, and how well distillation works."""
    from benchmarks.quality.production import benchmark_production

    benchmark_production(data, teacher, out)


@app.command()
def anywhere(
    data: DataOption = None,
    preset: Preset = "fast",
    dev: Annotated[bool, Option("--dev", help="Score the dev rows, and leave the test rows unseen.")] = False,
    out: Out = Path("runs/benchmarks/anywhere.json"),
) -> None:
    """Whether `train --anywhere` finds a comment among harmless ones, and how many harmless texts it flags."""
    from benchmarks.quality.anywhere import benchmark_anywhere

    benchmark_anywhere(data, preset, on_dev=dev, out=out)


@app.command()
def masks(
    data: DataOption = None,
    model: Annotated[str, Option(metavar="NAME", help="A ready model, or a model folder.")] = "ready:abuse",
    comments: Annotated[int, Option(min=1, metavar="N", help="For each case.")] = 1000,
    dev: Annotated[bool, Option("--dev", help="Score the dev rows, and leave the test rows unseen.")] = False,
    out: Out = Path("runs/benchmarks/masks.json"),
) -> None:
    """How many of the insults that are put into harmless comments `predict --mask` stars, and how many other words."""
    from benchmarks.quality.masks import benchmark_masks

    benchmark_masks(model, data, comments, on_dev=dev, out=out)


@app.command()
def queue(
    data: DataOption = None,
    model: Annotated[str, Option(metavar="NAME", help="The filter that picks the rows.")] = "ready:abuse",
    dev: Annotated[bool, Option("--dev", help="Score the dev rows, and leave the test rows unseen.")] = False,
    out: Out = Path("runs/benchmarks/queue.json"),
) -> None:
    """What 1,000 labels from `predict --queue` gain over the ready model, and over 1,000 random labels."""
    from benchmarks.quality.queue import benchmark_queue

    benchmark_queue(model, data, on_dev=dev, out=out)


@app.command()
def multi_label(
    data: DataOption = None,
    only: Annotated[list[OfLabels] | None, Option(help="Only this system. May be repeated.")] = None,
    dev: Annotated[bool, Option("--dev", help="Score the dev rows, and leave the test rows unseen.")] = False,
    threads: Threads = 2,
    out: Out = Path("runs/benchmarks/multi-label.json"),
) -> None:
    """Both presets with several labels a row, beside one tuned SVM a label, on Uli, Kannada and MeHate."""
    from benchmarks.quality.multi_label import benchmark_multi_label

    benchmark_multi_label(data, only or list(OfLabels), on_dev=dev, threads=threads, out=out)


@app.command()
def scripts(
    data: DataOption = None,
    preset: Preset = "fast",
    dev: Annotated[bool, Option("--dev", help="Score the dev rows, and leave the test rows unseen.")] = False,
    out: Out = Path("runs/benchmarks/scripts.json"),
) -> None:
    """Training on one script and scoring on another, and how often people's spellings share a sound key."""
    from benchmarks.quality.scripts import benchmark_scripts

    benchmark_scripts(data, preset, on_dev=dev, out=out)


@app.command()
def serving(
    data: DataOption = None,
    rate: Annotated[int, Option(min=1, max=20_000, metavar="N", help="The offered load: requests a second.")] = 1000,
    seconds: Annotated[int, Option(min=5, max=3600, metavar="N", help="How long that load is kept up.")] = 300,
    out: Out = Path("runs/benchmarks/serving.json"),
) -> None:
    """`khichdi serve` with a fast model, on loopback: capacity beside a peer's, and latency, also while reloading."""
    from benchmarks.speed.serving import benchmark_serving

    benchmark_serving(data, rate, seconds, out)


@app.command()
def routes(
    models: Annotated[list[str], Argument(help="Models that know their harmful class, such as ready:abuse.")],
    requests: Annotated[int, Option(min=1, metavar="N", help="How many to send on each route.")] = 100,
    out: Out = Path("runs/benchmarks/routes.json"),
) -> None:
    """`khichdi serve`, on loopback: the time of one request on each route, beside Coral's 800 ms."""
    from benchmarks.speed.routes import benchmark_routes

    benchmark_routes(models, requests, out)


def main() -> None:
    run(app, "python -m benchmarks")


if __name__ == "__main__":
    main()
