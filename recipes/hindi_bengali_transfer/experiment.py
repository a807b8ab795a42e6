"""One run: a classifier for each language, then the Hindi one under a new Bengali embedding."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TypedDict

from khichdi.console import note
from khichdi.data.splits import HATE_LABELS
from khichdi.estimators.word_model import WordModel
from khichdi.models.embedders import WordEmbedder
from khichdi.models.encoders import build_encoder
from khichdi.models.heads import Head
from khichdi.models.network import Network
from khichdi.text.cleaners import Cleaner
from khichdi.text.subwords import shared_grams
from khichdi.training.loop import Plan, seeded
from recipes.hindi_bengali_transfer.languages import Language, Languages
from recipes.hindi_bengali_transfer.settings import DIM, Variant

MODELS = ["hindi-hindi", "bengali-bengali", "hindi-bengali"]
_UNTRAINED_SPREAD = 0.1


class Outcome(TypedDict):
    """One model's scores on the held-out rows."""

    epochs: list[dict[str, float]]
    confusion: list[list[int]]  # after the last epoch


@dataclass
class Run:
    variant: Variant
    seed: int
    device: str = "cpu"

    def train_all(self, languages: Languages, save_in: Path | None = None) -> dict[str, Outcome]:
        with seeded(self.seed):
            hindi, hindi_outcome = self.one_language(languages.hindi)
            bengali, bengali_outcome = self.one_language(languages.bengali)
            transferred, transferred_outcome = self.transfer(hindi, languages.bengali)
        if save_in:
            for name, model in zip(MODELS, (hindi, bengali, transferred), strict=True):
                model.save(save_in / name)
        return dict(zip(MODELS, (hindi_outcome, bengali_outcome, transferred_outcome), strict=True))

    def one_language(self, language: Language) -> tuple[WordModel, Outcome]:
        """Skip-gram on all of the language's text that is not held out, then a classifier on top."""
        pipeline, frozen, title = (
            self.variant.pipeline,
            self.variant.freeze_embeddings,
            f"{language.name}-{language.name}",
        )
        cleaner = Cleaner.for_language(language.code, pipeline.name)
        sentences = cleaner([comment.text for comment in language.labelled] + language.unlabelled)
        note(f"{title}: skip-gram on {sum(map(len, sentences)):,} words")
        vectors = replace(pipeline.skip_gram, seed=self.seed).fit(sentences).vectors
        # N-gram rows start at zero, and frozen they would stay so.
        embedder = WordEmbedder(words=vectors.words, dim=DIM) if frozen else self._new_embedder(vectors.words)
        embedder.start_from(vectors.matrix)
        network = Network(
            embedder=embedder,
            encoder=build_encoder(pipeline.encoder),
            head=Head(dim=DIM, labels=HATE_LABELS, pooling=pipeline.pooling),
            dropout=pipeline.dropout,
        )
        if frozen:
            network.freeze("embedder")
        plan = pipeline.frozen_embedding_plan if frozen else pipeline.plan
        return self._learn(WordModel(cleaner, network.to(self.device)), language, plan, title)

    def transfer(self, source: WordModel, language: Language) -> tuple[WordModel, Outcome]:
        """The source's layers under an untrained embedding of the new language's words."""
        pipeline = self.variant.pipeline
        cleaner = Cleaner.for_language(language.code, pipeline.name)
        words = dict.fromkeys(chain.from_iterable(cleaner(comment.text for comment in language.labelled)))
        network = source.network.swapped("embedder", self._new_embedder(list(words)))
        if self.variant.freeze:
            network.freeze("encoder", "head")
        plan = pipeline.frozen_transfer_plan if self.variant.freeze else pipeline.plan
        return self._learn(WordModel(cleaner, network), language, plan, f"hindi-{language.name}")

    def _new_embedder(self, words: list[str]) -> WordEmbedder:
        pipeline = self.variant.pipeline
        grams = shared_grams(words, pipeline.gram_sizes)
        return WordEmbedder(words=words, dim=DIM, grams=grams, gram_gain=pipeline.gram_gain, spread=_UNTRAINED_SPREAD)

    def _learn(self, model: WordModel, language: Language, plan: Plan, title: str) -> tuple[WordModel, Outcome]:
        epochs = model.learn(language.labelled, plan, watch=language.held_out, seed=self.seed, title=title)
        return model, Outcome(epochs=epochs, confusion=model.confusion(language.held_out).counts.tolist())
