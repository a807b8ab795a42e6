"""Values inside nested records. Each is a column with a dotted name, such as `snippet.textOriginal`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

ANNOTATIONS = ("annotations", "completions")  # keys whose list has an object for each annotator
ANSWER_KEYS = ("choices", "rating", "label", "labels")  # keys under which an annotator's labels stand
_NOT_THE_TRUTH = frozenset(["predictions", "prediction", "drafts"])  # a model's answers, and unfinished ones
_SPAN_STARTS = ("start", "start_offset")
_QUESTION = "from_name"  # the key by which Label Studio tells its questions apart
# An object whose keys are ids or dates would otherwise give columns without end.
_MOST_FIELDS, _DEEPEST = 1000, 16


class Field(NamedTuple):
    keys: tuple[str, ...]  # from the record down to the value
    question: str | None = None  # if given, the answers to any other question are left out

    @property
    def name(self) -> str:
        return self.question or ".".join(self.keys)

    @property
    def is_tentative(self) -> bool:
        """At any depth, as an annotation holds a copy of the pre-label that its annotator was shown."""
        return not _NOT_THE_TRUTH.isdisjoint(self.keys)

    @property
    def is_answer(self) -> bool:
        return self.keys[0] in ANNOTATIONS and self.keys[-1] in ANSWER_KEYS and not self.is_tentative

    def labels_spans(self, columns: Sequence[str]) -> bool:
        """Whether it labels some words of the text, such as a name, and not the whole."""
        *path, key = self.keys
        return key in ("label", "labels") and any(".".join([*path, start]) in columns for start in _SPAN_STARTS)

    def value_in(self, value: Any, depth: int = 1) -> Any:
        """The field's value within a cell. A path that passes through a list gives a list."""
        for at in range(depth, len(self.keys)):
            if isinstance(value, list):
                inner_values = (self.value_in(record, at) for record in value if isinstance(record, dict))
                return [item for inner in inner_values for item in items_of(inner)]
            if not isinstance(value, dict) or (self.question and value.get(_QUESTION, self.question) != self.question):
                return None
            value = value.get(self.keys[at])
        return value


class Fields(dict[Field, None]):
    """The nested fields of the records seen so far, in the order of their first appearance."""

    def add(self, record: Iterable[tuple[str, Any]]) -> None:
        for key, value in record:
            if isinstance(value, dict | list) and len(self) < _MOST_FIELDS:
                fields = _fields_in(value, (key,), question=None)
                self.update(dict.fromkeys(islice(fields, _MOST_FIELDS - len(self))))


def items_of(value: Any) -> Sequence[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def holds_object(value: Any) -> bool:
    """Whether this is more than a plain value or a list of plain values."""
    return any(isinstance(item, dict | list | tuple) for item in items_of(value))


def _fields_in(value: Any, keys: tuple[str, ...], question: str | None) -> Iterator[Field]:
    if len(keys) >= _DEEPEST:
        return
    for record in items_of(value):
        if not isinstance(record, dict):
            continue
        asked = record[_QUESTION] if isinstance(record.get(_QUESTION), str) else question
        for key, inner in record.items():
            if holds_object(inner):
                yield from _fields_in(inner, (*keys, key), asked)
            elif inner is not None:
                field = Field((*keys, key))
                yield field
                if asked and field.is_answer:
                    yield field._replace(question=asked)
