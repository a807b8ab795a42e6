"""Leaving one word out shows nothing while nine others swear. So a flagged comment loses, in turn:

1. the phrases that rules flag;
2. every word that is abusive by itself;
3. if it is still flagged, as a threat in plain words is, the words most to blame, until it passes.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from khichdi.data.batches import in_batches
from khichdi.data.tasks import YES
from khichdi.model.harm import Harm
from khichdi.model.masks.blame import most_to_blame
from khichdi.model.masks.comment import Comment
from khichdi.model.masks.judge import Judge
from khichdi.model.masks.words import Candidates, Span
from khichdi.model.model import Model
from khichdi.rules.rules import Rules
from khichdi.text.mojibake import as_written, repaired_all
from khichdi.text.words import Batch

# The log-odds by which an abusive word outscores an empty text, chosen on dev rows.
_LEAST_EVIDENCE = 3.0  # if the model flags the word alone. Some models flag nearly anything
_PLAIN_EVIDENCE = 6.0  # if it does not, as under a strict threshold
_GROWTH = 4  # each round stars one more word for so many that are starred, so that rounds stay few


def mask(model: Model, texts: Sequence[str], harm: Harm) -> list[str]:
    """Each text, with the words starred that make the model flag it."""
    return [text for batch in in_batches(texts, len) for text in _mask_batch(model, Batch(batch), harm)]


def _mask_batch(model: Model, batch: Batch, harm: Harm) -> list[str]:
    texts = repaired_all(batch)
    is_flagged = harm.is_flagged(model.predict(texts))
    comments = {row: Comment(texts[row]) for row in np.flatnonzero(is_flagged).tolist()}
    if comments:
        flagged = list(comments.values())
        judge = Judge(model.with_rules(Rules()), harm)
        _apply_rules(model, harm, flagged)
        _star_abusive_words(judge, flagged)
        _star_until_they_pass(judge, flagged)
    return [comments[row].masked() if row in comments else as_written(text) for row, text in enumerate(batch)]


def _apply_rules(model: Model, harm: Harm, comments: Sequence[Comment]) -> None:
    if not model.rules:
        return
    harmful = {(harm.head, number) for number in harm.classes}
    if model.implication and (model.implication.head, model.implication.label) in harmful:
        harmful |= {(cause, YES) for cause in model.implication.causes}
    findings = model.rules.read(Batch(comment.text for comment in comments))
    for head, number in harmful:
        for row, (rule, start, end) in findings.hits(head, np.full(len(comments), number)):
            (comments[row].starred if rule.is_flag else comments[row].spared).add(Span(start, end))


def _star_abusive_words(judge: Judge, comments: Sequence[Comment]) -> None:
    rests = [comment.rest() for comment in comments]
    by_comment = [Candidates.of(rest, judge.text_rules) for rest in rests]
    verdicts = judge.verdicts_on_parts([list(candidates.written.values()) for candidates in by_comment])
    of_nothing = judge.verdicts([""])[""].odds
    abusive = {
        word
        for word, (odds, is_flagged) in verdicts.items()
        if odds - of_nothing >= (_LEAST_EVIDENCE if is_flagged else _PLAIN_EVIDENCE)
    }
    for comment, candidates in zip(comments, by_comment, strict=True):
        odds = {span: verdicts[word].odds for span, word in candidates.written.items()}
        spans = [*candidates.words, *candidates.disguised_words(odds)]
        comment.starred.update(span for span in spans if candidates.written[span] in abusive)


def _star_until_they_pass(judge: Judge, comments: Sequence[Comment]) -> None:
    comments = list(compress(comments, _are_flagged(judge, comments)))
    waiting = list(zip(comments, most_to_blame(judge, [comment.rest() for comment in comments]), strict=True))
    starred = 0
    while waiting:
        more = 1 + starred // _GROWTH
        for comment, suspects in waiting:
            comment.starred.update(*suspects[starred : starred + more])
        starred += more
        waiting = [(comment, suspects) for comment, suspects in waiting if len(suspects) > starred]
        waiting = list(compress(waiting, _are_flagged(judge, [comment for comment, _ in waiting])))


def _are_flagged(judge: Judge, comments: Sequence[Comment]) -> list[bool]:
    rests = [comment.rest() for comment in comments]
    verdicts = judge.verdicts(rests)
    return [verdicts[rest].is_flagged for rest in rests]
