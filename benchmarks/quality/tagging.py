"""Our tagger beside a linear tagger, for accuracy and speed, and beside BERT-base with random weights, for speed."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.feature_extraction import FeatureHasher
from sklearn.metrics import accuracy_score

import khichdi
from benchmarks.harness.measuring import race, timed, using_threads
from benchmarks.harness.results import Table, publish
from khichdi.data.public.catalogue import public_set, require_data
from khichdi.data.public.splits import undo_cp1252
from khichdi.data.tagged.files import read_tagged
from khichdi.data.tagged.sentences import TaggedText
from khichdi.fit.tagger import hold_out
from khichdi.neural.pretrained.hub import import_transformers
from khichdi.runtime.console import note
from khichdi.tagging.tagger import Sentences
from khichdi.text.subwords import character_grams
from recipes.common.svm import fit_all, fit_svm, score

# For each set, a part of its training file's name and of its test file's. No default was chosen on a test file.
_FILES = {"hinglid": ("validation", "test"), "melid": ("train", "test"), "sentimix2020": ("train", "test_unalbelled")}
_READY = "ready:languages"  # timed only: its scores are on its card
_COSTS = 0.01, 0.03, 0.1, 0.3
_BERT_BATCHES, _BATCH_SIZE = 6, 32
_Predictor = Callable[[Sentences], list]  # the tags of all words, end to end


def benchmark_tagging(data: Path | None, threads: int, out: Path) -> None:
    folder, results = require_data(data, list(_FILES)), {}
    khichdi.Tagger(epochs=1, device="cpu").fit([["a", "b"]], [["x", "y"]])  # compiles
    with using_threads(threads):
        for name in _FILES:
            note(f"Training on {name}")
            train, test = _read(name, folder)
            fitted = {"ours": timed(_train_ours, train), "linear": timed(_train_linear, train, threads)}
            results[name] = {system: _figures(predict, seconds, test) for system, (predict, seconds) in fitted.items()}
            if name == "hinglid":
                taggers = {system: predict for system, (predict, _) in fitted.items()}
                rates = _rates(taggers | {_READY: _predictor(khichdi.Tagger.from_pretrained(_READY))}, test)
    scores = {f"{name}, {system}": results[name][system] for name in results for system in results[name]}
    speeds = {
        name.replace("BERT-base", "BERT-base, random weights"): {"rate": rate, "our speed-up": rates["ours"] / rate}
        for name, rate in rates.items()
    }
    tables = Table.of("Test scores, by word", scores, "{:.4f}"), Table.of("Words a second, on HingLID", speeds)
    publish(out, {"threads": threads, "sets": results, "words_a_second": rates, "bert_weights": "random"}, *tables)


def _read(name: str, folder: Path) -> tuple[TaggedText, TaggedText]:
    paths = public_set(name).paths(folder)
    train_file, test_file = (next(path for path in paths if part in path.name) for part in _FILES[name])
    if name != "sentimix2020":
        return read_tagged(train_file), read_tagged(test_file)
    # Its test file was once read as cp1252.
    damaged = read_tagged(test_file)
    mended = replace(damaged.words, texts=list(map(undo_cp1252, damaged.words.texts)))
    return read_tagged(train_file), replace(damaged, words=mended)


def _figures(predict: _Predictor, seconds: float, text: TaggedText) -> dict[str, float]:
    pair = _flat(text.tags), predict(text.sentences)
    return {"accuracy": accuracy_score(*pair), "macro F1": score(*pair, "macro-f1"), "training seconds": seconds}


def _train_ours(text: TaggedText) -> _Predictor:
    return _predictor(khichdi.Tagger(device="cpu").fit(text.sentences, text.tags))


def _predictor(tagger: khichdi.Tagger) -> _Predictor:
    return lambda sentences: _flat(tagger.predict(sentences))


def _train_linear(text: TaggedText, threads: int) -> _Predictor:
    """An SVM whose cost is chosen on a tenth of the sentences."""
    parts = hold_out(text, seed=0)
    assert parts
    whole, kept, held = ((_features(part.sentences), np.array(_flat(part.tags))) for part in (text, *parts))
    # liblinear's own tolerance; scikit-learn's takes many times as long.
    fits = [partial(fit_svm, C=cost, dual=True, tol=0.1) for cost in _COSTS]
    best = max(fit_all(fits, *kept, threads), key=lambda candidate: candidate.score(*held))
    svm = best.fit(*whole)
    return lambda sentences: svm.predict(_features(sentences)).tolist()


def _features(sentences: Sentences) -> Any:
    """For each word: the two words to each side and, hashed once for each distinct word, its character 1–5-grams."""
    hashed = FeatureHasher(input_type="string", alternate_sign=False).transform
    distinct, places = np.unique(np.array(_flat(sentences), object), return_inverse=True)
    spellings = hashed([*character_grams(word.lower(), range(1, 6)), f"as {word}"] for word in distinct)
    return spellings[places] + hashed(_neighbours(sentences))


def _neighbours(sentences: Sentences) -> Iterable[list[str]]:
    for words in sentences:
        padded = ["", "", *map(str.lower, words), "", ""]
        for at in range(len(words)):
            yield [f"{shift} {padded[at + shift]}" for shift in range(5)]


def _rates(taggers: dict[str, _Predictor], text: TaggedText) -> dict[str, float]:
    """The taggers read the same lists of words. BERT has it easier: one piece a word, no tokeniser and no padding."""
    transformers = import_transformers()
    bert = transformers.BertForTokenClassification(transformers.BertConfig()).eval()
    words = len(text.words.texts)
    batches = torch.randint(1000, 2000, (_BERT_BATCHES, _BATCH_SIZE, words // len(text.sentences)))

    @torch.inference_mode()
    def tag_with_bert() -> list:
        return [bert(batch).logits.argmax(2) for batch in batches]

    tag_with_bert()
    jobs = {name: partial(predict, text.sentences) for name, predict in taggers.items()}
    times = race({**jobs, "BERT-base": tag_with_bert}, rounds=3)
    return {name: (words if name in taggers else batches.numel()) / timing.median for name, timing in times.items()}


def _flat(lists: Iterable[Iterable]) -> list:
    return list(chain.from_iterable(lists))
