"""One word rule: as a model holds it, as a user sees it, and as a folder stores it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from khichdi.compat.text_rules import TEXT_RULES_OF_OLD_WORD_RULES
from khichdi.data.tasks import TaskHead
from khichdi.storage.restoring import check_known, check_text_rules
from khichdi.tables import spell
from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.tokens import tokenize_all

# Two phrases are the same rule if this version gives them the same words. Each rule matches by a version of its own.
COMPARING_TEXT_RULES = TEXT_RULES_OF_OLD_WORD_RULES
_STORED_KEYS = ("phrase", "task", "label", "across_scripts", "text_rules")

PhraseWords = tuple[str, ...]


class Listed(NamedTuple):
    """A rule as a user sees it."""

    action: str  # "flag" or "ignore"
    phrase: str
    task: str | None
    label: Any
    across_scripts: bool


@dataclass(frozen=True)
class Rule:
    """With a head it flags its phrase as one of that head's classes. With none, the phrase is ignored."""

    phrase: str  # as the user wrote it
    head: int | None = None
    label: int | None = None
    across_scripts: bool = False
    text_rules: int = field(default=LATEST_TEXT_RULES, compare=False)  # for ever, whatever its model's are

    @property
    def is_flag(self) -> bool:
        return self.head is not None

    def listed(self, heads: Sequence[TaskHead]) -> Listed:
        if self.head is None or self.label is None:
            return Listed("ignore", self.phrase, task=None, label=None, across_scripts=self.across_scripts)
        head = heads[self.head]
        return Listed("flag", self.phrase, head.task, head.labels[self.label], self.across_scripts)

    def described(self, heads: Sequence[TaskHead]) -> str:
        if not self.is_flag:
            return f"ignore {self.phrase}"
        return f"flag {self.phrase} as {spell(self.listed(heads).label)}"

    def stored(self, heads: Sequence[TaskHead]) -> dict[str, Any]:
        description: dict[str, Any] = {"phrase": self.phrase}
        if self.head is not None:
            description |= {"task": heads[self.head].name, "label": self.label}
        if self.across_scripts:
            description["across_scripts"] = True
        return description | {"text_rules": self.text_rules}

    @classmethod
    def restore(cls, heads: Sequence[TaskHead], description: dict[str, Any]) -> Self:
        check_known("key", description, _STORED_KEYS)
        check_text_rules(description)
        fields = dict(description)
        head = None
        labels: Sequence[int | None] = [None]
        if "task" in fields:
            head = [known.name for known in heads].index(fields.pop("task"))
            labels = range(len(heads[head].labels))
        rule = cls(head=head, **fields)
        if not isinstance(rule.phrase, str) or rule.label not in labels:
            raise ValueError("a rule does not fit its task")
        return rule


def words_of(phrases: Iterable[str]) -> list[PhraseWords]:
    """The words by which phrases are compared."""
    return list(map(tuple, tokenize_all(phrases, text_rules=COMPARING_TEXT_RULES)))
