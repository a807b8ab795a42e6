"""The scikit-learn estimator."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from khichdi.api.rule_methods import RulesMixin
from khichdi.api.tagger import Tagger, seed_of
from khichdi.data.arrays import check_labels_are_known, examples_of, is_keyed, texts_of
from khichdi.data.batches import read_once
from khichdi.data.classes import find_class
from khichdi.data.tasks import NO_LABEL, Task, with_spans
from khichdi.errors import InputError
from khichdi.model.base_rates import with_base_rate
from khichdi.model.folders import open_classifier, open_tagger
from khichdi.model.harm import require_harm
from khichdi.model.masks.masking import mask
from khichdi.model.model import Model
from khichdi.model.predictions import first_marks, labels_as_given, reasons_by_label, side_by_side
from khichdi.model.reasons import MOST_REASONS, explain
from khichdi.model.reviews import reviews
from khichdi.runtime.packages import naming_missing_packages
from khichdi.settings import (
    FLAGS,
    REGISTERED_ENCODERS,
    REVIEW_SHARE,
    DeviceName,
    Loss,
    LossFunction,
    Metric,
    Precision,
    Preset,
    Settings,
    Sharing,
    TagMode,
    TaskWeights,
)
from khichdi.storage.folder import check_can_write

if TYPE_CHECKING:
    from khichdi.fit.data import TrainingData
    from khichdi.fit.thresholds import ThresholdResult


class Classifier(RulesMixin, ClassifierMixin, BaseEstimator):
    """Classifies raw texts.

    preset: "fast" is a linear model on n-grams. "default" ensembles that with compact transformers.
    metric: what `predict` aims for. For an F1 it may predict a rare class that is not the likeliest.
    settings: values by name in place of the defaults, as `khichdi tune` finds them. One that does not apply
        gets a warning.
    anywhere: a class that holds if any part of a text holds it, as abuse does; or a list of them. Windows of a few
        words are then scored too. Where several tasks have the class, write "TASK=CLASS" or a dict by task.
    shuffle_identities: before training, move each name of a religion, caste or gender to a random text.
    backbone: one network in place of the preset. A hub name or a folder, or from scratch "compact",
        "attention", "lstm", "bilstm" or "characters", or a name that `register_encoder` was given.
    sharing: "hard" is one encoder for all tasks, and "single" one for each. "soft" and "soft-trace"
        tie those by `penalty` times their squared distance or trace norm.
    loss: "ce", "weighted-ce", "hinge", "focal" with `focal_gamma`, or "kl" with `label_smoothing`.
        Or a function of one task's logits, (rows, classes), and targets, (rows,), which gives a loss for each row
        or their mean. It gets only rows that have a label. A saved model holds its name, and predicts without it.
    task_weights: numbers in the tasks' order or by name, or "uncertainty" to learn them.
    epochs, batch_size, rate: of the networks; by default, what suits the backbone.
    precision: "auto" fine-tunes a checkpoint with bfloat16 products where the hardware has them.
    tagger: a fitted `Tagger`, its folder, or a Hugging Face token classifier. The networks read its
        `tags` as "embedding" (by default), "interleaved" or "adjacent". It is saved with the model.
    self_train: for few labels. A linear model learns from them and from pseudo-labels for `unlabelled`.
    start_from: a fitted `Classifier` or its folder, of this language or a related one. It guides
        self-training and is saved with the model. With it, `fit` needs no labels.

    Labels are one column, or a dict or DataFrame of columns for several tasks. With the latter,
    `classes_` and every result are dicts by task. None or NaN is a missing label.
    For several labels a row, give a list for each row, or an indicator matrix; `predict` answers in kind.
    scikit-learn's metrics and stratified splits take only the matrix, which its `MultiLabelBinarizer` makes.
    """

    def __init__(
        self,
        preset: Preset = Settings.preset,
        random_state: int | np.random.RandomState | None = Settings.seed,
        *,
        metric: Metric = Settings.metric,
        settings: Mapping[str, float] | None = None,
        anywhere: Any = None,
        shuffle_identities: bool = False,
        backbone: str | PathLike[str] | None = None,
        sharing: Sharing = Settings.sharing,
        loss: Loss | LossFunction = Settings.loss,
        task_weights: TaskWeights = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        rate: float | None = None,
        penalty: float = Settings.penalty,
        focal_gamma: float = Settings.focal_gamma,
        label_smoothing: float = Settings.label_smoothing,
        precision: Precision = Settings.precision,
        tagger: Tagger | str | PathLike[str] | None = None,
        tags: TagMode | None = None,
        self_train: bool = False,
        start_from: "Classifier | str | PathLike[str] | None" = None,
        device: DeviceName = Settings.device,
        verbose: bool = False,
    ) -> None:
        self.preset = preset
        self.random_state = random_state
        self.metric = metric
        self.settings = settings
        self.anywhere = anywhere
        self.shuffle_identities = shuffle_identities
        self.backbone = backbone
        self.sharing = sharing
        self.loss = loss
        self.task_weights = task_weights
        self.epochs = epochs
        self.batch_size = batch_size
        self.rate = rate
        self.penalty = penalty
        self.focal_gamma = focal_gamma
        self.label_smoothing = label_smoothing
        self.precision = precision
        self.tagger = tagger
        self.tags = tags
        self.self_train = self_train
        self.start_from = start_from
        self.device = device
        self.verbose = verbose

    @classmethod
    def of(cls, model: Model) -> Self:
        classifier = cls(**model.origin.parameters)
        classifier.model_ = model
        source = model.ensemble.source
        tagger = model.ensemble.tagger
        classifier.start_from = cls.of(source) if source else None
        classifier.tagger = Tagger.of(tagger) if tagger else None
        return classifier

    @naming_missing_packages()
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        dev: tuple[Any, Any] | None = None,
        unlabelled: Any = (),
        checkpoints: str | PathLike[str] | None = None,
    ) -> Self:
        """`X` is the texts, and `y` their labels.

        `dev` is (texts, labels), which calibrate and are never trained on.
        `sample_weight` says how much each row counts beside the others. A row of weight 0 is left out.
        `groups` has each row's thread or author. A group stays on one side of every split that `fit` makes.
        `unlabelled` texts feed skip-gram or self-training, as do `texts` that have no label.
        Networks save their progress in the folder `checkpoints`, and the same call goes on from there.
        """
        from khichdi.evaluation.verdict import grave_warnings
        from khichdi.fit.classifier import fit_classifier
        from khichdi.fit.run import Run

        data = self._training_data(X, y, sample_weight=sample_weight, groups=groups, dev=dev, unlabelled=unlabelled)
        run = Run(
            verbose=self.verbose, checkpoints=None if checkpoints is None else Path(checkpoints), warn=warnings.warn
        )
        model, scorecards, *_ = fit_classifier(data, self._settings(), run)
        keyed = data.source.origin.is_keyed if data.source and not data.examples.has_labels else is_keyed(y)
        self.model_ = replace(model, origin=replace(model.origin, is_keyed=keyed))
        scores = {card.task: card.confusion.score(self.metric) for card in scorecards}
        self.held_out_score_ = self._by_task([scores.get(task.name, np.nan) for task in self.model_.tasks])
        for card in scorecards:
            for message in grave_warnings(card):
                warnings.warn(message, stacklevel=3)
        return self

    @property
    def classes_(self) -> Any:
        """The labels, in the order of `predict_proba`'s columns."""
        check_is_fitted(self)
        return self._by_task([np.array(task.labels) for task in self.model_.tasks])

    def predict(self, texts: Any) -> Any:
        return self._by_task([labels_as_given(task, classes) for task, classes, _ in self._predictions(texts)])

    def predict_proba(self, texts: Any) -> Any:
        """(texts, classes), calibrated. With several labels a row, each has its own, and they need not sum to 1."""
        results = []
        for task, _, probabilities in self._predictions(texts):
            results.append(probabilities if task.is_multi else probabilities / probabilities.sum(1, keepdims=True))
        return self._by_task(results)

    def explain(self, texts: Any, most: int = MOST_REASONS) -> Any:
        """For each text, the `most` words that drove its label: each place with `word`, `start`, `end`, `weight`.

        With several labels a row, a text has a dict of such lists, by predicted label.
        """
        texts = texts_of(texts)
        predictions = self._predictions(texts)
        by_head = explain(self.model_, texts, most)
        results: list[Any] = []
        for (task, span), (_, classes, _) in zip(with_spans(self.model_.tasks), predictions, strict=True):
            results.append(reasons_by_label(task, classes, by_head[span]) if task.is_multi else by_head[span.start])
        return self._by_task(results)

    def mask(self, texts: Any, harmful: Any = None) -> list[str]:
        """Each text, with the words starred that make the model flag it. One that passes stays as it is.

        `harmful` is the class, or "TASK=CLASS", if the model's labels do not say which it is.
        """
        check_is_fitted(self)
        harm = require_harm(self.model_, None if harmful is None else str(harmful), option="`harmful`")
        return mask(self.model_, texts_of(texts), harm)

    def review(self, texts: Any) -> Any:
        """For each text, why a person should look: "unknown" to the model, "doubtful" by its threshold, or None.

        A text is also unknown if words in it are masked, or garbled by a wrong encoding.
        """
        check_is_fitted(self)
        texts = read_once(texts_of(texts))
        marks = reviews(self.model_, texts, self.model_.predict(texts))
        return self._by_task([first_marks(marks[span]) for _, span in with_spans(self.model_.tasks)])

    def set_threshold(
        self,
        texts: Any,
        labels: Any,
        label: Any,
        *,
        precision: float | None = None,
        recall: float | None = None,
        review: float = REVIEW_SHARE,
        task: str | None = None,
    ) -> "ThresholdResult":
        """From held-out rows, make `predict` give `label` this precision or recall. It is saved with the model.

        `review` is the share of rows, those nearest the threshold, that count as doubtful.
        A few rows that training had too are left out, and more than a few are refused.
        """
        from khichdi.fit.thresholds import Target, held_out_rows, set_threshold

        check_is_fitted(self)
        target = Target.of(precision, recall, review)
        tasks = self.model_.tasks
        at, number = find_class(tasks, task, label)
        held_out = held_out_rows(self.model_, examples_of(texts, labels, tasks), at)
        self.model_, choice = set_threshold(self.model_, held_out, at, number, target)
        if choice.warning:
            warnings.warn(choice.warning, stacklevel=2)
        return choice

    def with_base_rate(self, rate: float, label: Any = None, *, task: str | None = None) -> Self:
        """A copy for rows of which this share have `label`: by default a class that holds anywhere, or is harmful."""
        check_is_fitted(self)
        adjusted = self.of(with_base_rate(self.model_, rate, label, task))
        adjusted.loss = self.loss  # a model holds only the name of a function
        adjusted._removed_rules = self._removed_rules
        return adjusted

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows, as for any scikit-learn classifier; with several tasks, its mean.

        A row with several labels is right only if all are.
        """
        check_is_fitted(self)
        examples = examples_of(texts, labels, like=self.model_.tasks)
        check_labels_are_known(examples, self.model_.tasks)
        weights = np.ones(len(examples.texts)) if sample_weight is None else np.asarray(sample_weight)
        accuracies = []
        for task, classes, _ in self._predictions(examples.texts):
            targets = examples.targets_of(task)
            has_label = targets[:, 0] != NO_LABEL
            if has_label.any():
                accuracies.append(np.average((classes == targets).all(1), weights=weights * has_label))
        return float(np.mean(accuracies))

    def save(self, folder: str | PathLike[str], *, drop_outdated: bool = False, replace: bool = False) -> None:
        """Write a model folder, which every later version opens. A pickle is only for passing between processes.

        The folder keeps its rules, but for those removed from this model. If it has a threshold that this model lacks,
        or a rule whose class is gone, the model is saved in a new folder, which an `InputError` names.
        `drop_outdated` drops those instead. `replace` keeps nothing of the folder's model.
        """
        from khichdi.fit.succession import Succession

        check_is_fitted(self)
        check_can_write(Path(folder))
        saved = Succession(Path(folder), replace, drop_outdated, self._removed_rules).save(self.model_)
        for message in saved.warnings:
            warnings.warn(message, stacklevel=2)

    def __sklearn_clone__(self) -> Self:
        """The tagger and the starting model stay fitted: they are inputs, and no part of what `fit` learns."""
        return super().__sklearn_clone__().set_params(tagger=self.tagger, start_from=self.start_from)

    def __getstate__(self) -> dict[str, Any]:
        """A worker process, as for `n_jobs`, has not run the script that registered the encoder."""
        state = super().__getstate__()
        encoders = {name: encoder for name, encoder in REGISTERED_ENCODERS.items() if name == self.backbone}
        return state | {"_encoders": encoders}

    def __setstate__(self, state: dict[str, Any]) -> None:
        REGISTERED_ENCODERS.update(state.pop("_encoders", {}))
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def _settings(self) -> Settings:
        options = {name: getattr(self, name) for name in FLAGS}
        seed = seed_of(self.random_state)
        return Settings(**options, seed=seed, device=self.device, overrides=dict(self.settings or {}))

    def _training_data(
        self, texts: Any, labels: Any, *, sample_weight: Any, groups: Any, dev: tuple[Any, Any] | None, unlabelled: Any
    ) -> "TrainingData":
        from khichdi.fit.data import TrainingData, with_source_tasks

        source = _opened(self.start_from, open_classifier, estimator=Classifier, parameter="start_from")
        if source and labels is None:
            texts = texts_of(() if texts is None else texts)
            labels = [None] * len(texts)
        examples = with_source_tasks(examples_of(texts, labels, sample_weight=sample_weight, groups=groups), source)
        data = TrainingData(
            examples,
            dev=None if dev is None else examples_of(*dev, like=examples.tasks),
            unlabelled=texts_of(unlabelled),
            tagger=_opened(self.tagger, open_tagger, estimator=Tagger, parameter="tagger"),
            source=source,
        )
        if not source or is_keyed(labels):  # a dict of labels names its tasks itself
            return data
        from khichdi.fit.transfer.continued_tasks import with_continued_names

        return with_continued_names(data, source)

    def _predictions(self, texts: Any) -> list[tuple[Task, NDArray, NDArray]]:
        if not hasattr(self, "model_"):  # the check alone takes as long as scoring ten comments
            check_is_fitted(self)
        predictions = self.model_.predict(texts_of(texts))
        return [(task, *side_by_side(task, predictions[span])) for task, span in with_spans(self.model_.tasks)]

    def _by_task(self, results: Sequence[Any]) -> Any:
        names = [task.name for task in self.model_.tasks]
        return dict(zip(names, results, strict=True)) if self.model_.origin.is_keyed else results[0]


def _opened(given: Any, open_path: Callable[[Any], Any], *, estimator: type, parameter: str) -> Any:
    """The model behind a parameter that takes a fitted estimator or a folder."""
    if isinstance(given, str | PathLike):
        return open_path(given)
    if given is not None and not (isinstance(given, estimator) and hasattr(given, "model_")):
        raise InputError(f"{parameter} must be a fitted {estimator.__name__}, or its folder")
    return getattr(given, "model_", None)
