"""Training a tagger, and scoring it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from khichdi.data.tagged import TaggedText
from khichdi.errors import InputError
from khichdi.evaluation.scorecard import Scorecard
from khichdi.models.encoders import EncoderSpec, build_encoder
from khichdi.models.heads import Head, TaskHeads
from khichdi.models.packed import sent_to
from khichdi.models.storage import round_as_stored
from khichdi.models.tagger import TokenNetwork, Window, WordTagger
from khichdi.models.written_words import WrittenWordEmbedder
from khichdi.text.scanner import Kind
from khichdi.text.tokens import kinds_of
from khichdi.training.loop import Plan, seeded, train
from khichdi.training.parallel import in_shares

_WINDOW = 256
_EPOCHS, _LEAST_STEPS = 6, 150
_LEAST_KIND_SHARE = 0.001  # a few stray tokens do not teach their kind


@dataclass(frozen=True, kw_only=True)
class TaggerSettings:
    """Chosen on the dev rows of HingLID, MeLID and SentiMix."""

    dim: int = 32
    layers: int = 1
    epochs: int | None = None  # by default, more for a small text
    batch_size: int = 32
    rate: float = 3e-3
    embedding_rate: float = 1.0
    # Under Adam's usual epsilon a rare n-gram moves as far as a common one, and new words are tagged worse.
    embedding_epsilon: float = 1e-3
    dropout: float = 0.3


def train_tagger(
    text: TaggedText, settings: TaggerSettings, *, seed: int, device: str, title: str | None
) -> WordTagger:
    words, (task,) = text.words.texts, text.words.tasks
    if len(task.labels) < 2:
        found = f"only the one tag {task.labels[0]!r}" if task.labels else "no tagged word"
        raise InputError(f"there is {found}, and training needs at least two tags")
    with seeded(seed):
        network = _network(words, task.labels, settings).to(device)
    _train(network, text, settings, seed, title)
    round_as_stored(network.cpu())
    kinds = Counter(kinds_of(words))
    return WordTagger(network, [kind for kind in Kind if kinds[kind] > _LEAST_KIND_SHARE * len(words)])


def hold_out(text: TaggedText, seed: int) -> tuple[TaggedText, TaggedText] | None:
    """Nine tenths of the sentences, and one tenth; None if there are too few."""
    order = np.random.default_rng(seed).permutation(len(text.sentences)).tolist()
    held = len(order) // 10
    return (text.subset(sorted(order[held:])), text.subset(sorted(order[:held]))) if held else None


def score_tagger(tagger: WordTagger, text: TaggedText, source: str) -> Scorecard:
    probabilities = tagger.probabilities(text.sentences)
    return replace(
        Scorecard.of(text.in_context(), 0, probabilities.argmax(1), probabilities, source=source), unit="words"
    )


def _network(words: Sequence[str], tags: Sequence[object], settings: TaggerSettings) -> TokenNetwork:
    embedder = WrittenWordEmbedder.for_words(words, dim=settings.dim)
    spec = EncoderSpec(kind="convolution", dim=settings.dim, layers=settings.layers, dropout=settings.dropout)
    head = TaskHeads([Head(dim=settings.dim, labels=tags, pooling="none")])
    return TokenNetwork(
        embedder=embedder, encoder=build_encoder(spec), head=head, dropout=settings.dropout, window=_WINDOW
    )


def _train(network: TokenNetwork, text: TaggedText, settings: TaggerSettings, seed: int, title: str | None) -> None:
    windows = network.windows(text.sentences)
    by_window = np.split(text.words.targets[:, 0], np.cumsum([len(window.starts) for window in windows]))
    (head,) = network.head.each()

    def words_in(window: Window) -> int:
        return len(window.starts)

    def batch_loss(rows: NDArray[np.int64]) -> Tensor:
        logits = in_shares(network.word_logits, [windows[row] for row in rows], tokens=words_in, rows=words_in)
        return head.loss(logits, sent_to(network.device, np.concatenate([by_window[row] for row in rows])))

    epochs = settings.epochs or max(_EPOCHS, _LEAST_STEPS // math.ceil(len(windows) / settings.batch_size))
    plan = Plan(
        epochs=epochs,
        batch_size=settings.batch_size,
        rate=settings.rate,
        embedding_rate=settings.embedding_rate,
        embedding_epsilon=settings.embedding_epsilon,
    )
    train(network, batch_loss, rows=len(windows), plan=plan, seed=seed, title=title)
