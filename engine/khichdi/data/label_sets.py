from collections.abc import Sequence

from khichdi.data.tasks import Task


def columns_for(tasks: Sequence[Task]) -> list[Task]:
    return list(tasks)
