"""`khichdi.evaluate` and `khichdi.compare`"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from typing import Any, get_args

import numpy as np
from sklearn.utils.validation import check_is_fitted

from khichdi.api.classifier import Classifier
from khichdi.api.tagger import Tagger
from khichdi.data.answers import ByTask, for_tasks_of
from khichdi.data.arrays import answers_in, cells_of, check_labels_are_known, examples_of, texts_of
from khichdi.data.examples import Examples
from khichdi.errors import InputError
from khichdi.evaluation.requirements import Requirement
from khichdi.evaluation.systems import cards_of_answers, scorecards
from khichdi.model.folders import languages_by, open_classifier
from khichdi.model.model import Model
from khichdi.reports.results import Comparison, Evaluation, Questions, Side
from khichdi.settings import Metric
from khichdi.tables import spell

_MOST_WAYS = 4


def evaluate(
    model: Any,
    texts: Any,
    labels: Any,
    *,
    by: Any = (),
    terms: Any = (),
    positive: Any = (),
    require: str | Sequence[str] = (),
    tagger: Tagger | str | PathLike[str] | None = None,
) -> Evaluation:
    """Score a model on labelled texts. The result has `scores`, `passed`, `to_markdown()` and `to_latex()`.

    model: a fitted `Classifier`, its folder, anything else that has `predict`, or the predictions themselves.
        With predictions, `texts` may be None.
    by: "script", "length", "identity" or "language"; a column, or a dict or DataFrame of them; or a list of these.
    terms: words or phrases. The rows that hold each are a slice.
    positive: the classes whose false alarms and misses are counted.
    require: such as "macro_f1>=0.8" or "script:recall[abusive]>=0.7".
    tagger: finds each text's language, in place of ready:languages.
    """
    own = _model_in(model, texts)
    rows, truth = _labelled(texts, labels, [own])
    names, columns = _ways(by, len(rows.texts))
    questions = Questions(names, _listed(terms), _listed(positive), list(map(Requirement.parse, _listed(require))))
    languages = tagger.main_language if isinstance(tagger, Tagger) else languages_by(tagger)
    rows = questions.prepared(replace(rows, columns=columns), languages)
    if own:
        cards = scorecards(own, _for_model(own, rows, labels), "labelled")
    else:
        cards = [card for (card,) in cards_of_answers(rows, truth, _side(model, own, rows, truth).answers)]
    return Evaluation.of(_name(model), rows, cards, 0, questions)


def compare(a: Any, b: Any, texts: Any, labels: Any, *, metric: Metric = "macro-f1", most: int = 10) -> Comparison:
    """Test whether `b` beats `a` on these texts. The result has `scores`, `to_markdown()` and `to_latex()`.

    a, b: each is what `evaluate` takes as a model.
    metric: the score that decides.
    most: how many of the mended rows are listed, and of the broken ones.
    """
    if metric not in get_args(Metric):
        raise InputError(f"metric must be one of {', '.join(get_args(Metric))}, not {metric!r}")
    old, new = _model_in(a, texts), _model_in(b, texts)
    rows, truth = _labelled(texts, labels, [old, new])
    return Comparison.of(_side(a, old, rows, truth), _side(b, new, rows, truth), rows, truth, metric, most)


def _model_in(system: Any, texts: Any) -> Model | None:
    """If it is one of ours."""
    is_folder = isinstance(system, str | PathLike)
    if texts is None and (is_folder or hasattr(system, "predict")):
        raise InputError("a model needs texts to predict: only predictions can be scored with texts=None")
    if isinstance(system, Tagger):
        raise InputError("a Tagger labels words, not texts: see its `score`, or `khichdi lid evaluate`")
    if isinstance(system, Classifier):
        check_is_fitted(system)
        return system.model_
    return open_classifier(system) if is_folder else None


def _name(system: Any) -> str:
    if isinstance(system, str | PathLike):
        return f"Model: {fspath(system)}."
    return f"Model: a {type(system).__name__}." if hasattr(system, "predict") else "Predictions as given."


def _labelled(texts: Any, labels: Any, models: Sequence[Model | None]) -> tuple[Examples, ByTask]:
    """A row's line is its position, from 0."""
    truth = answers_in(labels, [task for model in models if model for task in model.tasks])
    if not (truth := {task: own for task, own in truth.items() if any(each is not None for each in own.rows)}):
        raise InputError("no row has a label")
    strings = [""] * len(next(iter(truth.values())).rows) if texts is None else texts_of(texts)
    for task, own in truth.items():
        if len(own.rows) != len(strings):
            raise InputError(f"there are {len(strings):,} texts and {len(own.rows):,} labels for {task}")
    return Examples(strings, [], np.empty((len(strings), 0), np.int64), lines=range(len(strings))), truth


def _for_model(model: Model, rows: Examples, labels: Any) -> Examples:
    found = examples_of(rows.texts, labels, model.tasks)
    check_labels_are_known(found, model.tasks)
    return replace(rows, tasks=found.tasks, targets=found.targets)


def _side(system: Any, model: Model | None, rows: Examples, truth: ByTask) -> Side:
    if model:
        return Side.of_model(_name(system), model, rows, truth)
    predictions = system.predict(rows.texts) if hasattr(system, "predict") else system
    return Side(_name(system), for_tasks_of(truth, answers_in(predictions), "the system"))


def _ways(by: Any, rows: int) -> tuple[list[str], dict[str, list[str]]]:
    """Their names, and the columns among them."""
    if isinstance(by, list | tuple) and len(by) == rows > _MOST_WAYS:  # a value for each row
        by = {"slice": by}
    names: list[str] = []
    columns: dict[str, list[str]] = {}
    for each in by if isinstance(by, list | tuple) else [by]:
        if isinstance(each, str):
            names.append(each)
            continue
        if not (isinstance(each, Mapping) or hasattr(each, "columns")):
            each = {getattr(each, "name", None) or "slice": each}
        own = {str(name): cells_of(each[name], f"values of {name}", rows) for name in each}
        names, columns = [*names, *own], columns | own
    return names, columns


def _listed(values: Any) -> list[str]:
    return list(map(spell, values if isinstance(values, Iterable) and not isinstance(values, str) else [values]))
