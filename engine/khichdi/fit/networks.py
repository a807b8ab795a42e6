"""Training networks on a classifier's rows: what they read, their loss, and where they save their progress."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from khichdi.compat.text_rules import FIRST_TEXT_RULES
from khichdi.data.examples import Examples
from khichdi.data.tasks import NO_LABEL, YES
from khichdi.evaluation.metrics import METRIC_TITLES, Confusion
from khichdi.fit.backbones import Backbone, open_backbone
from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.neural.network import Network, scores_of
from khichdi.neural.packed import Encoded
from khichdi.neural.training.checkpoints import Checkpoints, latest_options
from khichdi.neural.training.loop import History, Plan, seeded, train
from khichdi.neural.training.sharing import MultiTask
from khichdi.neural.training.user_loss import UserLoss
from khichdi.runtime.devices import choose_device
from khichdi.settings import Settings
from khichdi.tagging.concealing import with_old_tagger_hashed
from khichdi.tagging.embedder import Tagging
from khichdi.text import switches_of
from khichdi.text.storable import storable_words
from khichdi.text.tokens import sentences_of


class Prepared(NamedTuple):
    backbone: Backbone
    sequences: list[Encoded]  # the training texts, as the backbone reads them
    storable: list[str]  # the words that the model may spell out
    checkpoints: Checkpoints | None


def train_networks(
    networks: Sequence[Network],
    examples: Examples,
    sequences: Sequence[Encoded],
    settings: Settings,
    plan: Plan,
    *,
    seed: int | None = None,
    title: str | None = None,
    checkpoints: Checkpoints | None = None,
    watched: Examples | None = None,
) -> History:
    """Train all that is not frozen. Gives each epoch's loss, and its scores on the `watched` rows."""
    objective = MultiTask(networks, examples, settings, plan.rate).to(choose_device(settings.device))
    watched_sequences = networks[0].embedder.read(watched.texts) if watched else []

    def score() -> dict[str, float]:
        if not watched:
            return {}
        results = _watched_scores(scores_of(networks, watched_sequences), watched, examples, settings)
        if settings.task_weights == "uncertainty":
            for head, weight in zip(examples.heads, objective.losses.weights().tolist(), strict=True):
                results[f"{head.name} weight"] = weight
        return results

    def batch_loss(rows: NDArray[np.int64]) -> Tensor:
        weights = None if examples.weights is None else examples.weights[rows]
        return objective.loss([sequences[row] for row in rows], examples.targets[rows], weights)

    return train(
        objective,
        batch_loss,
        rows=len(sequences),
        plan=plan,
        seed=settings.seed if seed is None else seed,
        score=score,
        title=title,
        checkpoints=checkpoints,
    )


def with_saved_text_rules(settings: Settings, run: Run) -> Settings:
    """A run that an earlier version began must end with the text rules that it began with."""
    options = latest_options(run.checkpoints) if run.checkpoints else None
    if options is None:
        return settings
    text_rules = options.get("text rules", FIRST_TEXT_RULES)
    if text_rules >= settings.text_rules:
        return settings
    run.warn(f"The checkpoint in {run.checkpoints} has older text rules, which this run keeps: delete it to start anew")
    return replace(settings, text_rules=text_rules)


def prepare(data: TrainingData, settings: Settings, run: Run) -> Prepared:
    sentences = sentences_of(data.examples.texts, settings.text_rules)
    all_sentences = sentences + sentences_of(data.unlabelled, settings.text_rules)
    storable = storable_words(all_sentences)
    backbone = open_backbone(settings, all_sentences, verbose=run.verbose)
    if data.tagger and settings.tags:
        backbone.add_tags(Tagging(with_old_tagger_hashed(data.tagger), settings.tags), sentences)
    sequences = backbone.embedder.read(data.examples.texts)
    for warning in backbone.warnings(sentences, sequences):
        run.warn(warning)
    checkpoints = None
    if run.checkpoints:
        probes = _probes_of_user_code(backbone, data.examples, settings)
        identity = _identity(data, settings, sequences) + list(probes.values())
        options = settings.summary() | {"text rules": settings.text_rules} | probes
        checkpoints = Checkpoints(run.checkpoints, identity=identity, options=options, warn=run.warn)
    return Prepared(backbone=backbone, sequences=sequences, storable=storable, checkpoints=checkpoints)


def _watched_scores(scores: NDArray, watched: Examples, trained: Examples, settings: Settings) -> dict[str, float]:
    """scores: (watched rows, classes of all heads)"""
    results = {}
    for at, head in enumerate(watched.heads):
        rows = watched.targets[:, at] != NO_LABEL
        likeliest = scores[rows, trained.columns_of(at)].argmax(1)
        confusion = Confusion.of(watched.targets[rows, at], likeliest, len(head.labels))
        if head.is_yes_or_no:
            results[f"{head.name} F1"] = float(confusion.by_class()["f1"][YES])
            continue
        for metric in ("accuracy", settings.metric):
            results[f"{head.name} {METRIC_TITLES[metric]}"] = confusion.score(metric)
    return results


def _probes_of_user_code(backbone: Backbone, examples: Examples, settings: Settings) -> dict[str, str]:
    """A user's code may change while its name stays, and then the old checkpoint must not be taken for its own."""
    probes = {}
    if backbone.probe is not None:
        probes["encoder's code"] = f"{backbone.probe:.5g}"
    if callable(settings.loss):
        loss = UserLoss(settings.loss)
        device = choose_device(settings.device)
        with seeded(0):
            total = sum(loss.probe(len(head.labels), device) for head in examples.heads)
        probes["loss's code"] = f"{total:.5g}"
    return probes


def _identity(data: TrainingData, settings: Settings, sequences: Sequence[Encoded]) -> list[Any]:
    """Saved checkpoints are found by this, so its form must stay as it is."""
    rows = [[examples.texts, examples.targets.tolist()] for examples in (data.examples, data.dev) if examples]
    identity: list[Any] = [rows, settings.options(), settings.metric, settings.dropout]
    if data.tagger:  # another tagger gives the same rows other tags
        identity.append([zlib.crc32(sequence.pieces.tobytes()) for sequence in sequences])
    if data.examples.weights is not None:
        identity.append(data.examples.weights.tolist())
    if data.examples.groups:  # they decide the folds
        identity.append(data.examples.groups)
    if switches_of(settings.text_rules).is_named_in_checkpoints:
        identity.append(settings.text_rules)
    return identity
