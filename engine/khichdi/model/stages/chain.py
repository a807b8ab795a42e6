"""Opening a chain of stages, looking into one, and changing one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from khichdi.data.tasks import TaskHead
from khichdi.model.stages.by_passage import ByPassage
from khichdi.model.stages.by_script import ByScript
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.stage import Stage
from khichdi.model.stages.windowed import Windowed
from khichdi.model.stages.word_rules import WordRules
from khichdi.storage.restoring import Arrays, restored, under

Kind = TypeVar("Kind")
Wrapper = ByPassage | ByScript | Windowed | WordRules
# By the key under which each stores itself, the innermost first.
WRAPPERS: dict[str, type[Wrapper]] = {
    "passages": ByPassage,
    "by_sound": ByScript,
    "windows": Windowed,
    "rules": WordRules,
}


def restore_chain(description: dict[str, Any], arrays: Arrays, heads: Sequence[TaskHead]) -> Stage:
    innermost = {key: part for key, part in description.items() if key not in WRAPPERS}
    chain: Stage = restored(Calibrated.restore, innermost, arrays, heads)
    for key, wrapper in WRAPPERS.items():
        if key in description:
            chain = wrapper.restore(chain, under(key, arrays), heads, description[key])
    return chain


def find(chain: Stage, kind: type[Kind]) -> Kind | None:
    stage: Stage | None = chain
    while stage and not isinstance(stage, kind):
        stage = getattr(stage, "inner", None)
    return stage  # type: ignore[return-value]


def innermost(chain: Stage) -> Calibrated:
    stage = find(chain, Calibrated)
    assert stage
    return stage


def changed(chain: Any, kind: type[Kind], change: Callable[[Kind], Stage]) -> Stage:
    """A copy, with this change made to every stage of a kind."""
    parts = {name: changed(getattr(chain, name), kind, change) for name in ("inner", "spoken") if hasattr(chain, name)}
    stage = replace(chain, **parts)
    return change(stage) if isinstance(stage, kind) else stage


def without(chain: Stage, kind: type[Wrapper]) -> Stage:
    return changed(chain, kind, lambda stage: stage.inner)
