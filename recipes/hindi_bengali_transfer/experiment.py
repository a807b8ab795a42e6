"""One run: a classifier for each language, then the Hindi one under a new Bengali embedding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import stopwordsiso

from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples
from khichdi.data.public.splits import HATE_LABELS, Comment
from khichdi.data.tasks import Task
from khichdi.evaluation.metrics import Confusion
from khichdi.fit.networks import train_networks
from khichdi.model.folders import open_classifier
from khichdi.model.model import Model
from khichdi.model.scorers.networks import NetworkScorer
from khichdi.neural.cleaned_words import CleanedWordEmbedder
from khichdi.neural.encoders import build_encoder
from khichdi.neural.heads import HeadSpec
from khichdi.neural.network import Network, build_networks
from khichdi.neural.training.loop import Plan, seeded
from khichdi.runtime.console import note
from khichdi.settings import Precision, Settings
from khichdi.text.cleaners import Cleaner
from khichdi.text.subwords import shared_grams
from khichdi.text.tokens import tokenize_all
from khichdi.vectors.word_vectors import WordVectors
from recipes.common.names import TEXT_RULES
from recipes.hindi_bengali_transfer.languages import Language, Languages
from recipes.hindi_bengali_transfer.parts import freeze, with_embedder
from recipes.hindi_bengali_transfer.settings import DIM, Variant

TASK = Task("label", HATE_LABELS)
_UNTRAINED_SPREAD = 0.1


class Outcome(TypedDict):
    """One model's scores on the held-out rows."""

    epochs: list[dict[str, float]]
    confusion: list[list[int]]  # after the last epoch


@dataclass
class Experiment:
    variant: Variant
    seed: int
    device: Any = "cpu"
    verbose: bool = True

    def train_all(self, languages: Languages, save_in: Path | None = None) -> dict[str, Outcome]:
        with seeded(self.seed):
            trained = [self.one_language(languages.hindi), self.one_language(languages.bengali)]
            trained.append(self.transfer(trained[0][0], languages.bengali))
            if self.variant.control:
                trained += self._controls(languages)
        by_name = dict(zip(self.variant.models, trained, strict=True))
        if save_in:
            for name, (network, _) in by_name.items():
                as_model(network).save(save_in / name)
        return {name: outcome for name, (_, outcome) in by_name.items()}

    def one_language(self, language: Language) -> tuple[Network, Outcome]:
        """Skip-gram on all of the language's text that is not held out, then a classifier on top."""
        pipeline, frozen = self.variant.pipeline, self.variant.freeze_embeddings
        cleaner, title = self.cleaner_for(language), f"{language.name}-{language.name}"
        sentences = cleaner([comment.text for comment in language.labelled] + language.unlabelled, TEXT_RULES)
        if self.verbose:
            note(f"{title}: skip-gram on {sum(map(len, sentences)):,} words")
        vectors = self.vectors_of(sentences)
        # N-gram rows start at zero, and frozen they would stay so.
        embedder = self._new_embedder(cleaner, vectors.words, () if frozen else pipeline.gram_sizes)
        embedder.start_from(vectors.matrix)
        network = self._new_network(embedder)
        if frozen:
            freeze(network, "embedder")
        plan = pipeline.frozen_embedding_plan if frozen else pipeline.plan
        return network, self.learn(network, language, plan, title)

    def transfer(self, source: Network, language: Language, origin: str = "hindi") -> tuple[Network, Outcome]:
        """The source's layers under an untrained embedding of the new language's words."""
        pipeline, cleaner = self.variant.pipeline, self.cleaner_for(language)
        words = dict.fromkeys(chain.from_iterable(cleaner((comment.text for comment in language.labelled), TEXT_RULES)))
        network = with_embedder(source, self._new_embedder(cleaner, list(words), pipeline.gram_sizes))
        network.dropout.p = pipeline.dropout  # a saved model does not keep it
        if self.variant.freeze:
            freeze(network, "encoder", "head")
        plan = pipeline.frozen_transfer_plan if self.variant.freeze else pipeline.plan
        return network, self.learn(network, language, plan, f"{origin}-{language.name}")

    def learn(self, network: Network, language: Language, plan: Plan, title: str, **options: Any) -> Outcome:
        train, held = rows_of(language.labelled, like=[TASK]), rows_of(language.held_out, like=[TASK])
        precision: Precision = "auto" if self.variant.backbone else "float32"
        settings = Settings(seed=self.seed, device=self.device, precision=precision)
        sequences, shown = self.sequences_of(network.embedder, train.texts), title if self.verbose else None
        history = train_networks([network], train, sequences, settings, plan, title=shown, watched=held, **options)
        epochs = [
            {"loss": epoch["loss"], "accuracy": epoch["label accuracy"], "macro_f1": epoch["label macro F1"]}
            for epoch in history
        ]
        predicted = as_model(network).predict(held.texts)[0].classes
        return Outcome(epochs=epochs, confusion=Confusion.of(held.targets[:, 0], predicted, 2).counts.tolist())

    def cleaner_for(self, language: Language) -> Cleaner:
        """With the stopwords-iso list for the language, spelled as tokens are."""
        entries = tokenize_all(stopwordsiso.stopwords(language.code), text_rules=TEXT_RULES)
        return Cleaner(self.variant.pipeline.name, frozenset(words[0] for words in entries if len(words) == 1))

    def vectors_of(self, sentences: list[list[str]]) -> WordVectors:
        return replace(self.variant.pipeline.skip_gram, seed=self.seed).fit(sentences).vectors

    def sequences_of(self, embedder: Any, texts: Sequence[str]) -> Any:
        """The training texts, as the network reads them."""
        return embedder.read(texts)

    def _controls(self, languages: Languages) -> list[tuple[Network, Outcome]]:
        rows = languages.hindi.labelled
        pairs = zip(rows, np.random.default_rng(self.seed).permutation(len(rows)), strict=True)
        relabelled = [row._replace(label=rows[at].label) for row, at in pairs]
        shuffled = replace(languages.hindi, name="shuffled", labelled=relabelled)
        sources = {
            "random": self._new_network(self._new_embedder(self.cleaner_for(shuffled), [], ())),
            "shuffled": self.one_language(shuffled)[0],
        }
        return [self.transfer(source, languages.bengali, origin) for origin, source in sources.items()]

    def _new_network(self, embedder: CleanedWordEmbedder) -> Network:
        pipeline = self.variant.pipeline
        heads = [[HeadSpec(HATE_LABELS, pipeline.pooling)]]
        return build_networks(embedder, build_encoder(pipeline.encoder), heads, dropout=pipeline.dropout)[0]

    def _new_embedder(self, cleaner: Cleaner, words: list[str], gram_sizes: Sequence[int]) -> CleanedWordEmbedder:
        grams, gain = shared_grams(words, gram_sizes), self.variant.pipeline.gram_gain
        embedder = CleanedWordEmbedder(
            cleaner=cleaner, words=words, dim=DIM, grams=grams, gram_gain=gain, spread=_UNTRAINED_SPREAD
        )
        embedder.text_rules = TEXT_RULES
        return embedder


def rows_of(comments: Sequence[Comment], like: Sequence[Task] = ()) -> Examples:
    return examples_of([comment.text for comment in comments], [comment.label for comment in comments], like)


def as_model(network: Network) -> Model:
    return Model.uncalibrated(NetworkScorer([[network]]), TASK)


def network_in(folder: Path) -> Network:
    scorer = open_classifier(folder).ensemble.quickest
    assert isinstance(scorer, NetworkScorer)
    return scorer.groups[0][0]
