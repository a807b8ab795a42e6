"""Adding and removing word rules. Each edit gives new rules, and warnings about what may surprise."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from khichdi.data.classes import find_class, find_heads
from khichdi.data.tasks import Task, TaskHead
from khichdi.errors import InputError, list_some
from khichdi.rules.rule import COMPARING_TEXT_RULES, Listed, PhraseWords, Rule, words_of
from khichdi.rules.rules import Rules
from khichdi.text.scans import Kind
from khichdi.text.tokens import tokenize_all

_MOST_RULES = 200_000
_MOST_WORDS = 12
_LONGEST_PHRASE = 200


class Edited(NamedTuple):
    rules: Rules
    warnings: list[str]


def tidied(phrases: Iterable[str]) -> list[str]:
    """With single spaces, and without the blank ones."""
    return [" ".join(phrase.split()) for phrase in phrases if phrase.strip()]


def rules_from_listing(listing: Iterable[Listed], tasks: Sequence[Task]) -> list[Rule]:
    """Classes are matched by name, within the task of the same name if there is one."""
    names = [task.name for task in tasks]

    @cache
    def head_and_class(task: str | None, label: Any) -> tuple[int | None, int | None]:
        if task is None:
            return None, None
        return find_class(tasks, task if task in names else None, label, mend="add those flags anew")

    return [Rule(row.phrase, *head_and_class(row.task, row.label), row.across_scripts) for row in listing]


def added(rules: Rules, new: Sequence[Rule], heads: Sequence[TaskHead]) -> Edited:
    """A phrase is ignored, or flagged as one class of each head. A new rule replaces those that it contradicts."""
    phrases = [rule.phrase for rule in new]
    new_words = words_of(phrases)
    _check_phrases(phrases, new_words)
    merged, replaced = _merged([*rules, *new], [*rules.words, *new_words])
    if len(merged) > _MOST_RULES:
        raise InputError(f"that makes {len(merged):,} rules, and the limit is {_MOST_RULES:,}")
    wordless = [phrase for phrase, words in zip(phrases, new_words, strict=True) if not words]
    unreachable = _unreachable_flags(merged) - _unreachable_flags(rules)
    warnings = [
        *warning("Left out, as they hold no word", quoted(wordless)),
        *warning("Punctuation does not count, so the rules read", _without_punctuation(phrases, new_words)),
        *warning("Replaced", [rule.described(heads) for rule in replaced]),
        *warning("These flags hold an ignored word, and so never match", quoted(sorted(unreachable))),
    ]
    return Edited(_in_order(merged), warnings)


def removed(rules: Rules, phrases: Sequence[str], tasks: Sequence[Task], task: str | None) -> Edited:
    """Without every rule for these phrases, or only without one task's flags."""
    heads = None if task is None else find_heads(tasks, task)
    phrases = tidied(phrases)
    unwanted = dict(zip(words_of(phrases), phrases, strict=True))
    kept = []
    found = set()
    for rule, words in zip(rules, rules.words, strict=True):
        if words in unwanted and (heads is None or rule.head in heads):
            found.add(words)
        else:
            kept.append(rule)
    missing = list_some(quoted(unwanted[words] for words in sorted(unwanted.keys() - found)))
    if not found:
        raise InputError(f"there is no rule for {missing}: `khichdi rules MODEL` lists them")
    return Edited(_in_order(kept), [f"There is no rule for {missing}"] if missing else [])


def warning(cause: str, cases: Sequence[str]) -> list[str]:
    """One line, or none if there is no such case."""
    return [f"{cause}: {list_some(cases)}"] if cases else []


def quoted(phrases: Iterable[str]) -> list[str]:
    return list(map(repr, phrases))


def _check_phrases(phrases: Sequence[str], all_words: Sequence[PhraseWords]) -> None:
    if not phrases:
        raise InputError("give at least one word or phrase")
    for phrase, words in zip(phrases, all_words, strict=True):
        if len(words) > _MOST_WORDS or len(phrase) > _LONGEST_PHRASE:
            raise InputError(
                f"{phrase[:40]!r}… is over a rule's limit of {_MOST_WORDS} words or {_LONGEST_PHRASE} characters: "
                "give one word or phrase at a time, or one a line"
            )
    if not any(all_words):
        raise InputError(f"there is no word in {list_some(quoted(phrases))}: a rule needs letters, digits or emoji")


def _merged(rules: Sequence[Rule], all_words: Sequence[PhraseWords]) -> tuple[list[Rule], list[Rule]]:
    """The rules that stay, and those that a later one contradicts. A rule with no word goes."""
    by_words: dict[PhraseWords, list[Rule]] = {}
    replaced = []
    for rule, words in zip(rules, all_words, strict=True):
        staying = []
        for earlier in by_words.get(words, []):
            if earlier.is_flag and rule.is_flag and earlier.head != rule.head:
                staying.append(earlier)
            elif (earlier.head, earlier.label) != (rule.head, rule.label):
                replaced.append(earlier)
        by_words[words] = [*staying, rule]
    by_words.pop((), None)
    return [rule for staying in by_words.values() for rule in staying], replaced


def _in_order(rules: Iterable[Rule]) -> Rules:
    """So that the same rules give the same folder."""
    return Rules(sorted(rules, key=lambda rule: (not rule.is_flag, rule.head, rule.label, rule.phrase)))


def _without_punctuation(phrases: Sequence[str], all_words: Sequence[PhraseWords]) -> list[str]:
    """How those are read that have some."""
    all_marks = tokenize_all(phrases, [Kind.PUNCTUATION], COMPARING_TEXT_RULES)
    return [
        f"{phrase!r} as {' '.join(words)!r}"
        for phrase, words, marks in zip(phrases, all_words, all_marks, strict=True)
        if words and marks
    ]


def _unreachable_flags(rules: Sequence[Rule]) -> set[str]:
    flagged = [rule.phrase for rule in rules if rule.is_flag]
    ignoring = Rules(rule for rule in rules if not rule.is_flag)
    if not (flagged and ignoring):
        return set()
    return {flagged[row] for row in ignoring.read(flagged).shifts}
