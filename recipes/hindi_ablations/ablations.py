"""Each change, and one run with it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, Literal

from khichdi.neural.training.loop import seeded
from khichdi.text.cleaners import Cleaner
from khichdi.vectors.glove import GloVe
from khichdi.vectors.word_vectors import WordVectors
from recipes.common.names import TEXT_RULES
from recipes.hindi_ablations.augmentation import Augmented, dropping, swapping
from recipes.hindi_ablations.segmentation import Rewrite, learn_byte_pairs, learn_phrases
from recipes.hindi_bengali_transfer.experiment import Experiment, as_model
from recipes.hindi_bengali_transfer.languages import Language
from recipes.hindi_bengali_transfer.settings import DIM, ENHANCED, Variant

_PIECES = 4000
_PHRASES = 200
_AUGMENTED_SHARE = 0.1
_SEGMENTERS: dict[str, Callable[[Sequence[Sequence[str]]], Rewrite]] = {
    "words": lambda sentences: list,
    "twice": lambda sentences: lambda words: [*words, *words],
    "bpe": lambda sentences: learn_byte_pairs(sentences, _PIECES),
    "mikolov": lambda sentences: learn_phrases(sentences, "mikolov", _PHRASES),
    "count": lambda sentences: learn_phrases(sentences, "count", _PHRASES),
}
REFERENCE = "enhanced"


@dataclass(frozen=True)
class Ablation:
    about: str
    claim: str = ""  # the paper's, for this change
    against: str = REFERENCE
    units: str = "words"  # what a text is cut into; saved records are found by a hash of these fields' names too
    is_glove: bool = False
    skip_gram: dict[str, Any] = field(default_factory=dict)
    encoder: dict[str, Any] = field(default_factory=dict)
    augmentation: Literal["drop", "swap"] | None = None


ABLATIONS = {
    REFERENCE: Ablation("The enhanced pipeline, on whole words"),
    "phrases-mikolov": Ablation("Phrases by Mikolov's score", "worse", units="mikolov"),
    "phrases-count": Ablation("Phrases by count", "no better", units="count"),
    "bpe": Ablation("SentencePiece BPE", "3 to 4 points worse", units="bpe"),
    "glove": Ablation("GloVe", "3 to 4 points worse", is_glove=True),
    "normal-start": Ablation(
        "A standard normal start, not Xavier's", "1 to 3 points worse", skip_gram={"start": "normal"}
    ),
    "noise-1": Ablation("Noise exponent 1, not 0.75", "worse", skip_gram={"noise_power": 1.0}),
    "lstm": Ablation("LSTM", "worse and slower", encoder={"kind": "lstm"}),
    "bilstm": Ablation("BiLSTM", "slightly better", "lstm", encoder={"kind": "bilstm"}),
    "lstm-twice": Ablation(
        "LSTM, fed the text twice", "little change", "lstm", units="twice", encoder={"kind": "lstm"}
    ),
    "instance-norm": Ablation("Instance norm", "worse, less stable", encoder={"norm": "instance"}),
    "drop-tokens": Ablation("Dropping tokens", "no gain", augmentation="drop"),
    "swap-tokens": Ablation("Swapping tokens for neighbours", "no gain", augmentation="swap"),
    "no-positions": Ablation(
        "No positions", "slightly worse; a late decay of 4 to 5 points", encoder={"has_positions": False}
    ),
}


@dataclass(frozen=True)
class _Rewriting(Cleaner):
    rewrite: Rewrite = list

    def __call__(self, texts: Iterable[str], text_rules: int) -> list[list[str]]:
        return list(map(self.rewrite, super().__call__(texts, text_rules)))


@dataclass(kw_only=True)
class _AblatedExperiment(Experiment):
    ablation: Ablation

    def cleaner_for(self, language: Language) -> Cleaner:
        cleaner = super().cleaner_for(language)
        rewrite = _SEGMENTERS[self.ablation.units](cleaner((comment.text for comment in language.labelled), TEXT_RULES))
        return _Rewriting(cleaner.style, cleaner.stop_words, rewrite)

    def vectors_of(self, sentences: list[list[str]]) -> WordVectors:
        if self.ablation.units == "twice":  # only the classifier reads it twice
            sentences = [words[: len(words) // 2] for words in sentences]
        glove = GloVe(dim=DIM, threads=1, seed=self.seed)
        self._vectors = glove.fit(sentences).vectors if self.ablation.is_glove else super().vectors_of(sentences)
        return self._vectors

    def sequences_of(self, embedder: Any, texts: Sequence[str]) -> Any:
        kind = self.ablation.augmentation
        if not kind:
            return embedder.read(texts)
        change = swapping(_AUGMENTED_SHARE, self._vectors) if kind == "swap" else dropping(_AUGMENTED_SHARE)
        return Augmented(embedder, embedder.cleaner(texts, TEXT_RULES), change, self.seed)


def run_once(ablation: Ablation, hindi: Language, *, epochs: int | None, seed: int, device: str) -> dict[str, Any]:
    pipeline = replace(
        ENHANCED,
        gram_sizes=(),  # as in the paper; n-grams would hide what the segmentation and vectors do
        skip_gram=replace(ENHANCED.skip_gram, **ablation.skip_gram),
        encoder=replace(ENHANCED.encoder, **ablation.encoder),
        plan=replace(ENHANCED.plan, epochs=epochs or ENHANCED.plan.epochs),
    )
    experiment = _AblatedExperiment(Variant(pipeline), seed, device, verbose=False, ablation=ablation)
    start = perf_counter()
    with seeded(seed):
        network, outcome = experiment.one_language(hindi)
    return {
        "accuracy": [epoch["accuracy"] for epoch in outcome["epochs"]],
        "answers": as_model(network).predict([comment.text for comment in hindi.held_out])[0].classes.tolist(),
        "seconds": perf_counter() - start,
    }
