"""What a classifier is trained from, checked and cut into folds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.data.folds import FOLDS, assign_folds
from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import NO_LABEL
from khichdi.data.trained_rows import USUAL_OVERLAP
from khichdi.data.weights import relative
from khichdi.errors import InputError, list_some
from khichdi.fit.identities import shuffle_identities
from khichdi.model.model import Model
from khichdi.settings import Settings
from khichdi.text.mojibake import as_written, repaired_all

if TYPE_CHECKING:
    from khichdi.tagging.tagger import Tags

_ROWS_FOR_A_TENTH = 2500  # to be enough for calibration


@dataclass(frozen=True)
class TrainingData:
    examples: Examples
    dev: Examples | None = None  # to calibrate and score on; never trained on
    unlabelled: Sequence[str] = ()
    tagger: "Tags | None" = None
    source: Model | None = None  # the model to start from
    dev_name: str = "dev"
    new_task_names: Mapping[str, str] = field(default_factory=dict)  # the source's, by the user's in lower case
    folds: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # of the examples
    # Of the examples, once they are checked. The starting model's scores of such rows are too good to learn from.
    is_seen_by_source: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, np.bool_))
    seen_dev_rows: int = 0  # how many were left out for that

    @property
    def seen_share(self) -> float:
        """With no labels, all that is learned comes from the starting model."""
        return float(self.is_seen_by_source.mean()) if self.examples.texts else 1.0

    def checked(self, settings: Settings) -> Self:
        """With the rows that have no label among the unlabelled texts, and with dev rows if a backbone needs them."""
        for task in self.examples.tasks:
            if len(task.labels) < 2 and not task.is_multi:
                found = f"only the one class {task.labels[0]!r}" if task.labels else "no labelled row"
                raise InputError(f"{task.name} has {found}, and training needs at least two classes")
        if self.dev and not any(_has_known_labels(self.dev, self.examples)):
            raise InputError("no dev row has a label that training has: are they spelled alike, and of one type?")
        settings.weights_of([head.task for head in self.examples.heads])
        has_label = (self.examples.targets != NO_LABEL).any(1)
        labelled, rest = (self.examples.subset(np.flatnonzero(rows)) for rows in (has_label, ~has_label))
        labelled = replace(labelled, weights=relative(labelled.weights))
        data = replace(self, examples=labelled, unlabelled=[*repaired_all(self.unlabelled), *rest.texts])
        if settings.self_train:
            return data._with_distinct_raw_texts()._with_seen_rows_marked()
        return data._with_dev(settings) if settings.backbone else data

    def with_folds(self, settings: Settings) -> Self:
        return replace(self, folds=folds_of(self.examples, settings))

    def with_identities_shuffled(self, seed: int) -> Self:
        """The dev rows stay as they are."""
        texts = shuffle_identities([*self.examples.texts, *self.unlabelled], seed)
        rows = len(self.examples.texts)
        return replace(self, examples=replace(self.examples, texts=texts[:rows]), unlabelled=texts[rows:])

    def warnings(self) -> Iterator[str]:
        texts = [*self.examples.texts, *self.unlabelled]
        garbled = sum(text != as_written(text) for text in texts)
        if garbled:
            yield f"Repaired mojibake, which is UTF-8 read in another encoding, in {garbled:,} of {len(texts):,} rows"
        for at, head in enumerate(self.examples.heads if self.examples.texts else []):
            counts = zip(head.labels, self.examples.counts(at), strict=True)
            rare = [f"{label!r} ({count})" for label, count in counts if count < FOLDS]
            if rare:
                yield f"{head.name} has too few rows to learn or score {list_some(rare)}"
        known = {key_of(label) for task in self.examples.tasks for label in task.labels}
        for task in self.source.tasks if self.source else []:
            lost = [repr(label) for label in task.labels if key_of(label) not in known]
            if task.is_multi and 0 < len(lost) < len(task.labels):
                yield f"No row has {list_some(lost)} of the starting model, so the new model never predicts that"
        yield from self._group_warnings()
        seen = int(self.is_seen_by_source.sum())
        if seen:
            rows = len(self.examples.texts)
            yield f"The starting model was trained on {seen:,} of the {rows:,} rows: they are learned from, not scored"
        if self.seen_dev_rows:
            yield f"The starting model was trained on {self.seen_dev_rows:,} of the dev rows: they are left out"
        if self.dev:
            copies = sum(map(set(self.examples.texts).__contains__, self.dev.texts))
            if copies > USUAL_OVERLAP * len(self.dev.texts):
                yield f"{copies:,} of {len(self.dev.texts):,} dev texts occur in training, which inflates the scores"

    def _group_warnings(self) -> Iterator[str]:
        groups = set(self.examples.groups) - {""}
        blank = list(self.examples.groups).count("")
        if blank:
            yield f"Rows with no group count as groups of their own: {blank:,}"
        elif 1 < len(groups) < FOLDS:
            yield f"Only {len(groups)} groups can be held out in turn, so the scores and the calibration are rough"
        shared = groups.intersection(self.dev.groups if self.dev else ())
        if shared:
            # A group may be a person's name or number, and warnings go into the model's folder.
            yield f"The dev rows share groups with training, which inflates the scores: {len(shared):,} of them"

    def _with_distinct_raw_texts(self) -> Self:
        """A raw copy of a held-out row would inflate its score."""
        labelled = {*self.examples.texts, *(self.dev.texts if self.dev else [])}
        distinct = [text for text in dict.fromkeys(self.unlabelled) if text.strip() and text not in labelled]
        return replace(self, unlabelled=distinct)

    def _with_seen_rows_marked(self) -> Self:
        data = replace(self, is_seen_by_source=seen_by(self.source, self.examples.texts))
        if not self.dev:
            return data
        is_seen = seen_by(self.source, self.dev.texts)
        dev = None if is_seen.all() else self.dev.subset(np.flatnonzero(~is_seen))
        return replace(data, dev=dev, seen_dev_rows=int(is_seen.sum()))

    def _with_dev(self, settings: Settings) -> Self:
        data, rows = self, self.examples
        if not self.dev:
            parts = FOLDS if len(rows.texts) < _ROWS_FOR_A_TENTH else 2 * FOLDS
            is_held = folds_of(rows, settings, parts) == 0
            for targets in rows.targets.T:  # every class must be trained on
                is_held &= np.isin(targets, targets[~is_held]) | (targets == NO_LABEL)
            if any(rows.groups):  # a row that went back takes its group along
                is_held &= ~np.isin(rows.groups, list(set(compress(rows.groups, ~is_held)) - {""}))
            kept = rows.subset(np.flatnonzero(~is_held))
            held = rows.subset(np.flatnonzero(is_held))
            data = replace(self, examples=kept, dev=held, dev_name="held-out")
        for part in filter(None, (data.examples, data.dev)):
            for head, has_labels in zip(rows.heads, _has_known_labels(part, rows), strict=True):
                if not has_labels:
                    raise InputError(f"a backbone needs {head.name} labels to train on and in the {data.dev_name} rows")
        return data


def folds_of(examples: Examples, settings: Settings, count: int = FOLDS) -> np.ndarray:
    folds = assign_folds(examples.texts, examples.targets, settings, count, examples.groups)
    if examples.grouped_by and not folds.any():  # nobody asked for these groups
        return folds_of(replace(examples, groups=(), grouped_by=()), settings, count)
    if examples.texts and not folds.any():
        if any(examples.groups) and len(set(examples.groups)) == 1:
            raise InputError(f"every row is in the group {examples.groups[0]!r}, so no row can be held out")
        raise InputError("every row has the same text, so there is nothing to learn: is it the right column?")
    return folds


def seen_by(model: Model | None, texts: Sequence[str]) -> NDArray[np.bool_]:
    return model.may_have_seen(texts) if model else np.zeros(len(texts), np.bool_)


def with_source_tasks(examples: Examples, source: Model | None) -> Examples:
    """Rows with no label at all take the tasks of the model to start from."""
    if not source or examples.has_labels:
        return examples
    return replace(examples, tasks=source.tasks, targets=np.full((len(examples.texts), len(source.heads)), NO_LABEL))


def _has_known_labels(rows: Examples, training: Examples) -> list[bool]:
    """For each head."""
    return [bool(rows.counts(at)[: len(head.labels)].any()) for at, head in enumerate(training.heads)]
