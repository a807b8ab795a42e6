"""Training from few labels or none: raw text, and a model of a related language, stand in for the rest."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.console import note
from khichdi.data.examples import NO_LABEL, Examples, Task, key_of, list_some
from khichdi.errors import InputError
from khichdi.fit.data import TrainingData, folds_of
from khichdi.fit.outputs import HeldOut
from khichdi.fit.run import Run
from khichdi.linear.matrix import FeatureMatrix
from khichdi.linear.self_training import SelfTrainer, SourceScores
from khichdi.model.ensemble import Ensemble
from khichdi.model.model import Model
from khichdi.model.transfer_scorer import Bridge, TransferScorer
from khichdi.settings import Settings
from khichdi.text.scripts import is_outside
from khichdi.text.tokens import tokenize_all

MOST_RAW_TEXTS, LEAST_RAW_TEXTS = 20_000, 200
_MOST_WORDS = 20_000


def train_transfer(data: TrainingData, settings: Settings, run: Run) -> tuple[TrainingData, Ensemble, HeldOut]:
    """With no source model, this is self-training alone. Also gives the data back, with the raw texts that count."""
    examples, labelled, folds = data.examples, len(data.examples.texts), folds_of(data.examples, settings)
    # A raw copy of a held-out row would inflate its score.
    held = set(chain(examples.texts, data.dev.texts if data.dev else []))
    data = replace(
        data, unlabelled=[text for text in dict.fromkeys(data.unlabelled) if text.strip() and text not in held]
    )
    if len(data.unlabelled) < LEAST_RAW_TEXTS and not (data.source and labelled):
        raise InputError(
            f"self-training needs at least {LEAST_RAW_TEXTS} distinct unlabelled texts, not {len(data.unlabelled)}"
        )
    for warning in _warnings(data):
        run.warn(warning)
    raw = np.random.default_rng(settings.seed).permutation(len(data.unlabelled))[:MOST_RAW_TEXTS]
    texts = examples.texts + [data.unlabelled[row] for row in raw if len(raw) >= LEAST_RAW_TEXTS]
    if run.verbose:
        note(f"Training on {labelled:,} labelled and {len(texts) - labelled:,} unlabelled texts")

    fit = _self_training(texts, examples, data.source, settings)
    scorer, logits = fit(np.ones(labelled, bool))
    for fold in np.unique(folds):
        logits[:labelled][folds == fold] = fit(folds != fold)[1][:labelled][folds == fold]
    # With no labels, the raw texts' scores are all that the decision rule can be fitted on.
    return (
        data,
        Ensemble({"transfer": scorer}),
        HeldOut(examples, logits[: labelled or None, None], "cross-validated", folds),
    )


def _self_training(
    texts: list[str], examples: Examples, model: Model | None, settings: Settings
) -> Callable[[NDArray[np.bool_]], tuple[TransferScorer, NDArray]]:
    """A function from a choice of the labelled rows, which are the first texts, to a scorer and every text's logits."""
    counts = Counter(chain.from_iterable(tokenize_all(texts, rules=settings.text_rules)))
    words = [word for word, _ in counts.most_common(_MOST_WORDS)]
    source = Bridge.for_words(model, words) if model else None
    logits = source.logits(texts) if source else np.empty((len(texts), 0), np.float32)
    trust = _trust(model, texts, counts) if model else 0
    matches = (_match(task, model) for task in examples.tasks)
    by_task = [SourceScores(logits, match.columns if match else None, trust) for match in matches]
    matrix = FeatureMatrix(texts, settings, sum(len(task.labels) for task in examples.tasks))
    trainer, features = SelfTrainer(matrix, settings.seed, examples.weights), matrix.values.shape[1]
    is_raw = np.arange(len(texts)) >= len(examples.texts)

    def fit(rows: NDArray[np.bool_]) -> tuple[TransferScorer, NDArray]:
        targets = np.full((len(texts), len(examples.tasks)), NO_LABEL)
        targets[: len(rows)][rows] = examples.targets[rows]
        tasks = zip(targets.T, examples.tasks, by_task, strict=True)
        fitted = (trainer.fit(own, is_raw, len(task.labels), scores) for own, task, scores in tasks)
        weights, bias = (np.hstack(part, dtype=np.float32) for part in zip(*fitted, strict=True))
        scorer = TransferScorer(matrix.scorer(weights[:features], bias), source, weights[features:], words)
        return scorer, matrix.values @ weights[:features] + logits @ scorer.head + bias

    return fit


def _trust(source: Model, texts: list[str], counts: Counter[str]) -> float:
    """The share of the words that it knows. Hashes tell that only in its own scripts: in others, sounds collide."""
    known: Iterable[str] = source.words
    if not known and is_outside(texts, source.scripts).mean() < 0.5:
        known = compress(counts, source.ensemble.quickest.knows(list(counts)))
    return sum(counts[word] for word in known) / max(counts.total(), 1)


def _warnings(data: TrainingData) -> Iterator[str]:
    if not data.examples.texts and not data.dev:
        yield "With no labels there is no score, and the probabilities are not calibrated: check some predictions"
    if len(data.unlabelled) > MOST_RAW_TEXTS:
        yield f"Self-training takes a sample of {MOST_RAW_TEXTS:,} of the {len(data.unlabelled):,} unlabelled texts"
    elif 0 < len(data.unlabelled) < LEAST_RAW_TEXTS:
        yield f"The unlabelled texts are not used, as self-training needs {LEAST_RAW_TEXTS}"
    if not (source := data.source):
        return
    if source.rules:
        yield "The starting model's rules do not carry over: `khichdi rules NEW --copy-from OLD` copies them"
    if not source.words and "ngrams" not in source.ensemble:
        yield "The starting model keeps no list of words, so it gets every text in the text's own script"
    for task in data.examples.tasks:
        if not (match := _match(task, source)):
            theirs = "; ".join(f"{each.name}: {list_some(list(map(repr, each.labels)))}" for each in source.tasks)
            yield f"{task.name} is learned anew: no one task of the starting model has its labels ({theirs})"
            continue
        if match.task.name != task.name:
            yield f"{task.name} starts from the starting model's {match.task.name}, which has the same labels"
        if lost := [repr(label) for label in match.task.labels if key_of(label) not in map(key_of, task.labels)]:
            yield f"{task.name} has no row of {list_some(lost)}, so the new model never predicts that"


class _Match(NamedTuple):
    task: Task
    columns: list[int]  # where the source scores our classes


def _match(task: Task, source: Model | None) -> _Match | None:
    """The source's task that has all these labels. Of several, only one of the same name counts."""
    wanted, start, found = list(map(key_of, task.labels)), 0, {}
    for other in source.tasks if source else []:
        keys = list(map(key_of, other.labels))
        if set(wanted) <= set(keys):
            found[other.name] = _Match(other, [start + keys.index(key) for key in wanted])
        start += len(keys)
    return found.popitem()[1] if len(found) == 1 else found.get(task.name)
