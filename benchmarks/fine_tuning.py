"""Fine-tuning a checkpoint on Kannada comments, beside a stock transformers loop on the same batches."""

from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from benchmarks.measuring import race, write_results
from benchmarks.sets import load_set
from khichdi.console import print_table
from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples
from khichdi.estimators.backbones import WINDOW, Checkpoint
from khichdi.models.hub import read_pretrained
from khichdi.options import Precision
from khichdi.training.devices import has_bfloat16
from khichdi.training.losses import TaskLosses
from khichdi.training.method import Method
from khichdi.training.optimiser import Optimiser
from khichdi.training.sharing import Team

_BATCH_SIZE, _RATE = 32, 5e-5
_Step = Callable[[NDArray], None]


def benchmark_fine_tuning(data: Path | None, backbone: str, threads: int, steps: int, out: Path) -> None:
    torch.set_num_threads(threads)
    examples = examples_of(*load_set("kannada", data).train)
    warm_up, *batches = np.arange((1 + steps) * _BATCH_SIZE).reshape(-1, _BATCH_SIZE)
    loops = {
        "ours": _our_step(backbone, examples, "auto"),
        "ours, float32": _our_step(backbone, examples, "float32"),
        "transformers, dynamic padding, bfloat16": _stock_step(backbone, examples, "longest", bfloat16=True),
        "transformers, dynamic padding": _stock_step(backbone, examples, "longest"),
        f"transformers, padded to {WINDOW}": _stock_step(backbone, examples, "max_length"),
    }
    if not has_bfloat16("cpu"):
        del loops["ours, float32"], loops["transformers, dynamic padding, bfloat16"]
    for step in loops.values():
        step(warm_up[:4])
    times = race({name: _in_turn(step, batches) for name, step in loops.items()}, rounds=steps)
    rates = {name: _BATCH_SIZE / timing.mean for name, timing in times.items()}
    rows = ([name, str(times[name]), f"{rate:.2f}", f"{rates['ours'] / rate:.2f}×"] for name, rate in rates.items())
    print_table(["loop", "step: median (range)", "comments a second", "our speed-up"], rows)
    write_results(out, {"backbone": backbone, "threads": threads, "steps": steps, "comments_a_second": rates})


def _in_turn(step: _Step, batches: Sequence[NDArray]) -> Callable[[], None]:
    remaining = cycle(batches)
    return lambda: step(next(remaining))


def _our_step(name: str, examples: Examples, precision: Precision) -> _Step:
    backbone, method = Checkpoint(name), Method(backbone=name, precision=precision)
    sequences = backbone.embedder.read(examples.texts)
    team = Team(backbone.networks([examples.tasks], sequences), TaskLosses(method, examples, _RATE), method).train()
    optimiser = Optimiser(team, rate=_RATE, embedding_rate=_RATE, weight_decay=0.01)

    def step(rows: NDArray) -> None:
        team.loss([sequences[row] for row in rows], examples.targets[rows]).backward()
        optimiser.step(1)

    return step


def _stock_step(name: str, examples: Examples, padding: str, *, bfloat16: bool = False) -> _Step:
    """The paper's loop, with torch's quickest AdamW."""
    model, tokenizer = read_pretrained(name)
    heads = nn.ModuleList(
        nn.Sequential(
            nn.Linear(model.config.hidden_size, 128), nn.ReLU(), nn.Dropout(0.4), nn.Linear(128, len(task.labels))
        )
        for task in examples.tasks
    )
    optimiser = torch.optim.AdamW([*model.train().parameters(), *heads.parameters()], lr=_RATE, fused=True)

    def step(rows: NDArray) -> None:
        texts, targets = [examples.texts[row] for row in rows], torch.from_numpy(examples.targets[rows].T)
        inputs = tokenizer(texts, padding=padding, truncation=True, max_length=WINDOW, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            summaries = model(inputs["input_ids"], inputs["attention_mask"])[0][:, 0].float()
        losses = [nn.functional.cross_entropy(head(summaries), own) for head, own in zip(heads, targets, strict=True)]
        torch.stack(losses).sum().backward()
        optimiser.step()
        optimiser.zero_grad()

    return step
