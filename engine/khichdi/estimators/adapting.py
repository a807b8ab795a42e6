"""Training from few labels or none: raw text, and a model of a related language, stand in for the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from khichdi.console import note
from khichdi.data.examples import NO_LABEL, Examples, Task, key_of, list_some
from khichdi.errors import InputError
from khichdi.estimators.adapted import Adapted, Bridged
from khichdi.estimators.blend import Blend, Member, Output, score_with
from khichdi.estimators.calibration import Calibration
from khichdi.estimators.decisions import Decision
from khichdi.estimators.fitting import Trained, Trainer
from khichdi.estimators.outputs import Scored
from khichdi.estimators.settings import split_settings
from khichdi.evaluation.scorecard import Scorecard
from khichdi.ngrams.self_training import Opinion, SelfTrainer
from khichdi.ngrams.training import feature_matrix
from khichdi.text.tokens import tokenize_all

MOST_RAW_TEXTS, LEAST_RAW_TEXTS = 20_000, 200
_MOST_WORDS = 20_000


def new_trainer(*, source: Blend | None = None, self_train: bool = False, **options: Any) -> Trainer:
    return Adapter(source=source, **options) if source or self_train else Trainer(**options)


def with_tasks(examples: Examples, source: Blend | None) -> Examples:
    """Rows with no label at all take the tasks of the model to start from."""
    if not source or examples.has_labels:
        return examples
    return replace(examples, tasks=source.tasks, targets=np.full((len(examples.texts), len(source.tasks)), NO_LABEL))


@dataclass(kw_only=True)
class Adapter(Trainer):
    """With no source, this is self-training alone. Rows with no label must come from `with_tasks`."""

    source: Blend | None = None

    def __post_init__(self) -> None:
        if chosen := self.chosen():
            raise InputError(f"adapting and self-training train no network, so leave out {' and '.join(chosen)}")
        if self.source and not self.examples.has_labels:
            self.unlabelled = [*self.unlabelled, *self.examples.texts]
            self.folds = np.empty(0, np.int64)
            self.examples = self.examples.subset(self.folds)
            self._check_dev()
        else:
            super().__post_init__()
        # A raw copy of a held-out row would flatter its score.
        held = set(chain(self.examples.texts, self.dev.texts if self.dev else []))
        self.unlabelled = [text for text in dict.fromkeys(self.unlabelled) if text.strip() and text not in held]
        if len(self.unlabelled) < LEAST_RAW_TEXTS and not (self.source and self.examples.texts):
            raise InputError(
                f"self-training needs at least {LEAST_RAW_TEXTS} distinct unlabelled texts, "
                f"and there are {len(self.unlabelled)}"
            )

    def notes(self) -> Iterator[str]:
        if self.examples.texts:
            yield from super().notes()
        elif not self.dev:
            yield "With no labels there is no score, and the probabilities are not calibrated: check some answers"
        if len(self.unlabelled) > MOST_RAW_TEXTS:
            yield f"Self-training takes a sample of {MOST_RAW_TEXTS:,} of the {len(self.unlabelled):,} unlabelled texts"
        elif 0 < len(self.unlabelled) < LEAST_RAW_TEXTS:
            yield f"The unlabelled texts are not used, as self-training needs {LEAST_RAW_TEXTS}"
        if not self.source:
            return
        if not self.source.words:
            yield "The starting model keeps no list of words, so no other script is bridged to its own"
        for task in self.examples.tasks:
            yield from self._head_notes(self.source, task)

    def train(self, preset: str, settings: Mapping[str, Any]) -> Trained:
        examples, labelled = self.examples, len(self.examples.texts)
        raw = np.random.default_rng(self.seed).permutation(len(self.unlabelled))[:MOST_RAW_TEXTS]
        texts = examples.texts + [self.unlabelled[row] for row in raw if len(raw) >= LEAST_RAW_TEXTS]
        if self.verbose:
            note(f"Training on {labelled:,} labelled and {len(texts) - labelled:,} unlabelled texts")
        counts = Counter(chain.from_iterable(tokenize_all(texts)))
        words = [word for word, _ in counts.most_common(_MOST_WORDS)]
        source = Bridged.for_words(self.source, words) if self.source else None
        logits = source.logits(texts) if source else np.empty((len(texts), 0), np.float32)
        trust = sum(counts[word] for word in source.model.words) / max(counts.total(), 1) if source else 0
        matches = (_match(task, self.source) for task in examples.tasks)
        opinions = [Opinion(logits, match.columns if match else None, trust) for match in matches]
        matrix = feature_matrix(texts, split_settings(settings)[0], sum(len(task.labels) for task in examples.tasks))
        self_trainer, features = SelfTrainer(matrix, self.seed), matrix.values.shape[1]

        def fit(rows: NDArray[np.bool_]) -> tuple[Adapted, NDArray]:
            """From these labelled rows: the member, and its logits for all the texts."""
            targets = np.full((len(texts), len(examples.tasks)), NO_LABEL)
            targets[:labelled][rows] = examples.targets[rows]
            is_raw = np.arange(len(texts)) >= labelled
            by_task = zip(targets.T, examples.tasks, opinions, strict=True)
            fitted = (self_trainer.fit(own, is_raw, len(task.labels), opinion) for own, task, opinion in by_task)
            weights, bias = (np.hstack(part, dtype=np.float32) for part in zip(*fitted, strict=True))
            member = Adapted(matrix.model(weights[:features], bias), source, weights[features:], words)
            return member, matrix.values @ weights[:features] + logits @ member.head + bias

        member, own_logits = fit(np.ones(labelled, bool))
        dev = Scored(self.dev, score_with([member], self.dev.texts), "dev") if self.dev else None
        if not labelled:
            return self._without_labels(member, own_logits, dev, settings)
        held_out = np.empty_like(own_logits[:labelled])
        for fold in np.unique(self.folds):
            held_out[self.folds == fold] = fit(self.folds != fold)[1][:labelled][self.folds == fold]
        return self._finish([member], Scored(examples, held_out[:, None], "cross-validated"), self.folds, dev, settings)

    @property
    def _is_alone(self) -> bool:
        return True

    def _blend_of(self, members: list[Member], outputs: list[Output], settings: Mapping[str, Any]) -> Blend:
        blend = super()._blend_of(members, outputs, settings)
        return replace(blend, training=blend.training | {"self_train": True})

    def _without_labels(
        self, member: Adapted, logits: NDArray, dev: Scored | None, settings: Mapping[str, Any]
    ) -> Trained:
        outputs, scorecards = [], []
        for at, task in enumerate(self.examples.tasks):
            own = self.examples.columns_of(at)
            calibration = Calibration.plain(logits.shape[1], own)
            output = Output(task, calibration, Decision.fit(softmax(logits[:, own], axis=1), self.metric))
            if dev and len(known := dev.known(at, len(task.labels))):
                majority = int(dev.examples.counts(at)[: len(task.labels)].argmax())
                scorecards.append(
                    Scorecard.of(dev.examples, at, *output.answer(dev.scores), majority=majority, source="dev")
                )
                output = replace(
                    output, calibration=calibration.adjusted(dev.scores[known], dev.examples.targets[known, at])
                )
            outputs.append(output)
        return Trained(self._blend_of([member], outputs, settings), scorecards)

    def _head_notes(self, source: Blend, task: Task) -> Iterator[str]:
        if not (match := _match(task, source)):
            theirs = "; ".join(f"{each.name}: {list_some(list(map(repr, each.labels)))}" for each in source.tasks)
            yield f"{task.name} gets a new head: no one task of the starting model has its labels ({theirs})"
            return
        if match.task.name != task.name:
            yield f"{task.name} is taken for the starting model's {match.task.name}, as that has its labels"
        if lost := [repr(label) for label in match.task.labels if key_of(label) not in map(key_of, task.labels)]:
            yield f"{task.name} has no row of {list_some(lost)}, so its new head never gives that answer"


class _Match(NamedTuple):
    task: Task
    columns: list[int]  # where the source scores our classes


def _match(task: Task, source: Blend | None) -> _Match | None:
    """The source's task that has all these labels. Of several, only one of the same name counts."""
    wanted, start, found = list(map(key_of, task.labels)), 0, {}
    for other in source.tasks if source else []:
        keys = list(map(key_of, other.labels))
        if set(wanted) <= set(keys):
            found[other.name] = _Match(other, [start + keys.index(key) for key in wanted])
        start += len(keys)
    return found.popitem()[1] if len(found) == 1 else found.get(task.name)
