"""Training a checkpoint and predicting with it, beside stock transformers loops on the same Kannada comments.

The main peer groups its batches by length, so it pads little. In training a second pads shuffled batches, and in
prediction a second is ONNX Runtime. Prediction is timed from raw text, and each peer has its quickest batch size.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from benchmarks.harness.made_up import comments, write_checkpoint
from benchmarks.harness.measuring import Row, Setup, Timing, Work, beside_ours, in_turn, race, timed
from benchmarks.harness.results import Table
from benchmarks.speed.onnx_runtime import OnnxEncoder
from khichdi import Classifier, InputError
from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples
from khichdi.fit.backbones import WINDOW, PretrainedBackbone
from khichdi.neural.pretrained.hub import read_pretrained
from khichdi.neural.training.optimiser import Optimiser
from khichdi.neural.training.sharing import MultiTask
from khichdi.runtime.console import note
from khichdi.runtime.devices import has_bfloat16, mixed_precision
from khichdi.runtime.precision import in_float32
from khichdi.settings import Settings
from recipes.common.svm import tokenised

_BATCH_SIZE, _RATE = 32, 5e-5
# Among a few hundred comments in order of length, batches of 32 hold nearly half as much padding as text.
_PREDICTION_BATCH_SIZES = {"cpu": (2, 4, 8, 16, 32), "cuda": (32, 64, 128, 256)}
_GROUPED, _PADDED = "transformers, grouped by length", "transformers, dynamic padding"
_OUR_FLOAT32 = "khichdi in float32"
_SINGLE_COMMENTS = 90
_FLOAT32_ROUNDING = 2e-6
Predict = Callable[[Sequence[str]], object]
_STAND_INS = {"cpu": ("distilbert", "DistilmBERT"), "cuda": ("bert", "BERT-base")}


def training_rows(setup: Setup) -> Iterator[Row]:
    for name, title, examples, device in _checkpoints(setup):
        ours, stock = _Ours(name, examples, device), _Stock(name, examples, device)
        steps, rounds = (40, 5) if device == "cuda" else (2, 1) if setup.quick else (8, 3)
        yield from _training(ours, stock, title, steps, rounds)


def prediction_rows(setup: Setup) -> Iterator[Row | Table]:
    """How many texts are close calls depends on the model, so ours is first fine-tuned, if only briefly."""
    for name, title, examples, device in _checkpoints(setup):
        is_brief = setup.quick and device == "cpu"
        learned, texts_a_round, rounds = (80, 24, 2) if is_brief else (600, 256, 3)
        ours = _fine_tuned(name, examples, learned, device)
        stock = _Stock(name, examples, device)
        new_rows = learned + distinct_comments(stock.lengths[learned:], rounds + 2, texts_a_round)
        spare_rows, single_rows, *timed_rows = new_rows
        peers = _peers(stock, stock.texts_at(spare_rows), setup.threads)
        yield from _prediction(ours, peers, stock, title, timed_rows)
        if device == "cpu":
            yield from _one_at_a_time(ours, peers, stock, title, single_rows[:_SINGLE_COMMENTS])


def _checkpoints(setup: Setup) -> Iterator[tuple[str, str, Examples, str]]:
    """For each device: a checkpoint's name and title, the comments, and the device."""
    texts, labels = comments("kannada", setup.data).train
    examples = examples_of(tokenised(texts), labels)  # normalised for both, so that both get the same word pieces
    examples = examples.subset(np.sort(np.unique(examples.texts, return_index=True)[1]))
    for device in setup.devices:
        if setup.backbone:
            yield setup.backbone, Path(setup.backbone).name, examples, device
            continue
        family, title = _STAND_INS[device]
        with TemporaryDirectory() as folder:
            name = write_checkpoint(family, examples.texts, Path(folder))
            yield name, f"{title} with random weights", examples, device


class _Ours:
    def __init__(self, name: str, examples: Examples, device: str) -> None:
        settings = Settings(backbone=name)
        backbone = PretrainedBackbone(settings)
        self.sequences, self._targets = backbone.embedder.read(examples.texts), examples.targets
        (self.network,) = backbone.networks(examples.tasks, self.sequences)
        self._objective = MultiTask([self.network], examples, settings, _RATE).to(device)
        self._optimiser = Optimiser(self._objective, rate=_RATE, embedding_rate=_RATE, weight_decay=0.01)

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
        self._pieces = list(map(torch.tensor, self.split(examples.texts)))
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
    def predict(self, texts: Sequence[str], *, batch_size: int, bfloat16: bool = False) -> list[Tensor]:
        self._whole.eval()
        pieces = sorted(map(torch.tensor, self.split(texts)), key=len)
        with torch.autocast(self.device, torch.bfloat16, enabled=bfloat16):
            batches = (pieces[at : at + batch_size] for at in range(0, len(texts), batch_size))
            return [torch.cat(self._logits(batch), 1).cpu() for batch in batches]

    def split(self, texts: Sequence[str]) -> list[list[int]]:
        return self._tokenizer(list(texts), truncation=True, max_length=WINDOW)["input_ids"]

    def texts_at(self, rows: NDArray) -> list[str]:
        return [self.examples.texts[row] for row in rows]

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


def distinct_comments(lengths: NDArray, rounds: int, count: int) -> NDArray:
    """Row numbers, (rounds, count), shuffled. No row comes twice, and the rounds have nearly the same lengths."""
    by_length = np.argsort(lengths, kind="stable")[: np.sum(lengths < WINDOW)]
    starts = np.linspace(0, len(by_length) - rounds, count, endpoint=False).astype(int)
    return by_length[np.random.default_rng(0).permutation(starts) + np.arange(rounds)[:, None]]


def _fine_tuned(name: str, examples: Examples, rows: int, device: Any) -> Classifier:
    """On the first task of the first rows."""
    classifier = Classifier(backbone=name, epochs=1, batch_size=8, device=device)
    with warnings.catch_warnings(action="ignore"):  # that the model is weak
        classifier.fit(examples.texts[:rows], examples.targets[:rows, 0])
    classifier.model_.to(device)
    return classifier


def _in_float32(classifier: Classifier, texts: Sequence[str]) -> Any:
    with in_float32():
        return classifier.predict(texts)


def _peers(stock: _Stock, spare_texts: Sequence[str], threads: int) -> dict[str, Predict]:
    loops: dict[str, Callable[..., object]] = {_GROUPED: stock.predict}
    if has_bfloat16(stock.device):
        loops[f"{_GROUPED}, bfloat16"] = partial(stock.predict, bfloat16=True)
    if stock.device == "cpu":
        try:
            loops["ONNX Runtime, int8"] = OnnxEncoder(stock.model, stock.split, threads).summaries
        except InputError as error:
            note(f"ONNX Runtime is left out: {error}")
    peers: dict[str, Predict] = {}
    for name, loop in loops.items():
        size = _quickest_batch_size(loop, spare_texts, _PREDICTION_BATCH_SIZES[stock.device])
        peers[f"{name}, batches of {size}"] = partial(loop, batch_size=size)
    return peers


def _quickest_batch_size(loop: Callable[..., object], texts: Sequence[str], sizes: Sequence[int]) -> int:
    loop(texts[:1], batch_size=1)  # a first call is slow
    return min(sizes, key=lambda size: timed(partial(loop, batch_size=size), texts)[1])


def _race(ours: Classifier, peers: dict[str, Predict], requests: list[list[str]], rounds: int) -> dict[str, Timing]:
    """Each gets every request once. In a round they take turns, each with the same share of the requests."""
    loops: dict[str, Predict] = {"ours": ours.predict, **peers, _OUR_FLOAT32: partial(_in_float32, ours)}
    for loop in loops.values():
        loop(["kya mast movie hai", "ok"])
    jobs = {name: in_turn(loop, requests) for name, loop in loops.items()}
    return race(jobs, rounds=rounds, calls=len(requests) // rounds)


def _prediction(
    ours: Classifier, peers: dict[str, Predict], stock: _Stock, title: str, rows_by_round: list[NDArray]
) -> Iterator[Row | Table]:
    texts_by_round = list(map(stock.texts_at, rows_by_round))
    times = _race(ours, peers, texts_by_round, rounds=len(texts_by_round))
    case = f"{title}, {len(texts_by_round[0])} comments"
    work = Work(_flops(stock, rows_by_round[0]), 0, torch.int8 if stock.device == "cpu" else torch.float32)
    yield from beside_ours(times, "checkpoint prediction", case, work, device=stock.device)
    if stock.device == "cpu":
        yield Table.of("int8 beside float32", {case: _movement(ours, texts_by_round[0])})


def _one_at_a_time(
    ours: Classifier, peers: dict[str, Predict], stock: _Stock, title: str, rows: NDArray
) -> Iterator[Row]:
    times = _race(ours, peers, [[text] for text in stock.texts_at(rows)], rounds=3)
    work = Work(_flops(stock, rows) / len(rows), 0, torch.int8)
    yield from beside_ours(times, "checkpoint prediction", f"{title}, one comment", work)


def _movement(ours: Classifier, texts: Sequence[str]) -> dict[str, float]:
    (rounded,) = ours.model_.predict(texts)
    with in_float32():
        (exact,) = ours.model_.predict(texts)
    changes = np.abs(rounded.probabilities - exact.probabilities).max(1)
    return {
        "share scored in float32": float(np.mean(changes < _FLOAT32_ROUNDING)),
        "labels changed": float(np.sum(rounded.classes != exact.classes)),
        "mean change in a probability": float(changes.mean()),
        "largest": float(changes.max()),
    }


def _flops(stock: _Stock, rows: NDArray) -> float:
    """Of a forward pass. The top layer needs keys and values for all tokens, and the rest only for each first token."""
    lengths, config = stock.lengths[rows].astype(float), stock.model.config
    dim, lower_layers = config.hidden_size, config.num_hidden_layers - 1
    layer = 4 * dim**2 + 2 * dim * getattr(config, "intermediate_size", getattr(config, "hidden_dim", 4 * dim))
    lower = lower_layers * (lengths * layer + 2 * dim * lengths**2)
    return 2 * float((lower + lengths * 2 * dim**2 + layer - 2 * dim**2).sum())
