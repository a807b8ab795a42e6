"""An epoch of the compact transformer beside `nn.TransformerEncoder` of equal size, on the same encoded comments."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import Job, Row, Setup, Timing, Work, beside_ours, race, timed
from benchmarks.harness.results import Table
from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples
from khichdi.fit.backbones import WINDOW, ScratchBackbone, plan_for
from khichdi.neural.encoders import EncoderSpec
from khichdi.neural.layers import sine_cosine_positions
from khichdi.neural.network import Network
from khichdi.neural.packed import Encoded, PackedBatch
from khichdi.neural.training.loop import train
from khichdi.neural.training.sharing import MultiTask
from khichdi.settings import Settings
from khichdi.text.tokens import sentences_of

_SETTINGS, _BATCH_SIZE = Settings(backbone="compact", epochs=1), 32
_PLAN = plan_for(1, _SETTINGS)


def compact_rows(setup: Setup) -> Iterator[Row]:
    examples, sequences, network, epoch = _ours(setup)
    stock = partial(_stock_epoch, network.encoder.spec, network.embedder.get_parameter("weight"), examples, sequences)
    jobs = {
        "ours": epoch,
        "nn.TransformerEncoder, AdamW": stock(sparse=False),
        "the same, SparseAdam for the table": stock(sparse=True),
    }
    race(jobs, rounds=1)
    times = race(jobs, rounds=3 if setup.quick else 7)
    yield from beside_ours(times, "compact epoch", f"{len(sequences):,} comments", _work(network.encoder, sequences))


def busy_table(setup: Setup) -> Iterator[Table]:
    """Our epoch on an idle machine, and while other processes leave it one core fewer than it has threads."""
    *_, epoch = _ours(setup)
    epoch()
    idle, busy = [], []
    for _ in range(2 if setup.quick else 5):
        idle.append(timed(epoch)[1])
        with _busy_cores(max((os.cpu_count() or 1) - setup.threads + 1, 1)):
            busy.append(timed(epoch)[1])
    times = {"idle": Timing.of(idle), "with a core taken": Timing.of(busy)}
    row = ["compact epoch", *map(str, times.values()), f"{median(busy) / median(idle):.1f}×"]
    figures = {name: timing._asdict() for name, timing in times.items()}
    yield Table("On a busy machine", ["", *times, "slower"], [row], figures)


def _ours(setup: Setup) -> tuple[Examples, list[Encoded], Network, Job]:
    """The last trains the network for an epoch."""
    examples = examples_of(*comments("kannada", setup.data).train)
    examples = examples.subset(np.arange(len(examples.texts) // (3 if setup.quick else 1)))
    backbone = ScratchBackbone(_SETTINGS, sentences_of(examples.texts))
    sequences = [sequence.opening(WINDOW) for sequence in backbone.embedder.read(examples.texts)]
    (network,) = backbone.networks(examples.tasks, sequences)
    objective = MultiTask([network], examples, _SETTINGS, _PLAN.rate)

    def batch_loss(rows: NDArray) -> Tensor:
        return objective.loss([sequences[row] for row in rows], examples.targets[rows])

    return examples, sequences, network, partial(train, objective, batch_loss, rows=len(sequences), plan=_PLAN, seed=0)


@contextmanager
def _busy_cores(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-Sc", "while True: pass"])).kill)
        yield


class _Stock(nn.Module):
    def __init__(self, spec: EncoderSpec, table: Tensor, classes: Sequence[int], *, sparse: bool) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag.from_pretrained(
            table.detach().clone(), freeze=False, mode="sum", sparse=sparse, include_last_offset=True
        )
        layer = nn.TransformerEncoderLayer(spec.dim, spec.heads, spec.hidden, spec.dropout, batch_first=True)
        # Ours has no dropout in these places.
        layer.self_attn.dropout = layer.dropout.p = layer.dropout2.p = 0.0
        self.encoder = nn.TransformerEncoder(layer, spec.layers, enable_nested_tensor=False)
        self.dropout = nn.Dropout(_SETTINGS.dropout)
        self.heads = nn.ModuleList(nn.Linear(spec.dim, count) for count in classes)

    def forward(self, batch: PackedBatch) -> list[Tensor]:
        tokens = self.dropout(self.table(batch.pieces, batch.bag_offsets))
        tokens = tokens + sine_cosine_positions(batch, tokens.shape[1])
        is_padding = torch.arange(batch.longest) >= batch.lengths.clamp(min=1)[:, None]
        padded = tokens.new_zeros(*is_padding.shape, tokens.shape[1]).index_put((batch.owners, batch.positions), tokens)
        states = self.encoder(padded, src_key_padding_mask=is_padding)
        pooled = states.masked_fill(is_padding[..., None], -torch.inf).max(1).values
        return [head(pooled) for head in self.heads]


def _stock_epoch(
    spec: EncoderSpec, table: Tensor, examples: Examples, sequences: Sequence[Encoded], *, sparse: bool
) -> Callable[[], None]:
    model = _Stock(spec, table, [len(task.labels) for task in examples.tasks], sparse=sparse)
    dense = [weight for weight in model.parameters() if not (sparse and weight is model.table.weight)]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(dense, _PLAN.rate, fused=True)]
    optimisers += [torch.optim.SparseAdam([model.table.weight], _PLAN.embedding_rate)] * sparse

    def epoch() -> None:
        for rows in torch.randperm(len(sequences)).split(_BATCH_SIZE):
            logits = model(PackedBatch.of([sequences[row] for row in rows.tolist()]))
            targets = torch.from_numpy(examples.targets)[rows].T
            torch.stack(list(map(nn.functional.cross_entropy, logits, targets))).sum().backward()
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()

    return epoch


def _work(encoder: nn.Module, sequences: Sequence[Encoded]) -> Work:
    """A step reads and writes each of its rows of the table, and their two moments."""
    lengths, dim = np.array([len(sequence.bag_sizes) for sequence in sequences]), _SETTINGS.dim
    flops = 6 * lengths.sum() * sum(map(torch.numel, encoder.parameters())) + 12 * dim * (lengths**2).sum()
    batches = (PackedBatch.of(sequences[at : at + _BATCH_SIZE]) for at in range(0, len(sequences), _BATCH_SIZE))
    return Work(float(flops), 6 * 4 * dim * sum(len(batch.distinct_pieces) for batch in batches))
