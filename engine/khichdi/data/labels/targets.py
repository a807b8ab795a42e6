"""A task as it is read, from a file or from Python, with its targets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.tasks import MOST_LABELS, NONE, Task
from khichdi.errors import InputError


class TaskTargets(NamedTuple):
    task: Task
    targets: NDArray[np.int64]  # (rows, its heads)


def multi_label_task(name: str, labels: Sequence[Any], *, in_matrix: bool = False) -> Task:
    """One that can be learned."""
    if not labels:
        raise InputError(f"no row of {name} has a label other than {NONE}, so there is nothing to learn")
    if len(labels) > MOST_LABELS:
        raise InputError(
            f"{name} has {len(labels):,} different labels; with several a row the limit is {MOST_LABELS}: "
            "merge some with --map, or see --no-multi-label"
        )
    return Task(name, list(labels), is_multi=True, in_matrix=in_matrix)
