"""Changing a model's word rules. Each change gives a new model, and warnings about what may surprise."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from khichdi.data.classes import find_class
from khichdi.errors import InputError
from khichdi.model.model import Model
from khichdi.rules.by_sound import checked_sounds
from khichdi.rules.editing import added, removed, rules_from_listing, tidied
from khichdi.rules.rule import Listed, Rule
from khichdi.rules.rules import Rules
from khichdi.tables import spell


class Changed(NamedTuple):
    model: Model
    warnings: list[str]


def flag(model: Model, phrases: Sequence[str], label: Any, task: str | None, *, across_scripts: bool) -> Changed:
    head, number = find_class(model.tasks, task, label)
    return _add_new(model, [Rule(phrase, head, number, across_scripts) for phrase in tidied(phrases)])


def ignore(model: Model, phrases: Sequence[str], *, across_scripts: bool) -> Changed:
    return _add_new(model, [Rule(phrase, across_scripts=across_scripts) for phrase in tidied(phrases)])


def remove(model: Model, phrases: Sequence[str], task: str | None) -> Changed:
    """Every rule for these phrases, or only one task's flags."""
    return _changed(model, *removed(model.rules, phrases, model.tasks, task))


def copy(model: Model, other: Model) -> Changed:
    """Take over another model's rules."""
    if not other.rules:
        raise InputError("the model to copy from has no rules")
    return add_listed(model, [rule.listed(other.heads) for rule in other.rules])


def add_listed(model: Model, listing: Iterable[Listed]) -> Changed:
    new = rules_from_listing(listing, model.tasks)
    return _changed(model, *added(model.rules, new, model.heads))


def inherit(model: Model, older: Iterable[Rule]) -> Changed:
    """Add older rules, except where the model's rules contradict them."""
    older = Rules(older)
    if set(older) <= set(model.rules):
        return Changed(model, [])
    merged = added(Rules(), [*older, *model.rules], model.heads)
    return _changed(model, merged.rules, [])


def _add_new(model: Model, new: Sequence[Rule]) -> Changed:
    new, sound_warnings = checked_sounds(new, model.ensemble.quickest.texts_sounding_like)
    changed = _changed(model, *added(model.rules, new, model.heads))
    return Changed(changed.model, changed.warnings + sound_warnings)


def _changed(model: Model, rules: Rules, warnings: list[str]) -> Changed:
    differing = set(rules) ^ set(model.rules)
    outdated = []
    for head, threshold in model.thresholds.items():
        if any(not rule.is_flag or rule.head == head for rule in differing):
            label = spell(model.heads[head].labels[threshold.label])
            outdated.append(f"The threshold for {label} was chosen with other rules: set it again to keep its promise")
    return Changed(model.with_rules(rules), warnings + outdated)
