"""Training a tagger."""

import math
from collections import Counter
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from khichdi.data.tagged.sentences import TaggedText
from khichdi.errors import InputError
from khichdi.neural.concealing import conceal
from khichdi.neural.encoders import EncoderSpec
from khichdi.neural.heads import HeadSpec
from khichdi.neural.network import build_networks
from khichdi.neural.packed import sent_to
from khichdi.neural.saving import round_to_half
from khichdi.neural.training.loop import Plan, seeded, train
from khichdi.neural.training.parallel import in_shares
from khichdi.neural.written_words import WrittenWordEmbedder
from khichdi.runtime.devices import choose_device
from khichdi.settings import Settings
from khichdi.tagging.network import NetworkTagger, TokenNetwork, Window
from khichdi.tagging.unseen import scripts_learned
from khichdi.text.scans import Kind
from khichdi.text.storable import storable_words
from khichdi.text.tokens import kinds_of

# Chosen on the dev rows of HingLID, MeLID and SentiMix.
_ENCODER = EncoderSpec(kind="convolution", dim=32, dropout=0.3)
# Under Adam's usual epsilon a rare n-gram moves as far as a common one, and new words are tagged worse.
_PLAN = Plan(epochs=6, batch_size=32, rate=3e-3, embedding_rate=1.0, embedding_epsilon=1e-3)
_WINDOW = 256
_LEAST_STEPS = 150
_LEAST_KIND_SHARE = 0.001  # a few stray tokens do not teach their kind


def fit_tagger(text: TaggedText, settings: Settings, title: str | None = None) -> NetworkTagger:
    """Of the settings, it takes the seed, the device, the epochs and the text rules."""
    words, (task,) = text.words.texts, text.words.tasks
    if len(task.labels) < 2:
        found = f"only the one tag {task.labels[0]!r}" if task.labels else "no tagged word"
        raise InputError(f"there is {found}, and training needs at least two tags")
    with seeded(settings.seed):
        embedder = WrittenWordEmbedder.for_words(words, dim=_ENCODER.dim, text_rules=settings.text_rules)
        heads = [[HeadSpec(task.labels, "none")]]
        built = build_networks(
            embedder, _ENCODER, heads, dropout=_ENCODER.dropout, window=_WINDOW, network_class=TokenNetwork
        )
    network = cast(TokenNetwork, built[0]).to(choose_device(settings.device))
    _train(network, text, settings, title)
    round_to_half(network)
    conceal([network], storable_words(embedder.plain_sentences(text.sentences)))
    kinds = Counter(kinds_of(words, embedder.text_rules))
    learned = [kind for kind in Kind if kinds[kind] > _LEAST_KIND_SHARE * len(words)]
    return NetworkTagger(network, learned, scripts_learned(words, embedder.text_rules))


def hold_out(text: TaggedText, seed: int) -> tuple[TaggedText, TaggedText] | None:
    """Nine tenths of the sentences, and one tenth; None if there are too few."""
    order = np.random.default_rng(seed).permutation(len(text.sentences)).tolist()
    held = len(order) // 10
    return (text.subset(sorted(order[held:])), text.subset(sorted(order[:held]))) if held else None


def _train(network: TokenNetwork, text: TaggedText, settings: Settings, title: str | None) -> None:
    windows = network.windows(text.sentences)
    by_window = np.split(text.words.targets[:, 0], np.cumsum([len(window.starts) for window in windows]))
    (head,) = network.heads

    def words_in(window: Window) -> int:
        return len(window.starts)

    def batch_loss(rows: NDArray[np.int64]) -> Tensor:
        logits = in_shares(network.word_logits, [windows[row] for row in rows], tokens=words_in, rows=words_in)
        return head.loss(logits, sent_to(network.device, np.concatenate([by_window[row] for row in rows])))

    epochs = settings.epochs or max(_PLAN.epochs, _LEAST_STEPS // math.ceil(len(windows) / _PLAN.batch_size))
    train(network, batch_loss, rows=len(windows), plan=replace(_PLAN, epochs=epochs), seed=settings.seed, title=title)
