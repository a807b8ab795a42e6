"""What a labelled file holds, and what is likely wrong with it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.data.folds import same_text_groups
from khichdi.data.tasks import NO_LABEL, Task
from khichdi.evaluation.audit_advice import judge_audit
from khichdi.evaluation.audit_overlap import Match, Overlap, count_labels, describe_rows
from khichdi.evaluation.scorecard import Mistake, Scorecard
from khichdi.text.scans import Kind
from khichdi.text.tokens import tokenize_all

_MIXED_SHARE = 0.2  # of a text's words, for a second script to count


def audit(
    examples: Examples,
    test: Examples | None,
    scorecards: Sequence[Scorecard],
    *,
    training_files: Sequence[str],
    test_files: Sequence[str],
    most: int,
) -> dict[str, Any]:
    """The findings, ready for JSON. Lists of rows stop at `most`. Scorecards are cross-validated ones."""
    row_count = len(examples.texts)
    text_ids = same_text_groups(examples.texts + (test.texts if test else [])).tolist()
    rows_by_text = defaultdict(list)
    for row, text_id in enumerate(text_ids[:row_count]):
        rows_by_text[text_id].append(row)
    repeated = sorted((rows for rows in rows_by_text.values() if len(rows) > 1), key=len, reverse=True)
    mistakes = {card.task: card.mistakes(row_count) for card in scorecards}
    tasks = examples.tasks
    findings: dict[str, Any] = {
        "rows": row_count,
        "scripts": dict(Counter(map(_scripts, tokenize_all(examples.texts, {Kind.WORD}))).most_common()),
        "words": _lengths(examples.texts),
        "duplicates": {
            "rows": row_count - len(rows_by_text),
            "texts": len(repeated),
            "examples": [describe_rows(examples, rows) for rows in repeated[:most]],
        },
        "tasks": {task.name: _labels(examples, task, repeated, mistakes.get(task.name, []), most) for task in tasks},
    }
    if examples.sources:
        findings["sources"] = _sources(examples)
    if test:
        test_ids = enumerate(text_ids[row_count:])
        matches = [Match(row, rows_by_text[text_id]) for row, text_id in test_ids if text_id in rows_by_text]
        overlap = Overlap(training=examples, test=test, matches=matches)
        findings["overlap"] = overlap.findings(training_files=training_files, test_files=test_files, most=most)
        if test.has_labels:
            for task in tasks:
                findings["tasks"][task.name]["test_conflicts"] = overlap.conflicts(task, most)
    return findings | judge_audit(findings, scorecards).as_json()


def _lengths(texts: Sequence[str]) -> dict[str, float]:
    lengths = np.array([len(words) for words in tokenize_all(texts)])
    return {
        "median": float(np.median(lengths)),
        "95th_percentile": float(np.quantile(lengths, 0.95, method="higher")),
        "longest": int(lengths.max()),
        "rows_with_none": int((lengths == 0).sum()),
    }


def _labels(
    examples: Examples, task: Task, repeated: Sequence[list[int]], mistakes: Sequence[Mistake], most: int
) -> dict[str, Any]:
    """`repeated` has the rows of each text that occurs more than once."""
    conflicts = []
    for rows in repeated:
        labels = count_labels(examples, task, rows)
        if len(labels) > 1:
            conflicts.append(describe_rows(examples, rows) | {"labels": labels})
    return {
        "classes": _classes(examples, task),
        "unlabelled": int((examples.targets_of(task)[:, 0] == NO_LABEL).sum()),
        "conflicts": {"texts": len(conflicts), "examples": conflicts[:most]},
        "suspects": [_without_none(mistake._asdict()) for mistake in mistakes[:most]],
        "disputed_rows": len(mistakes),
    }


def _sources(examples: Examples) -> dict[str, Any]:
    source_of_row = np.array(examples.sources, object)
    findings = {}
    for name in dict.fromkeys(examples.sources):
        part = examples.subset(np.flatnonzero(source_of_row == name))
        classes = {task.name: _classes(part, task) for task in part.tasks}
        findings[name] = {"rows": len(part.texts), "classes": classes}
    return findings


def _classes(examples: Examples, task: Task) -> dict[str, int]:
    """The rows of each class, or with each label."""
    return task.row_counts(_labelled(examples.targets_of(task)))


def _labelled(targets: NDArray) -> NDArray:
    return targets[targets[:, 0] != NO_LABEL]


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _scripts(words: Sequence[str]) -> str:
    counts = Counter(_script_of(word[0]) for word in words if word[0].isalpha())
    main = [script for script, count in counts.items() if count >= _MIXED_SHARE * counts.total()]
    return " + ".join(sorted(main or counts)) or "no letters"


@cache
def _script_of(letter: str) -> str:
    return unicodedata.name(letter, "other").split()[0].title()
