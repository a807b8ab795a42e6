"""The words that drove a prediction, for any model: those whose removal lowers its log-odds most, and rules."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.batches import in_batches
from khichdi.errors import InputError
from khichdi.model.model import Model
from khichdi.model.stages.by_passage import ByPassage
from khichdi.model.stages.stage import Stage, logits_of
from khichdi.model.stages.windowed import Windowed
from khichdi.model.stages.word_rules import WordRules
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
    rule: str | None = None  # that matched here. The weight is then 1 for a flag, and 0 for an ignored phrase

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


_ByText = list[list[list[Reason]]]  # by text, then by head
_Spans = dict[tuple[int, int], Sequence[int]]  # by text and head, a start and an end


def explain(model: Model, texts: Sequence[str], most: int = MOST_REASONS) -> list[list[list[Reason]]]:
    """By head and text: every place of the `most` strongest words, the strongest first."""
    if not isinstance(most, Integral) or most < 1:
        raise InputError(f"most must be a whole number from 1, not {most!r}")
    by_text: _ByText = []
    for batch in in_batches(texts, len):
        for start in range(0, len(batch), _TEXTS_AT_ONCE):
            by_text += _explain_batch(model, Batch(batch[start : start + _TEXTS_AT_ONCE]), most)
    return [[by_head[head] for by_head in by_text] for head in range(len(model.heads))]


def _explain_batch(model: Model, batch: Batch, most: int) -> _ByText:
    """The reasons are found in the repaired text, and index the one that the user gave."""
    texts = repaired_all(batch)
    classes = np.transpose([predictions.classes for predictions in model.predict(texts)])
    by_text = _Explainer(classes, model.ensemble.text_rules, most).reasons(model.chain, texts)
    for text, by_head in zip(texts, by_text, strict=True):
        if isinstance(text, Settled):
            by_head[:] = [[_before_repair(reason, text) for reason in reasons] for reasons in by_head]
    return by_text


def _before_repair(reason: Reason, text: Settled) -> Reason:
    word, start, end = written_span(text, reason.start, reason.end)
    return reason._replace(word=word, start=start, end=end)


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
        starts = [self.start, *(token.end for token in tokens)]
        ends = [*(token.start for token in tokens), self.end]
        return " ".join(self.text[start:end] for start, end in zip(starts, ends, strict=True))

    def trials(self) -> list[str]:
        """The passage, then the passage without each distinct word."""
        return [self.without(left_out) for left_out in [[], *self.places()]]


@dataclass(frozen=True)
class _Explainer:
    """Goes down a chain of stages. Each says which part of a text the next one is to answer for."""

    classes: NDArray[np.int64]  # (texts, heads): the predictions to explain
    text_rules: int
    most: int

    def reasons(self, stage: Stage, texts: Sequence[str]) -> _ByText:
        match stage:
            case WordRules():
                return self._through_rules(stage, texts)
            case Windowed():
                return self._by_leaving_out(stage.inner, texts, self._deciding_windows(stage, texts))
            case ByPassage():
                return self._by_leaving_out(stage.inner, texts, self._deciding_passages(stage, texts))
        return self._by_leaving_out(stage, texts, {})

    def _through_rules(self, stage: WordRules, texts: Sequence[str]) -> _ByText:
        """Where a flag decided, the model's own words drove nothing, and are left out."""
        findings = stage.rules.read(texts)
        by_text = self.reasons(stage.inner, findings.texts)
        for row in findings.shifts:
            for reasons in by_text[row]:
                for at, reason in enumerate(reasons):
                    start, end = findings.as_written(row, reason.start, reason.end)
                    reasons[at] = Reason(texts[row][start:end], start, end, reason.weight)
        for head, classes in enumerate(self.classes.T):
            for row in findings.flags(head).rows.tolist():
                by_text[row][head].clear()
            for row, (rule, start, end) in findings.hits(head, classes):
                weight = 1.0 if rule.is_flag else 0.0
                by_text[row][head].append(
                    Reason(texts[row][start:end], start, end, weight, rule.described(stage.heads))
                )
        return by_text

    def _deciding_windows(self, stage: Windowed, texts: Sequence[str]) -> _Spans:
        """Wherever a predicted class owes more to the windows than to the whole text."""
        windows = stage.windows_of(texts)
        by_head = logits_of(stage.inner, windows.batch)
        spans: _Spans = {}
        for head, anywhere in enumerate(stage.anywhere):
            deciding = windows.deciding(by_head[head], anywhere) if anywhere else {}
            spans |= {(row, head): span for (row, label), span in deciding.items() if label == self.classes[row, head]}
        return spans

    def _deciding_passages(self, stage: ByPassage, texts: Sequence[str]) -> _Spans:
        """A head that found no harm shares the first head's, as each passage costs the encoder many trials."""
        worst, _ = stage.worst_passages(texts)
        spans: _Spans = {}
        for (row, head), label in np.ndenumerate(self.classes):
            passage = worst[head if label == stage.harmful[head] else 0][row]
            spans[row, head] = passage.start, passage.end
        return spans

    def _by_leaving_out(self, stage: Stage, texts: Sequence[str], spans: _Spans) -> _ByText:
        passages = [self._passages(stage, text, row, spans) for row, text in enumerate(texts)]
        trials: list[str] = []
        trials_of: dict[tuple[int, int, int], slice] = {}  # heads often share a passage
        for row, by_head in enumerate(passages):
            for passage in by_head:
                if (row, passage.start, passage.end) not in trials_of:
                    first = len(trials)
                    trials += passage.trials()
                    trials_of[row, passage.start, passage.end] = slice(first, len(trials))
        logits = logits_of(stage, trials)

        def reasons_in(passage: _Passage, row: int, head: int) -> list[Reason]:
            trial_logits = logits[head][trials_of[row, passage.start, passage.end]]
            return _strongest_words(passage, _log_odds(trial_logits, self.classes[row, head]), self.most)

        return [
            [reasons_in(passage, row, head) for head, passage in enumerate(by_head)]
            for row, by_head in enumerate(passages)
        ]

    def _passages(self, stage: Stage, text: str, row: int, spans: _Spans) -> list[_Passage]:
        """For each head: that of its span, if it has one, or else the strongest."""
        tokens = tokens_of(text, self.text_rules)
        heads = range(len(self.classes[row]))
        passages = {}
        for head in heads:
            if (row, head) in spans:
                start, end = spans[row, head]
                passages[head] = _Passage(text, start, end, [token for token in tokens if start <= token.start < end])
        if len(passages) < len(heads):
            passages = dict(enumerate(self._strongest_passages(stage, text, tokens, row))) | passages
        return [passages[head] for head in heads]

    def _strongest_passages(self, stage: Stage, text: str, tokens: list[Token], row: int) -> list[_Passage]:
        """For each head, the one that scores highest for its predicted class."""
        classes = self.classes[row]
        if len(tokens) <= _PASSAGE_WORDS:
            return [_Passage(text, 0, len(text), tokens)] * len(classes)
        count = -(-len(tokens) // _PASSAGE_WORDS)
        runs = (tokens[at * len(tokens) // count : (at + 1) * len(tokens) // count] for at in range(count))
        passages = [_Passage(text, run[0].start, run[-1].end, run) for run in runs]
        by_head = logits_of(stage, [passage.without([]) for passage in passages])
        return [passages[_log_odds(logits, label).argmax()] for logits, label in zip(by_head, classes, strict=True)]


def _strongest_words(passage: _Passage, log_odds: NDArray, most: int) -> list[Reason]:
    """log_odds: of the passage's trials."""
    falls = (log_odds[0] - log_odds[1:]).round(_DECIMALS)
    places = passage.places()
    return [
        Reason(passage.text[token.start : token.end], token.start, token.end, float(falls[word]))
        for word in np.argsort(-falls, kind="stable")[:most]
        if falls[word] >= _LEAST_WEIGHT
        for token in places[word]
    ]


def _log_odds(logits: NDArray, label: int) -> NDArray[np.float64]:
    """(rows, classes) to (rows,). Unlike a probability, they still move when the model is sure."""
    return logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, 1), 1, dtype=np.float64)
