"""A queue as Label Studio imports it."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.sax.saxutils import quoteattr

from khichdi.data.labels.spelling import members_of
from khichdi.data.queued import PREDICTED, TEXT
from khichdi.data.tasks import Task
from khichdi.tables import spell


def as_tasks(tasks: Sequence[Task], records: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each with the model's answer as a prediction, which is never read back as a label."""
    blank = {task.name for task in tasks}
    return [
        {
            "data": {name: cell for name, cell in record.items() if name not in blank},
            "predictions": [{"model_version": "khichdi", "result": [_answer(task, record) for task in tasks]}],
        }
        for record in records
    ]


def labelling_config(tasks: Sequence[Task]) -> str:
    parts = [f'<Text name="{TEXT}" value="${TEXT}"/>']
    for task in tasks:
        choice = "multiple" if task.is_multi else "single"
        parts.append(f'<Choices name={quoteattr(task.name)} toName="{TEXT}" choice="{choice}">')
        parts += [f"<Choice value={quoteattr(spell(label))}/>" for label in task.labels]
        parts.append("</Choices>")
    return f"<View>{''.join(parts)}</View>"


def _answer(task: Task, record: Mapping[str, Any]) -> dict[str, Any]:
    predicted = record[task.name + PREDICTED]
    choices = members_of(predicted) if task.is_multi else [predicted]
    return {"from_name": task.name, "to_name": TEXT, "type": "choices", "value": {"choices": choices}}
