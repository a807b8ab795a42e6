"""Saving a classifier where an earlier one is. The earlier one's rules carry over, and nothing is lost unasked."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.compat.migrations import VERSION, migrated_rules
from khichdi.data.classes import find_class
from khichdi.data.tasks import Task, heads_of
from khichdi.errors import InputError, list_some
from khichdi.fit.rules import Changed, inherit
from khichdi.model.model import Model
from khichdi.rules.rule import Listed, Rule
from khichdi.storage.folder import check_can_write, saved_description
from khichdi.storage.replacing_models import check_same_kind, locked_or_set_aside
from khichdi.storage.restoring import UnknownPartError, check_known, restored


@dataclass(frozen=True)
class Succession:
    folder: Path
    replace: bool = False  # nothing carries over, and the folder may hold any model
    drop_outdated: bool = False  # what cannot carry over is dropped: a threshold, or a rule whose class is gone
    removed: Collection[Listed] = ()  # the rules that the user took away, which must not come back
    check_earlier: Callable[[Path], None] | None = None  # a caller's own reason to spare the folder's model

    def check(self, tasks: Sequence[Task]) -> None:
        """Before a model of these tasks is trained, while there is time to stop."""
        check_can_write(self.folder)
        self._inheritance(tasks, new_thresholds=())

    def save(self, model: Model) -> Changed:
        """Gives the model as it was saved. The folder is read again under its lock, as it may have changed."""
        with locked_or_set_aside(self.folder, model.save):
            new_thresholds = [model.heads[head].name for head in model.thresholds]
            rules, dropped = self._inheritance(model.tasks, new_thresholds)
            heir, warnings = inherit(model, rules)
            heir.save(self.folder)
        kept = sorted(rule.phrase for rule in set(heir.rules) - set(model.rules))
        if kept:
            warnings.insert(0, f"Kept the rules that {self.folder} had: {list_some(kept)}")
        if dropped:
            warnings.append(f"Dropped from {self.folder}: {list_some(dropped)}")
        return Changed(heir, warnings)

    def _inheritance(self, tasks: Sequence[Task], new_thresholds: Collection[str]) -> tuple[list[Rule], list[str]]:
        """The folder's rules as rules of these tasks, and a name for each thing that cannot carry over."""
        if self.replace:
            return [], []
        if self.check_earlier:
            self.check_earlier(self.folder)
        check_same_kind(self.folder, "classifier")
        earlier = _read_earlier(self.folder)
        earlier_heads = heads_of(earlier.tasks)
        has_one_task = len(earlier.tasks) == len(tasks) == 1

        @cache
        def place_of(task: str, label: Any) -> tuple[int, int] | None:
            with suppress(InputError):  # a lone task may have been renamed
                return find_class(tasks, None if has_one_task else task, label)
            return None

        rules = []
        outdated = [f"the threshold of {task}" for task in earlier.thresholds if task not in new_thresholds]
        for rule in earlier.rules:
            listed = rule.listed(earlier_heads)
            if listed in self.removed:
                continue
            if listed.task is None:
                rules.append(rule)
            elif place := place_of(listed.task, listed.label):
                rules.append(Rule(rule.phrase, *place, rule.across_scripts))
            else:
                outdated.append(f"the rule '{rule.described(earlier_heads)}', whose class is gone")
        if outdated and not self.drop_outdated:
            raise InputError(
                f"{self.folder} has what cannot carry over to a new model ({list_some(outdated, 3)}): "
                "give another folder, or add --drop-outdated"
            )
        return rules, outdated


class _Earlier(NamedTuple):
    tasks: Sequence[Task] = ()
    rules: Sequence[Rule] = ()
    thresholds: Sequence[str] = ()  # their heads' names


def _read_earlier(folder: Path) -> _Earlier:
    """From the description alone: that is quick, and training again is the mend for damaged weights."""
    description = saved_description(folder)
    if not description:
        return _Earlier()
    try:
        check_known("format version", [description["version"]], range(1, VERSION + 1))
        if not (description.get("rules") or description.get("thresholds")):
            return _Earlier()
        description = migrated_rules(description)
        tasks = [restored(Task, task) for task in description["tasks"]]
        rules = [Rule.restore(heads_of(tasks), rule) for rule in description.get("rules", [])]
        return _Earlier(tasks, rules, list(description.get("thresholds", {})))
    except (UnknownPartError, KeyError, TypeError, ValueError):
        raise InputError(
            f"the model in {folder} is damaged or from a newer khichdi, so its rules cannot carry over: "
            "give another folder, or add --replace"
        ) from None
