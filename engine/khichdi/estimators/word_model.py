"""A classifier of raw text: a cleaner, and a network over whole words."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from khichdi.data.arrays import texts_of
from khichdi.data.examples import Task
from khichdi.data.splits import Comment
from khichdi.embeddings.augmentation import Augmentation
from khichdi.embeddings.vectors import WordVectors
from khichdi.errors import InputError
from khichdi.estimators.blend import Blend
from khichdi.estimators.folder import write_folder
from khichdi.estimators.reasons import MOST_REASONS, Reason, explain
from khichdi.evaluation.metrics import Confusion
from khichdi.models.embedders import WordEmbedder
from khichdi.models.encoders import EncoderSpec, build_encoder
from khichdi.models.heads import Head
from khichdi.models.network import Network
from khichdi.models.packed import Encoded, sent_to
from khichdi.options import DeviceName
from khichdi.text.cleaners import Cleaner
from khichdi.training.devices import choose_device
from khichdi.training.loop import Plan, train
from khichdi.training.parallel import in_shares

# Attention's time grows with the square of the length. Up to this limit every word is read.
MOST_WORDS = 20_000


@dataclass(eq=False)
class WordModel:
    KIND: ClassVar[str] = "word-model"

    cleaner: Cleaner
    network: Network[Head]

    @property
    def classes_(self) -> NDArray[np.str_]:
        """The labels, in the order of `predict_proba`'s columns."""
        return np.array(self.network.head.labels)

    @property
    def vectors(self) -> WordVectors:
        """The embedding, as training left it."""
        embedder = cast(WordEmbedder, self.network.embedder)
        return WordVectors(embedder.words, embedder.vectors())

    def predict_proba(self, texts: Iterable[str]) -> NDArray[np.float32]:
        """(texts, labels)"""
        return self.network.head.probabilities(self.network.logits(self._encode(texts))).numpy()

    def predict(self, texts: Iterable[str]) -> NDArray[np.str_]:
        return self.classes_[self.predict_proba(texts).argmax(1)]

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, labels), as a member of a blend gives them."""
        return self.network.head.scores(self.network.logits(self._encode(texts))).numpy()

    def explain(self, texts: Iterable[str], most: int = MOST_REASONS) -> list[list[Reason]]:
        """As `Classifier.explain`."""
        return explain(self.as_blend(), texts_of(texts), most)[0]

    def knows(self, words: Sequence[str]) -> Iterable[bool]:
        return self.network.embedder.knows(words)

    def to(self, device: DeviceName) -> None:
        self.network.to(choose_device(device))

    def as_blend(self) -> Blend:
        """The same answers and probabilities, in the form that the commands read."""
        return Blend.plain(self, Task("label", self.network.head.labels))

    def confusion(self, comments: Sequence[Comment]) -> Confusion:
        predicted = self.predict_proba(comment.text for comment in comments).argmax(1)
        return Confusion.of(self._targets(comments), predicted, len(self.classes_))

    def learn(
        self,
        comments: Sequence[Comment],
        plan: Plan,
        *,
        watch: Sequence[Comment],
        seed: int,
        title: str | None = None,
        augment: Augmentation | None = None,
    ) -> list[dict[str, float]]:
        """Train the parts that are not frozen. Returns each epoch's loss, and its scores on `watch`."""
        network = self.network
        sequences, targets = self._encode(comment.text for comment in comments), self._targets(comments)
        sentences = self.cleaner(comment.text for comment in comments) if augment else []
        random = np.random.default_rng(seed)

        def batch_loss(rows: NDArray[np.int64]) -> Tensor:
            if augment:
                batch = network.embedder.encode(augment(sentences[row], random) for row in rows)
            else:
                batch = [sequences[row] for row in rows]
            logits = in_shares(lambda own: network(network.pack(own)), batch, tokens=lambda each: len(each.bag_sizes))
            return network.head.loss(logits, sent_to(network.device, targets[rows]))

        def score() -> dict[str, float]:
            confusion = self.confusion(watch)
            return {"accuracy": confusion.accuracy, "macro_f1": confusion.macro_f1}

        return train(network, batch_loss, rows=len(comments), plan=plan, seed=seed, score=score, title=title)

    def save(self, folder: str | PathLike[str]) -> None:
        write_folder(Path(folder), *self.stored())

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        network = self.network
        description = {
            "kind": self.KIND,
            "encoder": asdict(network.encoder.spec),
            "head": network.head.description(),
            "dropout": network.dropout.p,
            "cleaner": {"style": self.cleaner.style, "stop_words": sorted(self.cleaner.stop_words)},
            "embedder": network.embedder.stored()[0],
        }
        return description, {name: weight.numpy(force=True) for name, weight in network.state_dict().items()}

    @classmethod
    def restore(cls, description: dict[str, Any], weights: dict[str, NDArray]) -> Self:
        spec = EncoderSpec(**description["encoder"])
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random numbers
            network = Network(
                embedder=WordEmbedder(dim=spec.dim, **description["embedder"]),
                encoder=build_encoder(spec),
                head=Head(dim=spec.dim, **description["head"]),
                dropout=description["dropout"],
            )
        network.load_state_dict({name: torch.from_numpy(weight) for name, weight in weights.items()})
        cleaner = description["cleaner"]
        return cls(Cleaner(cleaner["style"], frozenset(cleaner["stop_words"])), network)

    def _encode(self, texts: Iterable[str]) -> list[Encoded]:
        if isinstance(texts, str):
            raise InputError("give a list of texts, not one string")
        sentences = self.cleaner(texts)
        for number, words in enumerate(sentences, start=1):
            if len(words) > MOST_WORDS:
                raise InputError(f"text {number} has {len(words):,} words, over the limit of {MOST_WORDS:,}: split it")
        return self.network.embedder.encode(sentences)

    def _targets(self, comments: Sequence[Comment]) -> NDArray[np.int64]:
        return np.array([self.network.head.labels.index(comment.label) for comment in comments], np.int64)
