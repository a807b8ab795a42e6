"""The one way to fit a classifier: train its scorers, then calibrate them on rows that they did not train on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from khichdi.data.examples import Examples
from khichdi.data.tasks import with_spans
from khichdi.data.trained_rows import TrainedRows
from khichdi.errors import InputError
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.systems import scorecards
from khichdi.fit.anywhere import as_parameter, classes_anywhere
from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.fit.stages import CalibratedFit, ChainFit
from khichdi.fit.trainers import train_scorers
from khichdi.model.model import Model
from khichdi.model.origin import Origin
from khichdi.model.stages.windowed import Windowed
from khichdi.runtime.devices import share_cores
from khichdi.settings import Settings


class Fitted(NamedTuple):
    model: Model
    scorecards: list[Scorecard]  # on the dev rows, or else by cross-validation
    history: Sequence[dict[str, float]]  # with a backbone: each epoch's loss and dev scores
    data: TrainingData  # as it was used


def fit_classifier(data: TrainingData, settings: Settings, run: Run | None = None) -> Fitted:
    run = run or Run()
    settings = _completed(settings, data)
    unused = list(_unused(data, settings))
    data = data.checked(settings)
    tasks = data.examples.tasks
    anywhere = classes_anywhere(tasks, settings.anywhere, data.new_task_names)
    for warning in [*unused, *data.warnings()]:
        run.warn(warning)
    origin = _origin(data.examples, replace(settings, anywhere=as_parameter(tasks, anywhere) or None))
    if settings.shuffle_identities:
        data = data.with_identities_shuffled(settings.seed)
    if settings.has_networks:
        settings = _for_networks(settings, run)

    lineup = train_scorers(data, settings, run)
    fit = ChainFit.of(lineup, data.examples, settings)
    model = Model(tasks, fit.stage(), replace(origin, scripts=fit.scripts))

    dev = None if settings.backbone else data.dev  # a backbone's have calibrated it already
    cards = _scorecards(model, fit.written, data.examples, dev)  # before the dev rows move the calibration
    chain = fit.stage(dev)
    if any(anywhere):
        chain = Windowed(chain, anywhere, model.ensemble.text_rules)
    return Fitted(replace(model, chain=chain), cards, lineup.written[-1].history, data)


def _completed(settings: Settings, data: TrainingData) -> Settings:
    """With what a tagger or a starting model implies."""
    if settings.tags and not data.tagger:
        raise InputError(f"{settings.tags} tags need a tagger: give one that `khichdi lid train` or `Tagger` made")
    tags = (settings.tags or "embedding") if data.tagger else None
    settings = replace(settings, tags=tags, self_train=bool(settings.self_train or data.source))
    options = " or ".join(settings.options())
    if options and not settings.has_networks:
        cause = "self-training and --from train" if settings.self_train else "the fast preset has"
        raise InputError(f"{cause} no network, and so no use for {options}: leave out {options}")
    return settings


def _for_networks(settings: Settings, run: Run) -> Settings:
    share_cores()  # before torch is imported
    from khichdi.fit.networks import with_saved_text_rules

    return with_saved_text_rules(settings, run)


def _origin(examples: Examples, settings: Settings) -> Origin:
    return Origin(
        parameters=settings.parameters(),
        text_column=examples.text_column,
        is_keyed=len(examples.tasks) > 1,
        shares=_shares(examples) if examples.texts else {},
        rows=TrainedRows.of(examples.texts),
    )


def _shares(examples: Examples) -> dict[str, list[float]]:
    """By head, of its classes by weight. Half a row is added to each, as in the calibration."""
    weights = np.ones(len(examples.texts)) if examples.weights_in_stream is None else examples.weights_in_stream
    shares = {}
    for head, targets in zip(examples.heads, examples.targets.T, strict=True):
        totals = np.array([weights[targets == label].sum(dtype=float) for label in range(len(head.labels))]) + 0.5
        shares[head.name] = (totals / totals.sum()).tolist()
    return shares


def _scorecards(model: Model, fit: CalibratedFit, training: Examples, dev: Examples | None) -> list[Scorecard]:
    """On the dev rows, or on the held-out ones for a task that the dev rows have no label for."""
    on_dev = {card.task: card for card in scorecards(model, dev, "dev")} if dev else {}
    held_out, source, _ = fit.held_out
    cards = []
    for task, span in with_spans(held_out.tasks):
        heads = fit.heads[span]
        if task.name in on_dev:
            card = on_dev[task.name]
        elif heads[0].has_labels:
            card = Scorecard.of(held_out, task, [head.held_out_predictions() for head in heads], source=source)
        else:
            continue
        cards.append(card.with_majority_of(training) if training.texts else card)
    return cards


def _unused(data: TrainingData, settings: Settings) -> Iterator[str]:
    if len(data.examples.tasks) == 1:
        for option in {"sharing", "task_weights"} & settings.options().keys():
            yield f"There is one task, so the setting of {option} does not apply"
    yield from settings.unused()
    has_no_vectors = settings.preset == "fast" or settings.is_pretrained or settings.backbone == "characters"
    if data.unlabelled and has_no_vectors and not settings.self_train:
        yield "This model learns no word vectors, so it has no use for --unlabelled: see --self-train"
