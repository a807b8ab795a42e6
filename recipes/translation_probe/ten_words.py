"""The paper's probe. Under frozen Hindi layers, a Bengali word could learn to lie where its Hindi translation does.

If it has, the translation ranks far above chance by cosine.
"""

import json
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from khichdi.errors import InputError
from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.packed import PackedBatch
from khichdi.reports.sections import Page
from khichdi.text.tokens import tokenize_all
from khichdi.vectors.word_vectors import WordVectors
from recipes.common.names import TEXT_RULES
from recipes.hindi_bengali_transfer.experiment import network_in

WORDS = {
    "country": ("देश", "দেশ"),
    "mother": ("माँ", "মা"),
    "water": ("पानी", "পানি"),
    "police": ("पुलिस", "পুলিশ"),
    "dog": ("कुत्ता", "কুকুর"),
    "girl": ("लड़की", "মেয়ে"),
    "money": ("पैसा", "টাকা"),
    "religion": ("धर्म", "ধর্ম"),
    "government": ("सरकार", "সরকার"),
    "game": ("खेल", "খেলা"),
}


def rank(word: str, source: WordVectors, translation: str, target: WordVectors) -> int:
    """The translation's place among the target's words, by cosine with the word. The nearest is 1."""
    cosines = target.cosines(source[word])
    return 1 + int((cosines > cosines[target.words.index(translation)]).sum())


def probe(hindi: WordVectors, bengali: WordVectors) -> dict[str, tuple[int, int]]:
    """By English meaning, the ranks from Hindi to Bengali and back, for the pairs of which both words have a vector."""
    pairs = zip(WORDS, tokenize_all(map(" ".join, WORDS.values()), text_rules=TEXT_RULES), strict=True)
    return {
        meaning: (rank(in_hindi, hindi, in_bengali, bengali), rank(in_bengali, bengali, in_hindi, hindi))
        for meaning, (in_hindi, in_bengali) in pairs
        if in_hindi in hindi and in_bengali in bengali
    }


class PaperRun(NamedTuple):
    hindi: WordVectors
    bengali: WordVectors
    is_real: bool
    warnings: list[str]

    @classmethod
    def read(cls, run_dir: Path) -> "PaperRun":
        """Its first frozen variant, else its first."""
        try:
            results = json.loads((run_dir / "results.json").read_bytes())
            variant = max(results["variants"].values(), key=lambda found: found["settings"]["freeze"])
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            command = f"python -m recipes.hindi_bengali_transfer --freeze --out {run_dir}"
            raise InputError(f"{run_dir} holds no finished run: make one with `{command}`") from None
        if variant["settings"].get("backbone"):
            raise InputError(f"{run_dir} holds a --backbone run, which has no word vectors to probe")
        folder = run_dir / variant["folder"]
        warnings = results["warnings"]
        if not variant["settings"]["freeze"]:
            warnings.append("This run's layers were not frozen. The paper probes a --freeze run.")
        embedders: list[Any] = [network_in(folder / model).embedder for model in ("hindi-hindi", "hindi-bengali")]
        hindi, bengali = map(_vectors_of, embedders)
        return cls(hindi, bengali, results["data"] == "real", warnings)


def show_ten_words(page: Page, run: PaperRun) -> None:
    ranks = probe(run.hindi, run.bengali)
    rows = []
    for meaning, pair in WORDS.items():
        cells = [f"{place:,}" for place in ranks[meaning]] if meaning in ranks else ["no vector", "no vector"]
        rows.append([meaning, *cells, *pair])
    if ranks:
        rows.append(["median", *(f"{median(column):,.0f}" for column in zip(*ranks.values(), strict=True))])
    rows.append(["chance", *(f"{(len(vectors) + 1) / 2:,.0f}" for vectors in (run.bengali, run.hindi))])
    page.heading("The paper's ten words")
    page.paragraph(
        f"The true translation's rank by the frozen embedding, among {len(run.bengali):,} Bengali and "
        f"{len(run.hindi):,} Hindi words; 1 is best."
    )
    # Terminals disagree on the width of Indic text, so it comes last.
    page.table(["word", "Hindi to Bengali", "Bengali to Hindi", "Hindi", "Bengali"], rows)


def _vectors_of(embedder: WordEmbedder) -> WordVectors:
    every_word = PackedBatch.of(embedder.encode([embedder.words]))
    return WordVectors(embedder.words, embedder(every_word).numpy(force=True))
