"""The one way to fit a classifier: train its scorers, then calibrate them on rows that they did not train on."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.console import note
from khichdi.cores import most_threads
from khichdi.data.examples import Examples
from khichdi.data.tasks import groups_of
from khichdi.data.trained_rows import TrainedRows
from khichdi.devices import share_cores
from khichdi.errors import InputError
from khichdi.evaluation.set_scorecard import Card, grouped
from khichdi.fit.anywhere import as_parameter, classes_anywhere
from khichdi.fit.data import TrainingData, folds_of
from khichdi.fit.outputs import HeldOut, OutputFit
from khichdi.fit.run import Run
from khichdi.linear.training import train_ngrams
from khichdi.model.cascade import Cascade
from khichdi.model.ensemble import Ensemble
from khichdi.model.model import Model
from khichdi.model.scorers import Scorer
from khichdi.settings import Settings
from khichdi.text import rules_of
from khichdi.text.scripts import NO_SCRIPT, SCRIPTS, main_scripts

_Trained = tuple[Ensemble, HeldOut]
_USUAL_SHARE = 1 / 8
_CLEAR_GAIN, _CLEAR_GAIN_A_ROW = 1.0, 0.1  # in log-likelihood


class Fitted(NamedTuple):
    model: Model
    scorecards: list[Card]  # on the dev rows, or else by cross-validation
    history: Sequence[dict[str, float]]  # with a backbone: each epoch's loss and dev scores
    data: TrainingData  # as it was used


def fit_classifier(data: TrainingData, settings: Settings, run: Run | None = None) -> Fitted:
    run = run or Run()
    if settings.tags and not data.tagger:
        raise InputError(f"{settings.tags} tags need a tagger: give one that `khichdi lid train` or `Tagger` made")
    tags = (settings.tags or "embedding") if data.tagger else None
    settings = replace(settings, tags=tags, self_train=bool(settings.self_train or data.source))
    if not settings.has_networks and (options := " or ".join(settings.options())):
        cause = "self-training and --from train" if settings.self_train else "the fast preset has"
        raise InputError(f"{cause} no network, and so no use for {options}: leave out {options}")
    warnings = list(_unused(data, settings))
    data = data.checked(settings)
    anywhere = classes_anywhere(data.examples.tasks, settings.anywhere)
    for warning in [*warnings, *data.warnings()]:
        run.warn(warning)
    trained_rows = TrainedRows.of(data.examples.texts)
    if settings.shuffle_identities:
        data = data.with_identities_shuffled(settings.seed)

    if settings.has_networks:
        share_cores()
        from khichdi.fit.networks import with_saved_rules

        settings = with_saved_rules(settings, run)
    history: Sequence[dict[str, float]] = ()
    by_sound = None
    # These are imported here, so that the fast preset does without torch and without the code for transfer.
    if settings.self_train:
        from khichdi.fit.transfer import train_transfer

        data, ensemble, held_out = train_transfer(data, settings, run)
    elif settings.backbone:
        from khichdi.fit.networks import train_backbone

        ensemble, held_out, history = train_backbone(data, settings, run)
    else:
        (ensemble, held_out), by_sound = _train_preset(data, settings, run)

    model, fits = _calibrated(ensemble, held_out, data.examples, settings)
    model.training = replace(settings, anywhere=as_parameter(model.tasks, anywhere) or None).parameters()
    model.trained_rows, model.shares = trained_rows, _shares(data.examples)
    if by_sound:
        sound_model, sound_fits = _calibrated(*by_sound, data.examples, settings)
        model.by_sound, model.scripts = sound_model, _learned_scripts(data.examples.texts, fits, sound_fits)

    dev = None if settings.backbone else data.dev  # a backbone's are its held-out rows
    on_dev = model.predict(dev.texts) if dev else [None] * len(fits)
    trained_share = model.trained_share(dev.texts) if dev else 0.0
    cards = [fit.scorecard(dev, own, trained_share) for fit, own in zip(fits, on_dev, strict=True)]
    if dev:
        heard = model.rows_by_sound(dev.texts)
        _adjust(model, fits, dev.subset(np.setdiff1d(np.arange(len(dev.texts)), heard)))
        if by_sound:
            _adjust(sound_model, sound_fits, dev.subset(heard))
    model.outputs = [replace(output, anywhere=own) for output, own in zip(model.outputs, anywhere, strict=True)]
    return Fitted(model, grouped(model.tasks, cards), history, data)


def _train_preset(data: TrainingData, settings: Settings, run: Run) -> tuple[_Trained, _Trained | None]:
    """The preset's own scorers, and a linear model of sound keys alone, for the scripts that training lacks."""
    examples, folds = data.examples, folds_of(data.examples, settings)

    def held_out(*scores: NDArray) -> HeldOut:
        return HeldOut(examples, np.stack(scores, axis=1), "cross-validated", folds)

    def alone(scorer: Scorer, scores: NDArray) -> _Trained:
        return Ensemble({"ngrams": scorer}), held_out(scores)

    if run.verbose:
        note(f"Training the linear model on {len(folds):,} rows")
    side_by_side = min(2, most_threads())
    train = partial(train_ngrams, examples, folds, settings, threads=most_threads() // side_by_side)
    with ThreadPoolExecutor(side_by_side) as pool:  # word vectors train on one thread, and leave the rest to these
        written = pool.submit(train)
        sounds = pool.submit(train, by_sound=True) if rules_of(settings.text_rules).has_sound_keys else None
        if settings.preset == "fast":
            return alone(*written.result()), alone(*sounds.result()) if sounds else None
        from khichdi.fit.networks import train_by_folds

        networks, answers = train_by_folds(data, folds, settings, run)
    ngrams, linear = written.result()
    outputs = _calibrated(*alone(ngrams, linear), examples, settings)[0].outputs
    cascade = Cascade.fit([(each.calibration, each.decision) for each in outputs], linear, answers)
    # With several labels a row the networks gain the most, and a cascade would give up much of that.
    asks_all = any(group.is_multi for group in groups_of(examples.tasks))
    cascade = replace(cascade, limit=np.inf) if asks_all else cascade
    scores = held_out(linear, cascade.for_calibration(linear, answers))
    ensemble = Ensemble({"ngrams": ngrams, "networks": networks}, None if asks_all else cascade)
    return (ensemble, scores), alone(*sounds.result()) if sounds else None


def _calibrated(
    ensemble: Ensemble, held_out: HeldOut, training: Examples, settings: Settings
) -> tuple[Model, list[OutputFit]]:
    fits = [OutputFit(training, at, held_out, settings) for at in range(len(training.tasks))]
    is_keyed = len(groups_of(training.tasks)) > 1
    return Model(ensemble, [fit.output for fit in fits], training.text_column, is_keyed=is_keyed), fits


def _shares(examples: Examples) -> dict[str, list[float]]:
    """By task, of its classes by weight. Half a row is added to each, as in the calibration."""
    shares = {}
    for task, targets in zip(examples.tasks if examples.texts else [], examples.targets.T, strict=False):
        weights = np.ones(len(targets)) if examples.weights is None else examples.weights
        totals = np.array([weights[targets == at].sum(dtype=float) for at in range(len(task.labels))]) + 0.5
        shares[task.name] = (totals / totals.sum()).tolist()
    return shares


def _learned_scripts(texts: Sequence[str], as_written: Sequence[OutputFit], by_sound: Sequence[OutputFit]) -> list[str]:
    """The usual ones, and the rare ones whose held-out rows are clearly scored better as written.

    That happens where a script is itself the cue, as for the class "not Tamil".
    """
    scripts = main_scripts(texts)
    gains = sum(
        one.log_likelihoods() - other.log_likelihoods() for one, other in zip(as_written, by_sound, strict=True)
    )
    rows, gain = (np.bincount(scripts, each, NO_SCRIPT + 1)[:NO_SCRIPT] for each in (None, gains))
    return list(compress(SCRIPTS, (rows > _USUAL_SHARE * rows.sum()) | (gain > _CLEAR_GAIN + _CLEAR_GAIN_A_ROW * rows)))


def _adjust(model: Model, fits: Sequence[OutputFit], dev: Examples) -> None:
    held_out = HeldOut(dev, model.ensemble.scores(dev.texts), "dev")
    model.outputs = [fit.adjusted(held_out) for fit in fits]


def _unused(data: TrainingData, settings: Settings) -> Iterator[str]:
    is_alone = len(groups_of(data.examples.tasks)) == 1
    for option in {"sharing", "task_weights"} & settings.options().keys() if is_alone else ():
        yield f"There is one task, so the setting of {option} does not apply"
    yield from settings.unused()
    has_no_vectors = settings.preset == "fast" or settings.is_pretrained or settings.backbone == "characters"
    if data.unlabelled and has_no_vectors and not settings.self_train:
        yield "This model learns no word vectors, so it has no use for --unlabelled: see --self-train"
