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
from khichdi.data.tasks import Task
from khichdi.errors import InputError
from khichdi.evaluation.questions import Questions
from khichdi.evaluation.requirements import Requirement
from khichdi.evaluation.systems import Labelled, ModelSystem, OtherSystem, System
from khichdi.model.folders import languages_by, open_classifier
from khichdi.reports.evaluating import compare_systems, evaluate_system
from khichdi.reports.results import Comparison, Evaluation, Ranking
from khichdi.settings import Metric
from khichdi.tables import spell

_MOST_WAYS = 4
_BY_POSITION: Any = object()  # not None, which stands for no texts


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
    system = _system(model, texts)
    labelled = _labelled(texts, labels, [system])
    names, columns = _ways(by, len(labelled.rows.texts))
    questions = Questions(
        by=names,
        terms=_listed(terms),
        positive=_listed(positive),
        requirements=list(map(Requirement.parse, _listed(require))),
    )
    rows = replace(labelled.rows, columns=columns)
    if isinstance(system, ModelSystem):
        rows = _with_targets(rows, labels, system.model.tasks)
    languages = tagger.main_language if isinstance(tagger, Tagger) else languages_by(tagger)
    return evaluate_system(system, labelled._replace(rows=rows), questions, languages=languages, most=0)


def compare(
    a: Any,
    b: Any,
    *more: Any,
    texts: Any = _BY_POSITION,
    labels: Any = _BY_POSITION,
    names: Iterable[str] | None = None,
    metric: Metric = "macro-f1",
    most: int = 10,
) -> Comparison | Ranking:
    """`compare(a, b, texts, labels)` tests whether `b` beats `a`. `compare(a, b, c, ..., texts, labels)` ranks them.

    The result has `scores`, `tables`, `to_markdown()` and `to_latex()`.

    a, b, c: each is what `evaluate` takes as a model.
    names: one for each system, for the table of a ranking.
    metric: the score that decides.
    most: of two systems, how many of the mended rows are listed, and of the broken ones.
    """
    if metric not in get_args(Metric):
        raise InputError(f"metric must be one of {', '.join(get_args(Metric))}, not {metric!r}")
    given = [a, b, *more]
    if labels is _BY_POSITION:
        labels = given.pop()
    if texts is _BY_POSITION:
        texts = given.pop()
    if len(given) < 2:
        raise InputError("give two or more systems, and then the texts and their labels")
    short_names = list(map(_short_name, given)) if names is None else _listed(names)
    if len(short_names) != len(given):
        raise InputError(f"there are {len(given)} systems and {len(short_names)} names: give one for each")
    systems = [_system(system, texts) for system in given]
    return compare_systems(systems, _labelled(texts, labels, systems), names=short_names, metric=metric, most=most)


def _short_name(given: Any) -> str:
    if isinstance(given, str | PathLike):
        return fspath(given)
    if hasattr(given, "predict"):
        return type(given).__name__
    column_name = getattr(given, "name", None)
    return column_name if isinstance(column_name, str) else "predictions"


def _system(given: Any, texts: Any) -> System:
    is_folder = isinstance(given, str | PathLike)
    can_predict = hasattr(given, "predict")
    if texts is None and (is_folder or can_predict):
        raise InputError("a model needs texts to predict: only predictions can be scored with texts=None")
    if isinstance(given, Tagger):
        raise InputError("a Tagger labels words, not texts: see its `score`, or `khichdi lid evaluate`")
    if is_folder:
        return ModelSystem(f"Model: {fspath(given)}.", open_classifier(given))
    name = f"Model: a {type(given).__name__}." if can_predict else "Predictions as given."
    if isinstance(given, Classifier):
        check_is_fitted(given)
        return ModelSystem(name, given.model_)

    def answers(labelled: Labelled) -> ByTask:
        predictions = given.predict(labelled.rows.texts) if can_predict else given
        return for_tasks_of(labelled.truth, answers_in(predictions), "the system")

    return OtherSystem(name, answers)


def _labelled(texts: Any, labels: Any, systems: Sequence[System]) -> Labelled:
    """A row's line is its position, from 0."""
    known_tasks = [task for system in systems if isinstance(system, ModelSystem) for task in system.model.tasks]
    truth = {
        task: answers
        for task, answers in answers_in(labels, known_tasks).items()
        if any(row is not None for row in answers.rows)
    }
    if not truth:
        raise InputError("no row has a label")
    first = next(iter(truth.values()))
    strings = [""] * len(first.rows) if texts is None else texts_of(texts)
    for task, answers in truth.items():
        if len(answers.rows) != len(strings):
            raise InputError(f"there are {len(strings):,} texts and {len(answers.rows):,} labels for {task}")
    no_targets = np.empty((len(strings), 0), np.int64)
    return Labelled(Examples(strings, [], no_targets, lines=range(len(strings))), truth)


def _with_targets(rows: Examples, labels: Any, tasks: Sequence[Task]) -> Examples:
    found = examples_of(rows.texts, labels, like=tasks)
    check_labels_are_known(found, tasks)
    return replace(rows, tasks=found.tasks, targets=found.targets)


def _ways(by: Any, rows: int) -> tuple[list[str], dict[str, list[str]]]:
    """Their names, and the columns among them."""
    if isinstance(by, list | tuple) and len(by) == rows > _MOST_WAYS:  # a value for each row
        by = {"slice": by}
    names: list[str] = []
    columns: dict[str, list[str]] = {}
    for way in by if isinstance(by, list | tuple) else [by]:
        if isinstance(way, str):
            names.append(way)
            continue
        is_table = isinstance(way, Mapping) or hasattr(way, "columns")
        table = way if is_table else {getattr(way, "name", None) or "slice": way}
        for name in table:
            names.append(str(name))
            columns[str(name)] = cells_of(table[name], f"values of {name}", rows)
    return names, columns


def _listed(values: Any) -> list[str]:
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(map(spell, values if is_several else [values]))
