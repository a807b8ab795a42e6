"""What a labelled file holds, and what is likely wrong with it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import NO_LABEL, Examples
from khichdi.data.folds import same_text_groups
from khichdi.data.labels import NONE
from khichdi.data.tasks import Group, groups_of
from khichdi.evaluation.audit_advice import judge_audit
from khichdi.evaluation.set_scorecard import Card
from khichdi.text.scanner import Kind
from khichdi.text.tokens import tokenize_all

_MIXED_SHARE = 0.2  # of a text's words, for a second script to count


def audit(examples: Examples, test: Examples | None, scorecards: Sequence[Card], most: int) -> dict[str, Any]:
    """The findings, ready for JSON. Lists of rows stop at `most`. Scorecards are cross-validated ones."""
    lengths = np.array([len(words) for words in tokenize_all(examples.texts)])
    groups = same_text_groups(examples.texts + (test.texts if test else [])).tolist()
    rows_by_text = defaultdict(list)
    for row, group in enumerate(groups[: len(lengths)]):
        rows_by_text[group].append(row)
    repeated = sorted((rows for rows in rows_by_text.values() if len(rows) > 1), key=len, reverse=True)
    mistakes = {card.task: card.mistakes(len(lengths)) for card in scorecards}
    shared = [(row, rows_by_text[group]) for row, group in enumerate(groups[len(lengths) :]) if group in rows_by_text]

    def describe(rows: list[int], of: Examples = examples) -> dict[str, Any]:
        sources = [of.sources[row] for row in rows] if of.sources else None
        return _without_none({"text": of.texts[rows[0]], "lines": [of.lines[row] for row in rows], "sources": sources})

    def against_test(task: Group, test: Examples) -> dict[str, Any]:
        """The test rows with a label that no training row of the same text has."""
        (own,) = (each for each in groups_of(test.tasks) if each.name == task.name)  # it may have more labels
        found = [
            describe([row], test) | {"label": label, "training_labels": Counter(learned)}
            for row, rows in shared
            for label in own.answers(_labelled(test.targets[[row], own.at]))
            if (learned := task.answers(_labelled(examples.targets[rows, task.at]))) and label not in learned
        ]
        return {"test_conflicts": {"rows": len(found), "examples": found[:most]}}

    def task_findings(task: Group) -> dict[str, Any]:
        votes = [Counter(task.answers(_labelled(examples.targets[rows, task.at]))) for rows in repeated]
        conflicts = [
            describe(rows) | {"labels": each} for rows, each in zip(repeated, votes, strict=True) if len(each) > 1
        ]
        return {
            "classes": _classes(examples, task),
            "unlabelled": int((examples.targets[:, task.at.start] == NO_LABEL).sum()),
            "conflicts": {"texts": len(conflicts), "examples": conflicts[:most]},
            "suspects": [_without_none(each._asdict()) for each in mistakes.get(task.name, [])[:most]],
            "disputed_rows": len(mistakes.get(task.name, [])),
        } | (against_test(task, test) if test and test.has_labels else {})

    findings = {
        "rows": len(lengths),
        "scripts": dict(Counter(map(_scripts, tokenize_all(examples.texts, {Kind.WORD}))).most_common()),
        "words": {
            "median": float(np.median(lengths)),
            "95th_percentile": float(np.quantile(lengths, 0.95, method="higher")),
            "longest": int(lengths.max()),
            "rows_with_none": int((lengths == 0).sum()),
        },
        "duplicates": {
            "rows": len(lengths) - len(rows_by_text),
            "texts": len(repeated),
            "examples": list(map(describe, repeated[:most])),
        },
        "tasks": {task.name: task_findings(task) for task in groups_of(examples.tasks)},
    }
    if examples.sources:
        sources = np.array(examples.sources, object)
        parts = {name: examples.subset(np.flatnonzero(sources == name)) for name in dict.fromkeys(examples.sources)}
        findings["sources"] = {
            name: {
                "rows": len(part.texts),
                "classes": {task.name: _classes(part, task) for task in groups_of(part.tasks)},
            }
            for name, part in parts.items()
        }
    if test:
        listed = [describe([row], test) for row, _ in shared[:most]]
        findings["overlap"] = {"test_rows": len(test.texts), "rows": len(shared), "examples": listed}
    return findings | judge_audit(findings, scorecards).as_json()


def _classes(examples: Examples, task: Group) -> dict[str, int]:
    """The rows of each class, or with each label."""
    if not task.is_multi:
        return dict(zip(task.labels, examples.counts(task.at.start).tolist(), strict=True))
    targets = _labelled(examples.targets[:, task.at])
    return dict(zip(task.labels, targets.sum(0).tolist(), strict=True)) | {NONE: int((~targets.any(1)).sum())}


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
