"""The scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from khichdi.data.arrays import examples_of, is_keyed, texts_of
from khichdi.data.examples import NO_LABEL
from khichdi.estimators.adapting import new_trainer, with_tasks
from khichdi.estimators.blend import Blend
from khichdi.estimators.loading import open_source, open_tagging
from khichdi.estimators.reasons import MOST_REASONS, explain
from khichdi.estimators.thresholds import Aim, Choice, find_class, set_threshold
from khichdi.options import (
    FOCAL_GAMMA,
    LABEL_SMOOTHING,
    PENALTY,
    REVIEW_SHARE,
    DeviceName,
    Loss,
    Metric,
    Precision,
    Preset,
    Sharing,
    TagMode,
    TaskWeights,
)
from khichdi.training.method import Method, check_choices

if TYPE_CHECKING:
    from khichdi.estimators.tagger import Tagger


class Classifier(ClassifierMixin, BaseEstimator):
    """Classifies raw texts.

    preset: "fast" is a linear model on n-grams. "default" blends that with compact transformers.
    metric: what `predict` aims for. For an F1 it may answer a rare class that is not the likeliest.
    settings: values by name in place of the preset's own, as `khichdi tune` finds them.
    backbone: one network in place of the blend. A hub name or a folder, or from scratch "compact",
        "attention", "lstm", "bilstm" or "characters".
    sharing: "hard" is one encoder for all tasks, and "single" one for each. "soft" and "soft-trace"
        tie those by `penalty` times their squared distance or trace norm.
    loss: "ce", "weighted-ce", "hinge", "focal" with `focal_gamma`, or "kl" with `label_smoothing`.
    task_weights: numbers in the tasks' order or by name, or "uncertainty" to learn them.
    epochs, batch_size, rate: of the networks; by default, what suits the backbone.
    precision: "auto" fine-tunes a checkpoint with bfloat16 products where the hardware has them.
    tagger: a fitted `Tagger`, its folder, or a Hugging Face token classifier. The networks read its
        `tags` as "embedding" (by default), "interleaved" or "adjacent". It is saved with the model.
    self_train: for few labels. A linear model learns from them and from its guesses on `unlabelled`.
    start_from: a fitted `Classifier` or its folder, of this language or a related one. It guides
        self-training and is saved with the model. With it, `fit` needs no labels.

    Labels are one column, or a dict or DataFrame of columns for several tasks. With the latter,
    `classes_` and every result are dicts by task. None or NaN is a missing label.
    """

    def __init__(
        self,
        preset: Preset = "default",
        random_state: int | np.random.RandomState | None = 0,
        *,
        metric: Metric = "macro-f1",
        settings: Mapping[str, float] | None = None,
        backbone: str | PathLike[str] | None = None,
        sharing: Sharing = "hard",
        loss: Loss = "ce",
        task_weights: TaskWeights = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        rate: float | None = None,
        penalty: float = PENALTY,
        focal_gamma: float = FOCAL_GAMMA,
        label_smoothing: float = LABEL_SMOOTHING,
        precision: Precision = "auto",
        tagger: "Tagger | str | PathLike[str] | None" = None,
        tags: TagMode | None = None,
        self_train: bool = False,
        start_from: "Classifier | str | PathLike[str] | None" = None,
        device: DeviceName = "auto",
        verbose: bool = False,
    ) -> None:
        self.preset = preset
        self.random_state = random_state
        self.metric = metric
        self.settings = settings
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
    def of(cls, blend: Blend) -> Self:
        classifier = cls(**blend.training)
        classifier.blend_ = blend
        classifier.start_from = cls.of(blend.source) if blend.source else None
        if blend.tagger:
            from khichdi.estimators.tagger import Tagger

            classifier.tagger = Tagger.of(blend.tagger)
        return classifier

    def fit(
        self,
        texts: Any,
        labels: Any = None,
        *,
        dev: tuple[Any, Any] | None = None,
        unlabelled: Any = (),
        checkpoints: str | PathLike[str] | None = None,
    ) -> Self:
        """`dev` is (texts, labels), which calibrate and are never trained on.

        `unlabelled` texts feed skip-gram or self-training, as do `texts` that have no label.
        Networks save their progress in the folder `checkpoints`, and the same call goes on from there.
        """
        check_choices(self, preset=Preset, metric=Metric, device=DeviceName)
        source, random = open_source(self.start_from), check_random_state(self.random_state)
        if source and labels is None:
            texts = texts_of(() if texts is None else texts)
            labels = [None] * len(texts)
        examples = with_tasks(examples_of(texts, labels), source)
        trainer = new_trainer(
            source=source,
            self_train=self.self_train,
            examples=examples,
            dev=None if dev is None else examples_of(*dev, like=examples.tasks),
            unlabelled=texts_of(unlabelled),
            metric=self.metric,
            seed=int(self.random_state if isinstance(self.random_state, Integral) else random.randint(2**31)),
            device=self.device,
            verbose=self.verbose,
            method=Method(**{each.name: getattr(self, each.name) for each in fields(Method)}),
            tagging=open_tagging(self.tagger, self.tags),
            checkpoints=None if checkpoints is None else Path(checkpoints),
            warn=warnings.warn,
        )
        for message in trainer.notes():
            warnings.warn(message, stacklevel=2)
        trained = trainer.train(self.preset, self.settings or {})
        self.blend_, scorecards = trained.blend, trained.scorecards
        self.blend_.is_keyed = source.is_keyed if source and not examples.has_labels else is_keyed(labels)
        scores = {card.task: card.confusion.score(self.metric) for card in scorecards}
        self.held_out_score_ = self._by_task([scores.get(task.name, np.nan) for task in self.blend_.tasks])
        for card in scorecards:
            for message in card.warnings():
                warnings.warn(message, stacklevel=2)
        return self

    @property
    def classes_(self) -> Any:
        """The labels, in the order of `predict_proba`'s columns."""
        return self._by_task(self._labels())

    def predict(self, texts: Any) -> Any:
        pairs = zip(self._labels(), self.blend_.answer(texts_of(texts)), strict=True)
        return self._by_task([labels[answers.classes] for labels, answers in pairs])

    def predict_proba(self, texts: Any) -> Any:
        """(texts, classes), calibrated."""
        check_is_fitted(self)
        precise = [answers.probabilities.astype(np.float64) for answers in self.blend_.answer(texts_of(texts))]
        return self._by_task([each / each.sum(1, keepdims=True) for each in precise])

    def explain(self, texts: Any, most: int = MOST_REASONS) -> Any:
        """For each text, the `most` words that drove its label: each place with `word`, `start`, `end`, `weight`."""
        check_is_fitted(self)
        return self._by_task(explain(self.blend_, texts_of(texts), most))

    def review(self, texts: Any) -> Any:
        """For each text, why a person should look: "unknown" to the model, "doubtful" by its threshold, or None."""
        check_is_fitted(self)
        texts = texts_of(texts)
        return self._by_task(self.blend_.reviews(texts, self.blend_.answer(texts)))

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
    ) -> Choice:
        """From held-out rows, make `predict` give `label` this precision or recall. It is saved with the model.

        `review` is the share of rows, those nearest the threshold, that count as doubtful.
        """
        check_is_fitted(self)
        aim, tasks = Aim.of(precision, recall, review), self.blend_.tasks
        choice = set_threshold(self.blend_, examples_of(texts, labels, tasks), *find_class(tasks, task, label), aim)
        if choice.warning:
            warnings.warn(choice.warning, stacklevel=2)
        return choice

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows, as for any scikit-learn classifier; with several tasks, its mean."""
        check_is_fitted(self)
        examples = examples_of(texts, labels, like=self.blend_.tasks)
        weights = np.ones(len(examples.texts)) if sample_weight is None else np.asarray(sample_weight)
        accuracies = [
            np.average(answers.classes == targets, weights=weights * (targets != NO_LABEL))
            for answers, targets in zip(self.blend_.answer(examples.texts), examples.targets.T, strict=True)
            if (targets != NO_LABEL).any()
        ]
        return float(np.mean(accuracies))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a model folder, which `khichdi.load` and the commands open."""
        check_is_fitted(self)
        self.blend_.save(Path(folder))

    def __sklearn_clone__(self) -> Self:
        """The tagger and the starting model stay fitted: they are inputs, and no part of what `fit` learns."""
        return super().__sklearn_clone__().set_params(tagger=self.tagger, start_from=self.start_from)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags

    def _labels(self) -> list[NDArray]:
        check_is_fitted(self)
        return [np.array(task.labels) for task in self.blend_.tasks]

    def _by_task(self, results: Sequence[Any]) -> Any:
        names = [task.name for task in self.blend_.tasks]
        return dict(zip(names, results, strict=True)) if self.blend_.is_keyed else results[0]
