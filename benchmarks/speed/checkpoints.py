"""Training a checkpoint and predicting with it, beside stock transformers loops on the same Kannada comments.

The main peer groups its batches by length, so it pads next to nothing. The second pads shuffled batches.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from benchmarks.harness.made_up import comments, write_checkpoint
from benchmarks.harness.measuring import Row, Setup, Work, beside_ours, race
from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples
from khichdi.fit.backbones import WINDOW, PretrainedBackbone
from khichdi.model.scorers.networks import NetworkScorer
from khichdi.neural.pretrained.hub import read_pretrained
from khichdi.neural.training.optimiser import Optimiser
from khichdi.neural.training.sharing import MultiTask
from khichdi.runtime.devices import has_bfloat16, mixed_precision
from khichdi.settings import Settings
from recipes.common.svm import tokenised

_BATCH_SIZE, _RATE = 32, 5e-5
_GROUPED, _PADDED = "transformers, grouped by length", "transformers, dynamic padding"
_STAND_INS = {"cpu": ("distilbert", "DistilmBERT"), "cuda": ("bert", "BERT-base")}


def checkpoint_rows(setup: Setup) -> Iterator[Row]:
    texts, labels = comments("kannada", setup.data).train
    examples = examples_of(tokenised(texts), labels)  # normalised for both, so that both get the same word pieces
    for device in setup.devices:
        family, title = _STAND_INS[device]
        with TemporaryDirectory() as folder:
            name = setup.backbone or write_checkpoint(family, examples.texts, Path(folder))
            ours, stock = _Ours(name, examples, device), _Stock(name, examples, device)
        title = Path(name).name if setup.backbone else f"{title} with random weights"
        is_brief = setup.quick and device == "cpu"
        yield from _training(ours, stock, title, *((2, 1) if is_brief else (8, 3) if device == "cpu" else (40, 5)))
        yield from _prediction(ours, stock, title, *((2, 2) if is_brief else (16, 3)))


class _Ours:
    def __init__(self, name: str, examples: Examples, device: str) -> None:
        settings = Settings(backbone=name)
        backbone = PretrainedBackbone(settings)
        self.sequences, self._targets = backbone.embedder.read(examples.texts), examples.targets
        (self.network,) = backbone.networks(examples.tasks, self.sequences)
        self._objective = MultiTask([self.network], examples, settings, _RATE).to(device)
        self._optimiser = Optimiser(self._objective, rate=_RATE, embedding_rate=_RATE, weight_decay=0.01)
        self.predict = NetworkScorer([[self.network]]).scores

    def train(self, batches: NDArray) -> None:
        self._objective.train()
        for rows in batches:
            self._objective.loss([self.sequences[row] for row in rows], self._targets[rows]).backward()
            self._optimiser.step(1)


class _Stock:
    """The Dravidian paper's loop, with dynamic padding, torch's quickest AdamW, and bfloat16 where that is quicker."""

    def __init__(self, name: str, examples: Examples, device: str) -> None:
        self.model, self._tokenizer = read_pretrained(name)
        self.examples, self.device, dim = examples, device, self.model.config.hidden_size
        self._pieces = self._split(examples.texts)
        self.lengths = np.array(list(map(len, self._pieces)))
        self._heads = nn.ModuleList(
            nn.Sequential(nn.Linear(dim, 128), nn.ReLU(), nn.Dropout(0.4), nn.Linear(128, len(task.labels)))
            for task in examples.tasks
        )
        self._whole = nn.ModuleList([self.model, self._heads]).to(device)
        self._optimiser = torch.optim.AdamW(self._whole.parameters(), lr=_RATE, fused=True)

    def train(self, batches: NDArray) -> None:
        self._whole.train()
        for rows in batches:
            targets = torch.from_numpy(self.examples.targets[rows].T).to(self.device)
            with mixed_precision(self.device):
                logits = self._logits([self._pieces[row] for row in rows])
            losses = [
                nn.functional.cross_entropy(scores.float(), true) for scores, true in zip(logits, targets, strict=True)
            ]
            torch.stack(losses).sum().backward()
            self._optimiser.step()
            self._optimiser.zero_grad()

    @torch.no_grad()
    def predict(self, texts: Sequence[str], *, by_length: bool = False, bfloat16: bool = False) -> list[Tensor]:
        self._whole.eval()
        pieces = sorted(self._split(texts), key=len) if by_length else self._split(texts)
        with torch.autocast(self.device, torch.bfloat16, enabled=bfloat16):
            batches = (pieces[at : at + _BATCH_SIZE] for at in range(0, len(texts), _BATCH_SIZE))
            return [torch.cat(self._logits(batch), 1).cpu() for batch in batches]

    def _split(self, texts: Sequence[str]) -> list[Tensor]:
        return list(map(torch.tensor, self._tokenizer(list(texts), truncation=True, max_length=WINDOW)["input_ids"]))

    def _logits(self, pieces: list[Tensor]) -> list[Tensor]:
        padding = self._tokenizer.pad_token_id
        padded = nn.utils.rnn.pad_sequence(pieces, batch_first=True, padding_value=padding).to(self.device)
        summaries = self.model(padded, (padded != padding).long())[0][:, 0]
        return [head(summaries) for head in self._heads]


def same_comments(lengths: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """Row numbers, (count, batch size), twice: in batches of like length, and the same rows shuffled.

    The batches are spread evenly over all rows in order of length. Rows that transformers would cut short are left out.
    """
    by_length = np.argsort(lengths, kind="stable")[: np.sum(lengths < WINDOW)]
    starts = (np.arange(count) + 0.5) / count * (len(by_length) - _BATCH_SIZE)
    grouped = by_length[starts.astype(int)[:, None] + np.arange(_BATCH_SIZE)]
    return grouped, np.random.default_rng(0).permutation(grouped.ravel()).reshape(grouped.shape)


def _training(ours: _Ours, stock: _Stock, title: str, steps: int, rounds: int) -> Iterator[Row]:
    """Every round has the same batches, so that its spread is the machine's and not the comments'."""
    grouped, shuffled = same_comments(stock.lengths, steps)
    loops = {"ours": (ours.train, shuffled), _GROUPED: (stock.train, grouped), _PADDED: (stock.train, shuffled)}
    for loop, batches in loops.values():
        loop(batches[:1, :4] if stock.device == "cpu" else batches)
    times = race({name: partial(loop, batches) for name, (loop, batches) in loops.items()}, rounds=rounds)
    work = Work(3 * _flops(stock, grouped), 0, torch.bfloat16 if has_bfloat16(stock.device) else torch.float32)
    case = f"{title}, {grouped.size:,} comments"
    yield from beside_ours(times, "checkpoint training", case, work, device=stock.device)


def _prediction(ours: _Ours, stock: _Stock, title: str, batches: int, rounds: int) -> Iterator[Row]:
    _, rows = same_comments(stock.lengths, batches)
    texts = [stock.examples.texts[row] for row in rows.ravel()]
    loops: dict[str, Any] = {"ours": ours.predict, _GROUPED: partial(stock.predict, by_length=True)}
    if has_bfloat16(stock.device):
        loops[f"{_GROUPED}, bfloat16"] = partial(stock.predict, by_length=True, bfloat16=True)
    loops[_PADDED] = stock.predict
    for loop in loops.values():
        loop(texts[:4])
    times = race({name: partial(loop, texts) for name, loop in loops.items()}, rounds=rounds)
    case, work = f"{title}, {len(texts)} comments", Work(_flops(stock, rows), 0)
    yield from beside_ours(times, "checkpoint prediction", case, work, device=stock.device)


def _flops(stock: _Stock, rows: NDArray) -> float:
    """Of a forward pass. The top layer needs keys and values for all tokens, and the rest only for each first token."""
    lengths, config = stock.lengths[rows].astype(float), stock.model.config
    dim, lower_layers = config.hidden_size, config.num_hidden_layers - 1
    layer = 4 * dim**2 + 2 * dim * getattr(config, "intermediate_size", getattr(config, "hidden_dim", 4 * dim))
    lower = lower_layers * (lengths * layer + 2 * dim * lengths**2)
    return 2 * float((lower + lengths * 2 * dim**2 + layer - 2 * dim**2).sum())
