"""What 10,000 rules cost the `fast` preset's prediction, on one core."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, compress
from statistics import mode

import numpy as np

import khichdi
from benchmarks.harness.made_up import comments
from benchmarks.harness.measuring import Job, Setup, race, using_threads
from benchmarks.harness.results import Table
from khichdi.text.scans import Kind
from khichdi.text.sounds import sound_keys
from khichdi.text.tokens import tokenize_all

_TASK, _RULES, _ROUNDS = "off", 10_000, 15
_COMMONEST = 2000  # a list of insults and names holds none of a language's everyday words


def rules_table(setup: Setup) -> Iterator[Table]:
    """The rules are drawn from the training rows' words, so that they match new texts as a real list would."""
    data = comments("tamil", setup.data)
    kept = len(data.train.texts) // (4 if setup.quick else 1)
    plain = khichdi.Classifier("fast").fit(data.train.texts[:kept], data.train.labels[_TASK][:kept])
    texts, models = data.unseen_texts(), with_rules(plain, data.train.texts, data.train.labels[_TASK])
    with using_threads(1):
        jobs = {name: _as_if_new(model, data.train.texts, texts) for name, model in models.items()}
        times = race(jobs, rounds=_ROUNDS)
    rows = {
        name: {
            "comments a second": len(texts) / times[name].median,
            "rate lost, %": 100 * (1 - times["no rules"].median / times[name].median),
            "comments that match, %": 100 * _matching(model, texts) / len(texts),
        }
        for name, model in models.items()
    }
    yield Table.of(f"Prediction with {_RULES:,} rules, on {len(texts):,} new texts and one core", rows)


def with_rules(plain: khichdi.Classifier, texts: Sequence[str], labels: Sequence[str]) -> dict[str, khichdi.Classifier]:
    """A block list has the words that the commonest class uses least. Any rare words match several times as often."""
    sentences, usual = list(tokenize_all(texts, [Kind.WORD])), mode(labels)
    harmless = Counter(chain.from_iterable(compress(sentences, (label == usual for label in labels))))
    ranked = [word for word, _ in Counter(chain.from_iterable(sentences)).most_common()]
    rare = np.random.default_rng(0).permutation(ranked[_COMMONEST:]).tolist()
    blocked, label = sorted(rare, key=harmless.__getitem__)[:_RULES], plain.classes_[-1]
    everyday = set(sound_keys(ranked[:_COMMONEST]))  # many rare words are a common one in another script or spelling
    unlike = [word for word, key in zip(rare, sound_keys(rare), strict=True) if key not in everyday]
    heard = sorted(unlike, key=harmless.__getitem__)[:_RULES]
    with warnings.catch_warnings(action="ignore"):
        return {
            "no rules": plain,
            "a block list, flagged": copy(plain).flag(blocked, label),
            "half of it flagged, half ignored": copy(plain).flag(blocked[::2], label).ignore(blocked[1::2]),
            "any rare words, flagged": copy(plain).flag(rare[:_RULES], label),
            "a block list, across scripts": copy(plain).flag(heard, label, across_scripts=True),
            "one that sounds like everyday words": copy(plain).flag(blocked, label, across_scripts=True),
        }


def _as_if_new(model: khichdi.Classifier, earlier: Sequence[str], texts: Sequence[str]) -> Job:
    """Rules across scripts remember words. Each round starts with only those of the earlier texts."""
    model.predict(earlier)
    heard = model.model_.rules.phrases.parts[0][0].heard if model.model_.rules else None
    recent = heard.recent if heard else np.empty(0)
    before = recent.copy()

    def job() -> None:
        np.copyto(recent, before)
        model.predict(texts)

    return job


def _matching(model: khichdi.Classifier, texts: Sequence[str]) -> int:
    if not model.model_.rules:
        return 0
    reading = model.model_.rules.read(texts)
    return len(np.union1d(reading.flagged.rows, reading.ignored.rows))
