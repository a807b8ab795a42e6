"""Transfer and self-training: a linear model that learns from a few labels, raw texts, and perhaps a starting model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.data.tasks import NO_LABEL
from khichdi.errors import InputError
from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.fit.trainers.trainer import Trained, cross_validated
from khichdi.fit.transfer.blending import Blend
from khichdi.fit.transfer.continued_tasks import continued_by, notes_on
from khichdi.linear.matrix import FeatureMatrix
from khichdi.linear.self_training import SelfTrainer, SourceScores
from khichdi.model.bridge import Bridge
from khichdi.model.model import Model
from khichdi.model.scorers.transfer import TransferScorer
from khichdi.settings import Settings
from khichdi.text.scripts import is_outside
from khichdi.text.storable import storable_words
from khichdi.text.tokens import tokenize_all

MOST_RAW_TEXTS, LEAST_RAW_TEXTS = 20_000, 200
_MOST_WORDS = 20_000
_LEAST_TRUST = 0.25


def train_transfer(data: TrainingData, settings: Settings, run: Run) -> Trained:
    """With no starting model, this is self-training alone."""
    examples = data.examples
    if len(data.unlabelled) < LEAST_RAW_TEXTS and not (data.source and examples.texts):
        raise InputError(
            f"self-training needs at least {LEAST_RAW_TEXTS} distinct unlabelled texts, not {len(data.unlabelled)}"
        )
    for warning in _warnings(data):
        run.warn(warning)
    raw_texts = _sample(data, settings)
    run.say(f"Training on {len(examples.texts):,} labelled and {len(raw_texts):,} unlabelled texts")

    texts = examples.texts + raw_texts
    tokens = list(tokenize_all(texts, text_rules=settings.text_rules))
    counts = Counter(chain.from_iterable(tokens))
    commonest = [word for word, _ in counts.most_common(_MOST_WORDS)]
    bridge = Bridge.for_words(data.source, commonest) if data.source else None
    source_logits = bridge.logits(texts) if bridge else np.empty((len(texts), 0), np.float32)
    trust = _trust(data.source, texts, counts) if data.source else 0.0
    matrix = FeatureMatrix(texts, settings, sum(len(head.labels) for head in examples.heads))
    trainer = SelfTrainer(matrix, settings.seed, examples.weights)
    held_out = _without_labels(examples, data.is_seen_by_source)

    weights, biases, heads, logits = [], [], [], []
    for at, head in enumerate(examples.heads):
        labelled_logits, continued = source_logits[: len(examples.texts)], None
        if data.source:
            continued = continued_by(head, examples.targets[:, at], data.source.heads, labelled_logits)
            for message in notes_on(head, continued, data.source.heads):
                run.warn(message)
        source = SourceScores(source_logits, continued.columns if continued else None, trust)
        linear = trainer.fit_with_folds(examples.targets[:, at], len(head.labels), source, data.folds)
        blend = _blend(held_out, at, source, linear.logits, data.seen_share)
        weights.append(blend.ngram_weight * linear.weights)
        biases.append(blend.ngram_weight * linear.bias + blend.bias)
        heads.append(blend.head)
        logits.append(blend.logits(source_logits, linear.logits))

    ngrams = matrix.model(np.hstack(weights, dtype=np.float32), np.hstack(biases, dtype=np.float32))
    scorer = TransferScorer(ngrams, bridge, np.hstack(heads, dtype=np.float32), storable_words(tokens)[:_MOST_WORDS])
    # With no labels, the raw texts' scores are all that the decision rule can be fitted on.
    scores = np.hstack(logits, dtype=np.float32)[: len(examples.texts) or None]
    return Trained(scorer, cross_validated(data)._replace(examples=held_out), scores)


def _sample(data: TrainingData, settings: Settings) -> list[str]:
    if len(data.unlabelled) < LEAST_RAW_TEXTS:
        return []
    rows = np.random.default_rng(settings.seed).permutation(len(data.unlabelled))
    return [data.unlabelled[row] for row in rows[:MOST_RAW_TEXTS]]


def _without_labels(examples: Examples, rows: NDArray[np.bool_]) -> Examples:
    return replace(examples, targets=np.where(rows[:, None], NO_LABEL, examples.targets))


def _blend(held_out: Examples, task: int, source: SourceScores, ngram_logits: NDArray, seen_share: float) -> Blend:
    if not source.logits.size:
        return Blend.of_ngrams_alone(classes=ngram_logits.shape[1])
    rows = np.flatnonzero(held_out.targets[:, task] != NO_LABEL)
    usual_weight = 1 - seen_share / 2  # what both models learned must not count twice
    # Through raw texts, the n-grams take over what a starting model of another language has to give.
    has_raw_texts = len(ngram_logits) > len(held_out.texts)
    trust = max(source.trust, _LEAST_TRUST) if has_raw_texts else 1.0
    return Blend.fit(
        source.logits[rows],
        ngram_logits[rows],
        held_out.targets[rows, task],
        row_weights=None if held_out.weights is None else held_out.weights[rows],
        continued=source.columns,
        usual_source_weight=usual_weight * trust,
        usual_ngram_weight=usual_weight,
    )


def _trust(source: Model, texts: list[str], counts: Counter[str]) -> float:
    """The share of the words that it knows. Hashes tell that only in its own scripts: in others, sounds collide."""
    known: Iterable[str] = source.ensemble.words
    if not known and is_outside(texts, source.origin.scripts).mean() < 0.5:
        known = compress(counts, source.ensemble.quickest.knows(list(counts)))
    return sum(counts[word] for word in known) / max(counts.total(), 1)


def _warnings(data: TrainingData) -> Iterator[str]:
    if not data.examples.texts and not data.dev:
        yield "With no labels there is no score, and the probabilities are not calibrated: check some predictions"
    if len(data.unlabelled) > MOST_RAW_TEXTS:
        yield f"Self-training takes a sample of {MOST_RAW_TEXTS:,} of the {len(data.unlabelled):,} unlabelled texts"
    elif 0 < len(data.unlabelled) < LEAST_RAW_TEXTS:
        yield f"The unlabelled texts are not used, as self-training needs {LEAST_RAW_TEXTS}"
    if not data.source:
        return
    if data.source.rules:
        yield "The starting model's rules do not carry over: `khichdi rules NEW --copy-from OLD` copies them"
    if not data.source.ensemble.words and not data.source.ensemble.quickest.is_linear:
        yield "The starting model keeps no list of words, so it gets every text in the text's own script"
