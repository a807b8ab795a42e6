"""`python -m benchmarks`. Run it on a machine that is doing nothing else."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from khichdi.cli.common.running import DataOption, new_app, run

app = new_app()
Threads = Annotated[int, Option(min=1, help="For us and for the peer alike.")]
Out = Annotated[Path, Option(metavar="FILE", help="The results, as JSON.")]
Backbone = Annotated[str | None, Option(metavar="NAME", help="A hub name or a folder. By default, random weights.")]


class Job(StrEnum):
    ATTENTION = "attention"
    LOSS = "loss"
    SKIP_GRAM = "skip-gram"
    FAST = "fast"
    COMPACT = "compact"
    CHECKPOINT = "checkpoint"
    START_UP = "start-up"
    SCALING = "scaling"


class System(StrEnum):
    DEFAULT = "default"
    FAST = "fast"
    SVM = "svm"
    FASTTEXT = "fasttext"


@app.callback(invoke_without_command=True)
def speed(
    context: Context,
    only: Annotated[list[Job] | None, Option(help="May be repeated.")] = None,
    quick: Annotated[bool, Option("--quick", help="Smaller jobs and no scaling, in two minutes.")] = False,
    data: DataOption = None,
    backbone: Backbone = None,
    threads: Threads = 2,
    out: Annotated[Path, Option(metavar="DIR", help="For results.json and report.html.")] = Path("runs/benchmarks"),
) -> None:
    """Measure khichdi beside its peers.

    With no command: the speed of the kernels and of whole jobs, on made-up comments if no data is at hand.
    """
    if not context.invoked_subcommand:
        jobs = only or [job for job in Job if not (quick and job == Job.SCALING)]
        _run(
            jobs, out / "results.json", out / "report.html", data=data, threads=threads, quick=quick, backbone=backbone
        )


@app.command()
def kernels(
    only: Annotated[list[Job] | None, Option(help="May be repeated.")] = None,
    threads: Threads = 2,
    out: Out = Path("runs/benchmarks/kernels.json"),
) -> None:
    """The speed of attention, the losses and skip-gram alone."""
    _run(only or [Job.ATTENTION, Job.LOSS, Job.SKIP_GRAM], out, out.with_suffix(".html"), data=None, threads=threads)


@app.command()
def vectors(data: DataOption = None, threads: Threads = 2, out: Out = Path("runs/benchmarks/vectors.json")) -> None:
    """Skip-gram's speed and the quality of its vectors beside gensim's, on real comments."""
    from benchmarks.quality.vectors import benchmark_vectors

    benchmark_vectors(data, threads, out)


@app.command()
def accuracy(
    data: DataOption = None,
    no_dev: Annotated[
        bool, Option("--no-dev", help="Other sets, with no dev file: every system tunes on its training rows.")
    ] = False,
    sets: Annotated[list[str] | None, Option("--set", metavar="NAME", help="Only this set. May be repeated.")] = None,
    only: Annotated[list[System] | None, Option(help="Only this system. May be repeated.")] = None,
    out: Out = Path("runs/benchmarks/accuracy.json"),
) -> None:
    """Both presets, a tuned TF-IDF SVM and fastText on the fixed splits: score, time, rate and size."""
    from benchmarks.quality.accuracy import benchmark_accuracy

    benchmark_accuracy(data, sets, only or list(System), no_dev=no_dev, out=out)


@app.command()
def tagging(data: DataOption = None, threads: Threads = 2, out: Out = Path("runs/benchmarks/tagging.json")) -> None:
    """The tagger's scores beside a linear tagger's, and its speed beside a BERT-base token classifier's."""
    from benchmarks.quality.tagging import benchmark_tagging

    benchmark_tagging(data, threads, out)


@app.command()
def production(
    data: DataOption = None,
    teacher: Annotated[Path | None, Option(metavar="DIR", help="A model of Kannada's two tasks, to distil.")] = None,
    out: Out = Path("runs/benchmarks/production.json"),
) -> None:
    """Whether reasons are true, what disguises cost, and how near a student comes to its teacher."""
    from benchmarks.quality.production import benchmark_production

    benchmark_production(data, teacher, out)


@app.command()
def serving(
    data: DataOption = None,
    rate: Annotated[int, Option(min=1, max=20_000, metavar="N", help="Requests a second.")] = 1000,
    seconds: Annotated[int, Option(min=5, max=3600, metavar="N")] = 300,
    out: Out = Path("runs/benchmarks/serving.json"),
) -> None:
    """The latency and memory of `khichdi serve` with a fast model, under a steady load on loopback."""
    from benchmarks.speed.serving import benchmark_serving

    benchmark_serving(data, rate, seconds, out)


def _run(jobs: list[Job], json_file: Path, page_file: Path, **setup: Any) -> None:
    from benchmarks.harness.measuring import Setup
    from benchmarks.speed.suite import run_jobs

    run_jobs(jobs, Setup(**setup), json_file, page_file)


def main() -> None:
    run(app, "python -m benchmarks")


if __name__ == "__main__":
    main()
