"""One run: a classifier for each language, then the Hindi one under a new Bengali embedding."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TypedDict

import numpy as np

from khichdi.console import note
from khichdi.data.splits import HATE_LABELS
from khichdi.embeddings.augmentation import Augmentation
from khichdi.embeddings.vectors import WordVectors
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
    verbose: bool = True

    def train_all(self, languages: Languages, save_in: Path | None = None) -> dict[str, Outcome]:
        with seeded(self.seed):
            trained = [self.one_language(languages.hindi), self.one_language(languages.bengali)]
            trained.append(self.transfer(trained[0][0], languages.bengali))
            if self.variant.control:
                trained += self._controls(languages)
        by_name = dict(zip(self.variant.models, trained, strict=True))
        if save_in:
            for name, (model, _) in by_name.items():
                model.save(save_in / name)
        return {name: outcome for name, (_, outcome) in by_name.items()}

    def one_language(self, language: Language) -> tuple[WordModel, Outcome]:
        """Skip-gram on all of the language's text that is not held out, then a classifier on top."""
        pipeline, frozen = self.variant.pipeline, self.variant.freeze_embeddings
        cleaner, title = self.cleaner_for(language), f"{language.name}-{language.name}"
        sentences = cleaner([comment.text for comment in language.labelled] + language.unlabelled)
        if self.verbose:
            note(f"{title}: skip-gram on {sum(map(len, sentences)):,} words")
        vectors = self.vectors_of(sentences)
        # N-gram rows start at zero, and frozen they would stay so.
        embedder = WordEmbedder(words=vectors.words, dim=DIM) if frozen else self._new_embedder(vectors.words)
        embedder.start_from(vectors.matrix)
        network = self._new_network(embedder)
        if frozen:
            network.freeze("embedder")
        plan = pipeline.frozen_embedding_plan if frozen else pipeline.plan
        return self._learn(WordModel(cleaner, network), language, plan, title, self.augmentation(vectors))

    def transfer(self, source: WordModel, language: Language, origin: str = "hindi") -> tuple[WordModel, Outcome]:
        """The source's layers under an untrained embedding of the new language's words."""
        pipeline, cleaner = self.variant.pipeline, self.cleaner_for(language)
        words = dict.fromkeys(chain.from_iterable(cleaner(comment.text for comment in language.labelled)))
        network = source.network.swapped("embedder", self._new_embedder(list(words))).to(self.device)
        if self.variant.freeze:
            network.freeze("encoder", "head")
        plan = pipeline.frozen_transfer_plan if self.variant.freeze else pipeline.plan
        return self._learn(WordModel(cleaner, network), language, plan, f"{origin}-{language.name}")

    def cleaner_for(self, language: Language) -> Cleaner:
        return Cleaner.for_language(language.code, self.variant.pipeline.name)

    def vectors_of(self, sentences: list[list[str]]) -> WordVectors:
        return replace(self.variant.pipeline.skip_gram, seed=self.seed).fit(sentences).vectors

    def augmentation(self, vectors: WordVectors) -> Augmentation | None:
        return None

    def _controls(self, languages: Languages) -> list[tuple[WordModel, Outcome]]:
        rows = languages.hindi.labelled
        dealt = zip(rows, np.random.default_rng(self.seed).permutation(len(rows)), strict=True)
        shuffled = replace(
            languages.hindi, name="shuffled", labelled=[row._replace(label=rows[at].label) for row, at in dealt]
        )
        sources = {
            "random": WordModel(self.cleaner_for(shuffled), self._new_network(self._new_embedder([]))),
            "shuffled": self.one_language(shuffled)[0],
        }
        return [self.transfer(source, languages.bengali, origin) for origin, source in sources.items()]

    def _new_network(self, embedder: WordEmbedder) -> Network[Head]:
        pipeline = self.variant.pipeline
        encoder = build_encoder(pipeline.encoder)
        head = Head(dim=DIM, labels=HATE_LABELS, pooling=pipeline.pooling)
        return Network(embedder=embedder, encoder=encoder, head=head, dropout=pipeline.dropout).to(self.device)

    def _new_embedder(self, words: list[str]) -> WordEmbedder:
        pipeline = self.variant.pipeline
        grams = shared_grams(words, pipeline.gram_sizes)
        return WordEmbedder(words=words, dim=DIM, grams=grams, gram_gain=pipeline.gram_gain, spread=_UNTRAINED_SPREAD)

    def _learn(
        self, model: WordModel, language: Language, plan: Plan, title: str, augment: Augmentation | None = None
    ) -> tuple[WordModel, Outcome]:
        shown = title if self.verbose else None
        epochs = model.learn(
            language.labelled, plan, watch=language.held_out, seed=self.seed, title=shown, augment=augment
        )
        return model, Outcome(epochs=epochs, confusion=model.confusion(language.held_out).counts.tolist())
