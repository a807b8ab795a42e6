"""Our tagger beside a linear tagger for accuracy, and beside a BERT-base token classifier for speed."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from time import perf_counter

import torch
from sklearn.feature_extraction import FeatureHasher
from sklearn.metrics import accuracy_score, f1_score
from sklearn.svm import LinearSVC

import khichdi
from benchmarks.harness.measuring import race
from benchmarks.harness.results import write_json
from khichdi.console import note, print_table
from khichdi.data.public.catalogue import public_set, require_data
from khichdi.data.tagged import TaggedText
from khichdi.data.tagged_files import read_tagged
from khichdi.fit.tagger import hold_out
from khichdi.neural.pretrained.hub import import_transformers
from khichdi.tagging.tagger import Sentences
from khichdi.text.subwords import character_grams

# For each set, a part of its training file's name and of its test file's.
_FILES = {"hinglid": ("validation", "test"), "melid": ("train", "test"), "sentimix2020": ("train", "dev")}
_COSTS = 0.01, 0.03, 0.1, 0.3
_BERT_BATCHES, _BATCH_SIZE = 6, 32
_Predictor = Callable[[Sentences], list]  # the tags of all words, end to end


def benchmark_tagging(data: Path | None, threads: int, out: Path) -> None:
    torch.set_num_threads(threads)
    folder = require_data(data, list(_FILES))
    khichdi.Tagger(epochs=1, device="cpu").fit([["a", "b"]], [["x", "y"]])  # compiles
    results: dict[str, dict[str, dict[str, float]]] = {name: {} for name in _FILES}
    for name, parts in _FILES.items():
        paths = public_set(name).paths(folder)
        train, test = (read_tagged(next(path for path in paths if part in path.name)) for part in parts)
        for system, fit in {"ours": _train_ours, "linear": _train_linear}.items():
            note(f"{name}: {system}")
            start = perf_counter()
            predict = fit(train)
            seconds = perf_counter() - start
            results[name][system] = _scores(predict, test) | {"training seconds": seconds}
            if (name, system) == ("hinglid", "ours"):
                rates = _rates(predict, test)
    rows = (
        [name, system, *(f"{own[score]:.4f}" for score in ("accuracy", "macro F1")), f"{own['training seconds']:.1f}"]
        for name, by_system in results.items()
        for system, own in by_system.items()
    )
    print_table(["set", "tagger", "accuracy", "macro F1", "training, seconds"], rows)
    print()
    speeds = ([name, f"{rate:,.0f}", f"{rates['ours'] / rate:.0f}×"] for name, rate in rates.items())
    print_table(["HingLID", "words a second", "our speed-up"], speeds)
    write_json(out, {"threads": threads, "sets": results, "words_a_second": rates})


def _scores(predict: _Predictor, text: TaggedText) -> dict[str, float]:
    truth, answers = _flat(text.tags), predict(text.sentences)
    return {"accuracy": accuracy_score(truth, answers), "macro F1": f1_score(truth, answers, average="macro")}


def _train_ours(text: TaggedText) -> _Predictor:
    tagger = khichdi.Tagger(device="cpu").fit(text.sentences, text.tags)
    return lambda sentences: _flat(tagger.predict(sentences))


def _train_linear(text: TaggedText) -> _Predictor:
    """An SVM whose cost is chosen on a tenth of the sentences."""
    hasher, parts = FeatureHasher(input_type="string", alternate_sign=False), hold_out(text, seed=0)
    assert parts
    whole, kept, held = ((hasher.transform(_features(each.sentences)), _flat(each.tags)) for each in (text, *parts))
    # liblinear's own tolerance; scikit-learn's takes many times as long.
    candidates = (LinearSVC(C=cost, dual=True, tol=0.1, random_state=0).fit(*kept) for cost in _COSTS)
    svm = max(candidates, key=lambda each: each.score(*held)).fit(*whole)
    return lambda sentences: svm.predict(hasher.transform(_features(sentences))).tolist()


def _features(sentences: Sentences) -> Iterator[list[str]]:
    """For each word: its character 1–5-grams, its spelling, and the two words to each side."""
    for words in sentences:
        padded = ["", "", *map(str.lower, words), "", ""]
        for at, word in enumerate(words):
            around = (f"{shift} {padded[at + shift]}" for shift in range(5))
            yield [*character_grams(word.lower(), range(1, 6)), f"as {word}", *around]


def _rates(ours: _Predictor, text: TaggedText) -> dict[str, float]:
    """BERT is flattered: one piece a word, no tokeniser to run, and batches with no padding."""
    transformers = import_transformers()
    bert = transformers.BertForTokenClassification(transformers.BertConfig()).eval()
    words = len(text.words.texts)
    batches = torch.randint(1000, 2000, (_BERT_BATCHES, _BATCH_SIZE, words // len(text.sentences)))

    @torch.inference_mode()
    def theirs() -> list:
        return [bert(batch).logits.argmax(2) for batch in batches]

    theirs()
    times = race({"ours": lambda: ours(text.sentences), "BERT-base": theirs}, rounds=3)
    return {"ours": words / times["ours"].median, "BERT-base": batches.numel() / times["BERT-base"].median}


def _flat(lists: list[list]) -> list:
    return list(chain.from_iterable(lists))
