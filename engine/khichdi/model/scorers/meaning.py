"""The scorer of `ready:moderation`: a small head on a frozen sentence encoder, plus what an n-gram model says.

The encoder reads meaning, in any language that is written in its own script. The n-grams know swearing.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.model.folders import open_classifier
from khichdi.model.model import Model
from khichdi.model.scorer import Scorer
from khichdi.model.stages.stage import logits_of
from khichdi.neural.pretrained.sentences import SentenceEncoder
from khichdi.storage.restoring import Arrays, Stored, nested, restored, under
from khichdi.tagging.respelling.respeller import Respeller, ready_respeller
from khichdi.text.scans import Kind
from khichdi.text.tokens import sentences_of, tokenize_all

_MEANINGFUL = (Kind.WORD, Kind.NUMBER, Kind.EMOJI)
_MOST_TOKENS = 128  # more than the encoder reads
_PLAIN_TEXT = ["ok"]  # stands in for a text with no word, whose vector is like none that the perceptron learned


@dataclass(frozen=True)
class Reader:
    """The parts that know nothing of this model's tasks. The package shares them, and a user's folder holds copies."""

    encoder: SentenceEncoder
    respeller: Respeller
    ngrams: Model  # of one task, with two classes

    @classmethod
    def ready(cls) -> Self:
        from khichdi.neural.pretrained.labse import kept_encoder  # a saved model needs nothing that downloads

        return cls(kept_encoder(), ready_respeller(), open_classifier("ready:abuse"))

    @property
    def text_rules(self) -> int:
        return self.ngrams.ensemble.text_rules

    def words(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's words, numbers and emoji, out of any disguise and in their own script."""
        sentences = sentences_of(texts, self.text_rules, vocabulary=self.encoder.pieces.rows)
        respelled = self.respeller.respell([" ".join(tokens[:_MOST_TOKENS]) for tokens in sentences])
        return list(tokenize_all(respelled, _MEANINGFUL, self.text_rules))

    def rudeness(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts,): the log-odds of the n-gram model's first class."""
        (logits,) = logits_of(self.ngrams.chain, texts)
        return logits[:, 0] - logits[:, 1]

    def stored(self) -> Stored:
        description, arrays = {}, Arrays()
        for name, part in vars(self).items():
            description[name], part_arrays = part.stored()
            arrays |= nested(name, part_arrays)
        return description, arrays

    @classmethod
    def restore(cls, arrays: Arrays, *, encoder: dict, respeller: dict, ngrams: dict) -> Self:
        return cls(
            encoder=restored(SentenceEncoder.restore, encoder, under("encoder", arrays)),
            respeller=restored(Respeller.restore, respeller, under("respeller", arrays)),
            ngrams=restored(Model.restore, ngrams, under("ngrams", arrays)),
        )


@dataclass(frozen=True)
class Perceptron:
    centre: NDArray[np.float32]  # (inputs,)
    hidden: NDArray[np.float16]  # (inputs, units)
    hidden_bias: NDArray[np.float32]  # (units,)
    output: NDArray[np.float32]  # (units, outputs)

    def __call__(self, vectors: NDArray[np.float32]) -> NDArray[np.float64]:
        """(texts, inputs) to (texts, outputs). In double precision, where the order of a sum does not show."""
        units = (vectors - self.centre).astype(np.float64) @ self.hidden + self.hidden_bias
        return np.maximum(units, 0) @ self.output


@dataclass(frozen=True)
class MeaningScorer(Scorer):
    kind = "meaning"
    needs_torch = True
    gives_logits = True

    reader: Reader
    layers: Sequence[int]  # of the encoder, whose mean states the perceptron reads
    perceptron: Perceptron
    rudeness_weights: NDArray[np.float32]  # (classes of all heads,)
    most_rudeness: float  # that counts, so that meaning can outweigh a swear word

    @property
    def text_rules(self) -> int:
        return self.reader.text_rules

    def scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        passages = [_without_emoji(words) or _PLAIN_TEXT for words in self.reader.words(texts)]
        vectors = self.reader.encoder.vectors(passages, self.layers)
        rudeness = np.minimum(self.reader.rudeness(texts), self.most_rudeness)
        return (self.perceptron(vectors) + rudeness[:, None] * self.rudeness_weights).astype(np.float32)

    def rough_scores(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self.reader.rudeness(texts)[:, None] * self.rudeness_weights

    def knows(self, words: Sequence[str]) -> list[bool]:
        by_ngrams = self.reader.ngrams.ensemble.quickest.knows(words)
        pieces = self.reader.encoder.pieces.rows
        return [is_known or word in pieces for word, is_known in zip(words, by_ngrams, strict=True)]

    def texts_sounding_like(self, words: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return self.reader.ngrams.ensemble.quickest.texts_sounding_like(words)

    def stored(self) -> Stored:
        description, arrays = self.stored_without_reader()
        description["reader"], reader_arrays = self.reader.stored()
        return description, arrays | nested("reader", reader_arrays)

    def stored_without_reader(self) -> Stored:
        """As the package holds it."""
        arrays = nested("perceptron", asdict(self.perceptron)) | {"rudeness_weights": self.rudeness_weights}
        return {"layers": list(self.layers), "most_rudeness": self.most_rudeness}, arrays

    @classmethod
    def restore(
        cls, arrays: Arrays, *, layers: list[int], most_rudeness: float, reader: dict[str, Any] | None = None
    ) -> Self:
        return cls(
            reader=restored(Reader.restore, reader, under("reader", arrays)) if reader else Reader.ready(),
            layers=layers,
            perceptron=restored(Perceptron, under("perceptron", arrays)),
            rudeness_weights=arrays["rudeness_weights"],
            most_rudeness=most_rudeness,
        )


def _without_emoji(words: Sequence[str]) -> list[str]:
    """A vector is a mean, so a few emoji would drown a short threat. The n-grams still read them."""
    return [word for word in words if any(map(str.isalnum, word))]
