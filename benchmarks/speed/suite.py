"""Running the jobs that have a speed to measure."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from time import strftime

from benchmarks.harness.measuring import Row, Setup, using_threads
from benchmarks.harness.results import Results, Table
from benchmarks.speed.checkpoints import prediction_rows, training_rows
from benchmarks.speed.commands import scaling_table, start_up_table
from benchmarks.speed.compact import busy_table, compact_rows
from benchmarks.speed.kernels import attention_rows, loss_rows
from benchmarks.speed.linear import linear_rows
from benchmarks.speed.million_rows import million_rows_table
from benchmarks.speed.rules import rules_table
from benchmarks.speed.training import first_training_table, large_training_table, small_training_table
from benchmarks.speed.word2vec import skip_gram_rows
from khichdi.data.public.catalogue import find_data
from khichdi.errors import InputError
from khichdi.runtime.console import note

_JOBS: dict[str, Callable[[Setup], Iterator[Row | Table]]] = {
    "attention": attention_rows,
    "loss": loss_rows,
    "skip-gram": skip_gram_rows,
    "fast": linear_rows,
    "million-rows": million_rows_table,
    "rules": rules_table,
    "compact": compact_rows,
    "busy": busy_table,
    "checkpoint": training_rows,
    "checkpoint-prediction": prediction_rows,
    "start-up": start_up_table,
    "first-training": first_training_table,
    "small-training": small_training_table,
    "large-training": large_training_table,
    "scaling": scaling_table,
}


def run_jobs(names: Iterable[str], setup: Setup, json_file: Path, page_file: Path) -> None:
    setup, skipped = replace(setup, data=find_data(setup.data, ["dravidian"])), {}
    measured: list[Row | Table] = []
    json_file.parent.mkdir(parents=True, exist_ok=True)  # fail now, and not after the whole run
    with using_threads(setup.threads):
        for name in names:
            note(f"{strftime('%X')} Measuring {name}")
            try:
                measured.extend(_JOBS[name](setup))
            except InputError as error:  # such as a peer that is not installed
                skipped[name] = str(error)
    rows = [result for result in measured if isinstance(result, Row)]
    tables = [result for result in measured if isinstance(result, Table)]
    Results(setup, rows, tables, skipped).write(json_file, page_file)
