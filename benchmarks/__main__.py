"""`python -m benchmarks`. Run it on a machine that is doing nothing else."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from khichdi.cli.running import DataOption, new_app, run
from recipes.dravidian_mtl.paper import DISTILMBERT

app = new_app("Measure khichdi beside its peers.")
Threads = Annotated[int, Option(min=1, help="For us and for the peer alike.")]
Out = Annotated[Path, Option(metavar="FILE", help="The results, as JSON.")]


class Kernel(StrEnum):
    ATTENTION = "attention"
    LOSS = "loss"
    SKIP_GRAM = "skip-gram"


class System(StrEnum):
    DEFAULT = "default"
    FAST = "fast"
    SVM = "svm"
    FASTTEXT = "fasttext"


@app.command()
def kernels(
    only: Annotated[list[Kernel] | None, Option(help="May be repeated.")] = None,
    threads: Threads = 2,
    out: Out = Path("runs/benchmarks/kernels.json"),
) -> None:
    """Attention, the losses and skip-gram, on made-up comments. Needs no data."""
    from benchmarks.kernels import benchmark_kernels

    benchmark_kernels(only or list(Kernel), threads, out)


@app.command()
def vectors(data: DataOption = None, threads: Threads = 2, out: Out = Path("runs/benchmarks/vectors.json")) -> None:
    """Skip-gram's speed and the quality of its vectors beside gensim's, on real comments."""
    from benchmarks.vectors import benchmark_vectors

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
    from benchmarks.accuracy import benchmark_accuracy

    benchmark_accuracy(data, sets, only or list(System), no_dev=no_dev, out=out)


@app.command()
def scaling(data: DataOption = None, out: Out = Path("runs/benchmarks/scaling.json")) -> None:
    """The time and memory of the train and predict commands, and what ten times the rows cost."""
    from benchmarks.scaling import benchmark_scaling

    benchmark_scaling(data, out)


@app.command()
def fine_tuning(
    data: DataOption = None,
    backbone: Annotated[str, Option(metavar="NAME", help="A hub name or a folder.")] = DISTILMBERT,
    steps: Annotated[int, Option(min=1, max=100, help="Batches of 32 comments.")] = 8,
    threads: Threads = 2,
    out: Out = Path("runs/benchmarks/fine_tuning.json"),
) -> None:
    """Training a checkpoint beside a stock transformers loop. Downloads the checkpoint."""
    from benchmarks.fine_tuning import benchmark_fine_tuning

    benchmark_fine_tuning(data, backbone, threads, steps, out)


@app.command()
def tagging(data: DataOption = None, threads: Threads = 2, out: Out = Path("runs/benchmarks/tagging.json")) -> None:
    """The tagger's scores beside a linear tagger's, and its speed beside a BERT-base token classifier's."""
    from benchmarks.tagging import benchmark_tagging

    benchmark_tagging(data, threads, out)


def main() -> None:
    run(app, "python -m benchmarks")


if __name__ == "__main__":
    main()
