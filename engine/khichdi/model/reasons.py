"""The words that drove a prediction, for any model: those whose removal lowers its log-odds most, and rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import in_batches
from khichdi.errors import InputError
from khichdi.model.model import Model
from khichdi.model.windows import Windows
from khichdi.text.mojibake import Settled, repaired_all, written_span
from khichdi.text.tokens import Token, tokens_of
from khichdi.text.words import Batch

MOST_REASONS = 5
# Leaving each word out costs the square of the length, so a long text is explained by one passage.
_PASSAGE_WORDS = 64
_TEXTS_AT_ONCE = 200
_LEAST_WEIGHT = 1e-3  # above rounding noise
_DECIMALS = 4


class Reason(NamedTuple):
    word: str  # as it was written: text[start:end]
    start: int
    end: int
    weight: float  # the fall in the predicted class's log-odds when the word is left out wherever it stands

    @property
    def rule(self) -> str | None:
        """The rule that matched here. It is no field, as a reason unpacks into four."""
        return None

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | ({"rule": self.rule} if self.rule else {})


class RuleReason(Reason):
    """Its weight is 1 for a flag, and 0 for an ignored phrase."""

    rule = ""

    def __repr__(self) -> str:
        return f"{repr(Reason(*self)).removesuffix(')')}, rule={self.rule!r})"


class _Passage(NamedTuple):
    text: str  # the whole
    start: int
    end: int
    tokens: list[Token]

    def places(self) -> list[list[Token]]:
        """Each distinct word's. A linear model counts a word once, so to remove one copy would change nothing."""
        by_word = defaultdict(list)
        for token in self.tokens:
            by_word[token].append(token)
        return list(by_word.values())

    def without(self, tokens: Sequence[Token]) -> str:
        starts, ends = [self.start, *(token.end for token in tokens)], [*(token.start for token in tokens), self.end]
        return " ".join(self.text[start:end] for start, end in zip(starts, ends, strict=True))


def explain(model: Model, texts: Sequence[str], most: int = MOST_REASONS) -> list[list[list[Reason]]]:
    """By task and text: every place of the `most` strongest words, the strongest first."""
    if not isinstance(most, Integral) or most < 1:
        raise InputError(f"most must be a whole number from 1, not {most!r}")
    by_text = [
        reasons
        for batch in in_batches(texts, len)
        for at in range(0, len(batch), _TEXTS_AT_ONCE)
        for reasons in _as_written(model, batch[at : at + _TEXTS_AT_ONCE], most)
    ]
    return [[reasons[task] for reasons in by_text] for task in range(len(model.tasks))]


def _as_written(model: Model, texts: Sequence[str], most: int) -> list[list[list[Reason]]]:
    """Each text's reasons, by task. They are found in the repaired text, and index the one that the user gave."""
    texts = repaired_all(Batch(texts))
    by_text = _with_rules(model, texts, most)
    for text, by_task in zip(texts, by_text, strict=True):
        if isinstance(text, Settled):
            by_task[:] = [[_moved(reason, text) for reason in reasons] for reasons in by_task]
    return by_text


def _moved(reason: Reason, text: Settled) -> Reason:
    moved = type(reason)(*written_span(text, reason.start, reason.end), reason.weight)
    if isinstance(moved, RuleReason):
        moved.rule = reason.rule or ""
    return moved


def _with_rules(model: Model, texts: Sequence[str], most: int) -> list[list[list[Reason]]]:
    """Each text's reasons, by task. Where a flag decided, the model's own words drove nothing, and are left out."""
    classes = np.transpose([each.classes for each in model.predict(texts)])
    if not model.rules:
        return list(_explain(model, texts, classes, most))
    reading = model.rules.read(texts)
    by_text = list(_explain(model, reading.texts, classes, most))
    for row in reading.shifts:
        for own in by_text[row]:
            spans = [(*reading.as_written(row, each.start, each.end), each.weight) for each in own]
            own[:] = [Reason(texts[row][start:end], start, end, weight) for start, end, weight in spans]
    for task in range(len(model.tasks)):
        for row in reading.flags(task).rows.tolist():
            by_text[row][task].clear()
        for row, (rule, start, end) in reading.hits(task, classes[:, task]):
            reason = RuleReason(texts[row][start:end], start, end, float(rule.task is not None))
            reason.rule = rule.described(model.tasks)
            by_text[row][task].append(reason)
    return by_text


def _explain(model: Model, texts: Sequence[str], classes: NDArray, most: int) -> Iterator[list[list[Reason]]]:
    """classes: (texts, tasks)."""
    chosen = [_strongest_passages(model, text, own) for text, own in zip(texts, classes, strict=True)]
    for row, task, (start, end) in _deciding_windows(model, texts, classes):
        tokens = [token for token in tokens_of(texts[row], model.text_rules) if start <= token.start < end]
        chosen[row][task] = _Passage(texts[row], start, end, tokens)
    distinct = [{(passage.start, passage.end): passage for passage in own} for own in chosen]
    trials = [
        [passage.without(gone) for gone in [[], *passage.places()]] for own in distinct for passage in own.values()
    ]
    logits = model.whole_logits([text for own in trials for text in own])
    ends = np.cumsum(list(map(len, trials)))
    rows = (slice(end - len(own), end) for own, end in zip(trials, ends, strict=True))
    for passages, by_span, labels in zip(chosen, distinct, classes, strict=True):
        rows_of = dict(zip(by_span, islice(rows, len(by_span)), strict=True))
        yield [
            _strongest_words(passage, _log_odds(own[rows_of[passage.start, passage.end]], label), most)
            for passage, own, label in zip(passages, logits, labels, strict=True)
        ]


def _deciding_windows(model: Model, texts: Sequence[str], classes: NDArray) -> Iterator[tuple[int, int, list[int]]]:
    """The text, the task and the span, wherever a predicted class owes more to the windows than to the whole text."""
    if not any(output.anywhere for output in model.outputs):
        return
    windows = Windows.of(texts, model.text_rules, model.usual_windows)
    by_output = zip(model.outputs, model.whole_logits(texts), model.whole_logits(windows.texts), strict=True)
    for task, (output, whole, parts) in enumerate(by_output):
        spans = windows.deciding(whole, parts, output.anywhere) if output.anywhere else {}
        yield from ((row, task, span) for (row, label), span in spans.items() if label == classes[row, task])


def _strongest_passages(model: Model, text: str, classes: NDArray) -> list[_Passage]:
    """For each task, the one that scores highest for its predicted class."""
    tokens = tokens_of(text, model.text_rules)
    if len(tokens) <= _PASSAGE_WORDS:
        return [_Passage(text, 0, len(text), tokens)] * len(classes)
    count = -(-len(tokens) // _PASSAGE_WORDS)
    runs = (tokens[at * len(tokens) // count : (at + 1) * len(tokens) // count] for at in range(count))
    passages = [_Passage(text, run[0].start, run[-1].end, run) for run in runs]
    logits = model.whole_logits([passage.without([]) for passage in passages])
    return [passages[_log_odds(own, label).argmax()] for own, label in zip(logits, classes, strict=True)]


def _strongest_words(passage: _Passage, log_odds: NDArray, most: int) -> list[Reason]:
    """log_odds: of the passage, then of the passage without each distinct word."""
    falls, places = (log_odds[0] - log_odds[1:]).round(_DECIMALS), passage.places()
    return [
        Reason(passage.text[token.start : token.end], token.start, token.end, float(falls[word]))
        for word in np.argsort(-falls, kind="stable")[:most]
        if falls[word] >= _LEAST_WEIGHT
        for token in places[word]
    ]


def _log_odds(logits: NDArray, label: int) -> NDArray[np.float64]:
    """(rows, classes) to (rows,). Unlike a probability, they still move when the model is sure."""
    return logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, 1), 1, dtype=np.float64)
