"""Changing a model's rules. Each change gives a new model, and warnings about what may surprise."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

from khichdi.data.classes import find_class, find_heads
from khichdi.errors import InputError, list_some
from khichdi.model.model import Model
from khichdi.rules import TEXT_RULES
from khichdi.rules.rules import Listed, Rule, Rules
from khichdi.tables import spell
from khichdi.text.scanner import Kind
from khichdi.text.sounds import sound_keys
from khichdi.text.tokens import tokenize_all

MOST_RULES, MOST_WORDS, LONGEST_PHRASE = 200_000, 12, 200
_SHORTEST_SOUND = 3  # `gu` would match ko, ku and go
_COMMON_SHARE, _COMMON_COUNT = 0.01, 20


class Changed(NamedTuple):
    model: Model
    warnings: list[str]


def flag(model: Model, phrases: Sequence[str], label: Any, task: str | None, *, across_scripts: bool) -> Changed:
    at, number = find_class(model.tasks, task, label)
    return _made(model, [Rule(phrase, at, number, across_scripts) for phrase in _tidy(phrases)])


def ignore(model: Model, phrases: Sequence[str], *, across_scripts: bool) -> Changed:
    return _made(model, [Rule(phrase, across_scripts=across_scripts) for phrase in _tidy(phrases)])


def remove(model: Model, phrases: Sequence[str], task: str | None) -> Changed:
    """Every rule for these phrases, or only one task's flags."""
    tasks = None if task is None else find_heads(model.tasks, task)
    phrases = _tidy(phrases)
    gone = dict(zip(_words_of(phrases), phrases, strict=True))
    owned = map(tuple, model.rules.tokens)
    found = {
        rule: words
        for rule, words in zip(model.rules, owned, strict=True)
        if words in gone and (tasks is None or rule.task in tasks)
    }
    missing = _quoted(gone[words] for words in sorted(gone.keys() - found.values()))
    if not found:
        raise InputError(f"there is no rule for {missing}: `khichdi rules MODEL` lists them")
    warnings = [f"There is no rule for {missing}"] if missing else []
    return _changed(model, [rule for rule in model.rules if rule not in found], warnings)


def copy(model: Model, other: Model) -> Changed:
    """Take over another model's rules."""
    if not other.rules:
        raise InputError("the model to copy from has no rules")
    return add_listed(model, [rule.listed(other.heads) for rule in other.rules])


def add_listed(model: Model, listing: Iterable[Listed]) -> Changed:
    """Classes are matched by name, within the task of the same name if the model has one."""
    names = [task.name for task in model.tasks]

    @cache
    def place_of(task: str, label: Any) -> tuple[int, int]:
        return find_class(model.tasks, task if task in names else None, label, "add those flags anew")

    rules = []
    for _, phrase, task, label, across_scripts in listing:
        at, number = (None, None) if task is None else place_of(task, label)
        rules.append(Rule(phrase, at, number, across_scripts))
    return _added(model, rules)


def inherit(model: Model, older: Iterable[Rule]) -> Changed:
    """Add older rules, except where the model's own contradict them."""
    older = Rules(older)
    if set(older) <= set(model.rules):
        return Changed(model, [])
    merged = _added(model.with_rules(Rules()), [*older, *model.rules]).model
    return _changed(model, merged.rules, [])


def _made(model: Model, new: Sequence[Rule]) -> Changed:
    """One word that matches by sound may match far more than was meant. Several in a row seldom do."""
    heard = [rule.phrase for rule in new if rule.across_scripts]
    words = {phrase: own[0] for phrase, own in zip(heard, _words_of(heard), strict=True) if len(own) == 1}
    keys = sound_keys(list(words.values())) if words else []
    short = [phrase for phrase, key in zip(words, keys, strict=True) if 0 < len(key) < _SHORTEST_SOUND]
    for phrase in short:
        del words[phrase]
    as_written = set(short)
    changed = _added(
        model, [replace(each, across_scripts=False) if each.phrase in as_written else each for each in new]
    )
    found = {
        "Too short to match by sound, so add each spelling that should match": _quoted(short),
        "These sound like a common word, and will match it too (see --on)": list_some(_common(model, words)),
    }
    return Changed(changed.model, changed.warnings + _warnings(found))


def _common(model: Model, words: dict[str, str]) -> list[str]:
    """Of these phrases, each with its word, those whose sound many training texts held. The commonest first."""
    if not words:
        return []
    counts, shares = model.ensemble.quickest.texts_sounding_like(list(words.values()))
    ranked = sorted(zip(shares.tolist(), counts.tolist(), words, strict=True), reverse=True)
    return [
        f"{phrase!r} ({share:.0%} of training texts)"
        for share, count, phrase in ranked
        if share >= _COMMON_SHARE and count >= _COMMON_COUNT
    ]


def _warnings(found: dict[str, str]) -> list[str]:
    return [f"{cause}: {which}" for cause, which in found.items() if which]


def _added(model: Model, new: Sequence[Rule]) -> Changed:
    """A phrase is ignored, or flagged as one class of each task. A new rule replaces those that it contradicts."""
    if not new:
        raise InputError("give at least one word or phrase")
    phrases = [rule.phrase for rule in new]
    words = _words_of(phrases)
    for phrase, own in zip(phrases, words, strict=True):
        if len(own) > MOST_WORDS or len(phrase) > LONGEST_PHRASE:
            raise InputError(
                f"{phrase[:40]!r}… is over a rule's limit of {MOST_WORDS} words or {LONGEST_PHRASE} characters: "
                "give one word or phrase at a time, or one a line"
            )
    wordless = _quoted(phrase for phrase, own in zip(phrases, words, strict=True) if not own)
    if not any(words):
        raise InputError(f"there is no word in {wordless}: a rule needs letters, digits or emoji")
    by_words: dict[tuple, dict[int | None, Rule]] = {}
    replaced = []
    for rule, own in zip([*model.rules, *new], [*map(tuple, model.rules.tokens), *words], strict=True):
        by_task = by_words.setdefault(own, {})
        gone = [by_task.pop(task) for task in list(by_task) if None in (task, rule.task) or task == rule.task]
        replaced += [each.described(model.heads) for each in gone if (each.task, each.label) != (rule.task, rule.label)]
        by_task[rule.task] = rule
    rules = [rule for own, by_task in by_words.items() if own for rule in by_task.values()]
    if len(rules) > MOST_RULES:
        raise InputError(f"that makes {len(rules):,} rules, and the limit is {MOST_RULES:,}")
    marks = tokenize_all(phrases, [Kind.PUNCTUATION], TEXT_RULES)
    reads = [f"{each!r} as {' '.join(own)!r}" for each, own in compress(zip(phrases, words, strict=True), marks) if own]
    unreachable = _unreachable(rules) - _unreachable(model.rules)
    found = {
        "Left out, as they hold no word": wordless,
        "Punctuation does not count, so the rules read": list_some(reads),
        "Replaced": list_some(replaced),
        "These flags hold an ignored word, and so never match": _quoted(sorted(unreachable)),
    }
    return _changed(model, rules, _warnings(found))


def _changed(model: Model, rules: Iterable[Rule], warnings: list[str]) -> Changed:
    """In one order, so that the same rules give the same folder."""
    ordered = Rules(sorted(rules, key=lambda rule: (rule.task is None, rule.task, rule.label, rule.phrase)))
    tasks = {rule.task for rule in set(ordered) ^ set(model.rules)}
    for at, threshold in model.thresholds.items():
        if tasks & {at, None}:
            label = spell(model.heads[at].labels[threshold.label])
            warnings.append(f"The threshold for {label} was chosen with other rules: set it again to keep its promise")
    return Changed(model.with_rules(ordered), warnings)


def _unreachable(rules: Sequence[Rule]) -> set[str]:
    flags = [rule.phrase for rule in rules if rule.task is not None]
    ignored = Rules(rule for rule in rules if rule.task is None)
    return {flags[row] for row in ignored.read(flags).shifts} if flags and ignored else set()


def _tidy(phrases: Iterable[str]) -> list[str]:
    return [tidy for phrase in phrases if (tidy := " ".join(phrase.split()))]


def _words_of(phrases: Sequence[str]) -> list[tuple[str, ...]]:
    return list(map(tuple, tokenize_all(phrases, text_rules=TEXT_RULES)))


def _quoted(phrases: Iterable[str]) -> str:
    return list_some(list(map(repr, phrases)))
