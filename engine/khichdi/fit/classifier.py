"""The one way to fit a classifier: train its scorers, then calibrate them on rows that they did not train on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from khichdi.console import note
from khichdi.errors import InputError
from khichdi.evaluation.scorecard import Scorecard
from khichdi.fit.anywhere import as_parameter, classes_anywhere
from khichdi.fit.data import TrainingData, folds_of
from khichdi.fit.outputs import HeldOut, fit_output
from khichdi.fit.run import Run
from khichdi.linear.training import train_ngrams
from khichdi.model.ensemble import Ensemble
from khichdi.model.model import Model
from khichdi.settings import Settings


class Fitted(NamedTuple):
    model: Model
    scorecards: list[Scorecard]  # on the dev rows, or else by cross-validation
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

    history: Sequence[dict[str, float]] = ()
    # These are imported here, so that the fast preset does without torch and without the code for transfer.
    if settings.self_train:
        from khichdi.fit.transfer import train_transfer

        data, ensemble, held_out = train_transfer(data, settings, run)
    elif settings.backbone:
        from khichdi.fit.networks import train_backbone

        ensemble, held_out, history = train_backbone(data, settings, run)
    else:
        ensemble, held_out = _train_preset(data, settings, run)

    dev = HeldOut(data.dev, ensemble.scores(data.dev.texts), "dev") if data.dev and not settings.backbone else None
    tasks = range(len(data.examples.tasks))
    outputs, cards = zip(*(fit_output(data.examples, task, held_out, dev, settings) for task in tasks), strict=True)
    windowed = [replace(output, anywhere=classes) for output, classes in zip(outputs, anywhere, strict=True)]
    training = replace(settings, anywhere=as_parameter(data.examples.tasks, anywhere) or None).parameters()
    model = Model(ensemble, windowed, data.examples.text_column, training, is_keyed=len(tasks) > 1)
    return Fitted(model, list(filter(None, cards)), history, data)


def _train_preset(data: TrainingData, settings: Settings, run: Run) -> tuple[Ensemble, HeldOut]:
    folds = folds_of(data.examples, settings)
    if run.verbose:
        note(f"Training the linear model on {len(folds):,} rows")
    trained: dict[str, tuple] = {"ngrams": train_ngrams(data.examples, folds, settings)}
    if settings.preset == "default":
        from khichdi.fit.networks import train_by_folds

        trained["networks"] = train_by_folds(data, folds, settings, run)
    ensemble = Ensemble({kind: scorer for kind, (scorer, _) in trained.items()})
    scores = ensemble.stack({kind: held_out for kind, (_, held_out) in trained.items()})
    return ensemble, HeldOut(data.examples, scores, "cross-validated", folds)


def _unused(data: TrainingData, settings: Settings) -> Iterator[str]:
    for option in {"sharing", "task_weights"} & settings.options().keys() if len(data.examples.tasks) == 1 else ():
        yield f"There is one task, so the setting of {option} does not apply"
    yield from settings.unused()
    has_no_vectors = settings.preset == "fast" or settings.is_pretrained or settings.backbone == "characters"
    if data.unlabelled and has_no_vectors and not settings.self_train:
        yield "This model learns no word vectors, so it has no use for --unlabelled: see --self-train"
