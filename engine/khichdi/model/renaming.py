"""Two filters may mean the same by `abusive` and by `HOF`. To be compared, they need one name for it."""

from dataclasses import replace

from khichdi.data.labels.harmless import harmless_of_two
from khichdi.data.labels.spelling import key_of
from khichdi.data.tasks import Task
from khichdi.model.model import Model


def named_like(example: Model, model: Model) -> Model | None:
    """A copy to score, whose filter has the example's names. None unless each has one, and the names differ."""
    wanted, old = _filter_of(example), _filter_of(model)
    if not (wanted and old) or set(map(key_of, wanted.labels)) == set(map(key_of, old.labels)):
        return None
    if any(task.name == wanted.name for task in model.tasks if task is not old):
        return None
    has_same_order = harmless_of_two(wanted.labels) == harmless_of_two(old.labels)
    new = Task(wanted.name, wanted.labels if has_same_order else wanted.labels[::-1])
    shares = {new.name if name == old.name else name: values for name, values in model.origin.shares.items()}
    tasks = [new if task is old else task for task in model.tasks]
    return replace(model, tasks=tasks, origin=replace(model.origin, shares=shares))


def _filter_of(model: Model) -> Task | None:
    found = [task for task in model.tasks if not task.is_multi and harmless_of_two(task.labels) is not None]
    return found[0] if len(found) == 1 else None
