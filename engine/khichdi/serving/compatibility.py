"""Whether the clients of one model can read the answers of another."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from khichdi.errors import list_some
from khichdi.serving.schemas import Json


def breaking_changes(old: Json, new: Json) -> Iterator[str]:
    """Between two descriptions, as `GET /model` gives them. A further task breaks nothing, nor does a new order."""
    if new["kind"] != old["kind"]:
        yield f"it is a {new['kind']}, not a {old['kind']}"
        return
    for name, old_task in old["tasks"].items():
        new_task = new["tasks"].get(name)
        if new_task is None:
            yield f"it has no task {name!r}, only {list_some(list(map(repr, new['tasks'])))}"
        elif new_task.get("multi_label") != old_task.get("multi_label"):
            count = "several labels" if new_task.get("multi_label") else "one label"
            yield f"its task {name!r} gives {count} to a text"
        else:
            yield from _changed_values(f"its task {name!r}", "label", old_task["labels"], new_task["labels"])
    if old["tags"]:
        yield from _changed_values("it", "tag", old["tags"], new["tags"])


def _changed_values(owner: str, noun: str, old: Sequence[Any], new: Sequence[Any]) -> Iterator[str]:
    old_values, new_values = _as_clients_read(old), _as_clients_read(new)
    if lost := sorted(old_values - new_values):
        yield f"{owner} lacks the {noun} {list_some(lost)}"
    if gained := sorted(new_values - old_values):
        yield f"{owner} adds the {noun} {list_some(gained)}"


def _as_clients_read(values: Sequence[Any]) -> set[str]:
    """In Python 1 equals True, and in JSON it does not."""
    return {json.dumps(value, ensure_ascii=False) for value in values}
