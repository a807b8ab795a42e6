"""What to do about each of an audit's findings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from khichdi.data.tasks import NONE
from khichdi.data.trained_rows import USUAL_OVERLAP
from khichdi.errors import list_some
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.verdict import Verdict, shuffled_warnings

_FEW_ROWS = 20  # of a class
ADVICE = {
    "test_conflicts": "Decide which label is right: a model that learned these rows gets them wrong in the test.",
    "conflicts": "Give each of those texts one label, or drop it.",
    "duplicates": "Keep one copy of each, unless new comments repeat as often.",
    "rare": "Label more rows of those classes, or merge them with --map.",
    "no_words": "Drop the rows with no words, or check that --text names the right column.",
    "unlabelled": "Rows with no label are not scored, and serve only word vectors or `khichdi train --self-train`.",
    "scripts": "A script with few rows is learned badly: label more, if your comments will have it.",
    "unlearnable": "Check that each label belongs to its text and that the columns are the right ones.",
}


def judge_audit(findings: Mapping[str, Any], cards: Sequence[Scorecard]) -> Verdict:
    """The cards are cross-validated ones."""
    unlearnable = [(fault, ADVICE["unlearnable"]) for card in cards for fault in shuffled_warnings(card)]
    faults = [*unlearnable, *_faults(findings)]
    if not faults:
        return Verdict("Nothing was found that must be mended.", "Read any rows listed below, then train.")
    count = "one thing" if len(faults) == 1 else f"{len(faults)} things"
    warnings = [f"{fault}. {advice}" for fault, advice in faults]
    return Verdict(f"Look at {count} before you train on these rows.", "Work down the warnings, in order.", warnings)


def overlap_advice(overlap: Mapping[str, Any]) -> str:
    count = overlap["training_rows"]
    rows = "the matching row" if count == 1 else f"the {count:,} matching rows"
    return f"Take {rows} out of {list_some(overlap['training_files'])}, or the test score will mislead."


def _faults(findings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each with its advice, the gravest first."""
    overlap = findings.get("overlap")
    if overlap and overlap["rows"]:
        fault = f"Test rows that are also in training: {overlap['rows']:,} of {overlap['test_rows']:,}"
        yield fault, overlap_advice(overlap)
    for name, task in findings["tasks"].items():
        rows = task.get("test_conflicts", {}).get("rows")
        if rows:
            yield f"{name}: test rows whose text has another label in training: {rows:,}", ADVICE["test_conflicts"]
        texts = task["conflicts"]["texts"]
        if texts:
            yield f"{name}: texts with more than one label: {texts:,}", ADVICE["conflicts"]
        counts = task["classes"].items()
        rare = [f"{label!r} ({rows})" for label, rows in counts if rows < _FEW_ROWS and (rows or label != NONE)]
        if rare:
            yield f"{name}: under {_FEW_ROWS} rows have {list_some(rare)}", ADVICE["rare"]
    rows = findings["duplicates"]["rows"]
    if rows > USUAL_OVERLAP * findings["rows"]:
        yield f"Rows that repeat an earlier one: {rows:,} of {findings['rows']:,}", ADVICE["duplicates"]
    rows = findings["words"]["rows_with_none"]
    if rows:
        yield f"Rows with no words: {rows:,}", ADVICE["no_words"]
