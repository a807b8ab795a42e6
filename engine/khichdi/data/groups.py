"""Keeping the rows of a thread or an author on one side of every split, where a column plainly names them.

Nobody asked for these groups, so they give way wherever they would leave too little to train on or to hold out.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from khichdi.data.folds import FOLDS, connected, same_text_groups
from khichdi.data.tasks import NO_LABEL, Task, heads_of
from khichdi.errors import list_some

_THREAD = r"thread|conversation|conv|convo|dialog|dialogue|discussion|chat|video|post|submission|article"
_AUTHOR = r"author|authorchannel|user|sender|from|commenter|poster|speaker"
_SITE = r"yt|youtube|reddit|twitter|facebook|fb|instagram|ig|telegram|whatsapp|discord|forum|news|blog"
_WHOSE = rf"parent|source|root|original|comment|tweet|message|msg|review|post|thread|{_SITE}"
_GROUP_NAME = re.compile(
    rf"({_WHOSE})?({_THREAD}|{_AUTHOR})"
    r"(ids?|idstr|idvalue|uuid|key|no|num|number|url|link|title|(display|screen|user|full)?name|handle)?"
    r"|linkid|screenname"
)
_NOBODY = frozenset(["", "[deleted]", "[removed]", "anonymous", "unknown", "none", "null", "nan", "na", "n/a", "-"])
_MOST_IN_ONE_GROUP = 0.8  # of a class. With more, holding the group out would unteach the class
Numbers = NDArray[np.int64]  # (rows,): for each row, the first row of its group


@dataclass(frozen=True)
class Grouping:
    groups: Sequence[str]  # for each row, or for none
    columns: Sequence[str]  # those that the groups came from
    notes: Sequence[str]


def names_a_group(column: str) -> bool:
    """`thread_id`, `Author Name`, `snippet.videoId` or `user.id`; not `user_followers` or `in_reply_to_user_id`."""
    keys = [re.sub(r"[\W_]", "", key).casefold() for key in column.split(".")]
    return any(_GROUP_NAME.fullmatch("".join(keys[-count:])) for count in (1, 2))


def find_groups(
    columns: Mapping[str, Sequence[str]], texts: Sequence[str], tasks: Sequence[Task], targets: NDArray[np.int64]
) -> Grouping:
    """The column that gives the labels away most comes first. Others join it while the groups stay small."""
    is_labelled = (targets != NO_LABEL).any(1)
    cells = {name: list(map(_member_of, column)) for name, column in columns.items()}
    usable, notes = {}, []
    for name, members in cells.items():
        sizes = Counter(member for member, counts in zip(members, is_labelled, strict=True) if member and counts)
        if len(sizes) < 2 or max(sizes.values()) == 1:
            continue
        if len(sizes) < FOLDS:
            notes.append(f"Column {name!r} has only {len(sizes)} values, so its rows are split as usual: see --group")
        else:
            usable[name] = _numbered(members)
    if not usable:
        return Grouping((), (), notes)

    first, *others = sorted(usable, key=lambda name: -_giveaway(usable[name], targets))
    numbers, used = usable[first], [first]
    for name in others:
        joined = connected(numbers, usable[name])
        if _stay_small(joined, numbers):
            numbers = joined
            used.append(name)
        elif not np.array_equal(joined, numbers):
            notes.append(f"Column {name!r} is split as usual, as keeping it whole too would chain most rows together")
    is_free, why = _rows_to_free(numbers, texts, tasks, targets)
    is_free |= ~np.any([np.array(cells[name], bool) for name in used], axis=0)
    if is_free[is_labelled].all():
        return Grouping((), (), [*notes, f"Column {first!r} is split as usual, as {why[0] if why else 'it is empty'}"])
    names = {number: cells[first][number] or f"row {number + 1}" for number in set(numbers.tolist())}
    groups = ["" if free else names[number] for number, free in zip(numbers.tolist(), is_free, strict=True)]
    listed = " or ".join(map(repr, used))
    kept = f"Rows with the same {listed} stay on one side of every split. --no-group turns that off"
    return Grouping(groups, used, [kept, *(f"Some rows leave their group, as {cause}" for cause in why), *notes])


def _member_of(cell: str) -> str:
    """pandas writes 7 as 7.0 in a column that has gaps."""
    return "" if cell.casefold() in _NOBODY else cell.removesuffix(".0")


def _numbered(members: Sequence[str]) -> Numbers:
    first: dict[str, int] = {}
    return np.array([first.setdefault(member, row) if member else row for row, member in enumerate(members)], np.int64)


def _stay_small(joined: Numbers, before: Numbers) -> bool:
    """No group outgrows a fold, or the largest that there was."""
    return bool(np.bincount(joined).max() <= max(np.bincount(before).max(), len(before) / FOLDS))


def _giveaway(numbers: Numbers, targets: NDArray[np.int64]) -> float:
    """How much more often than by chance a row has the labels of another row of its group."""
    _, kinds, totals = np.unique(targets, axis=0, return_inverse=True, return_counts=True)
    _, pairs, alike = np.unique(numbers * len(totals) + kinds, return_inverse=True, return_counts=True)
    mates = np.bincount(numbers)[numbers] - 1
    excess = (alike[pairs] - 1) / mates.clip(1) - totals[kinds] / len(numbers)
    return float(excess[mates > 0].sum())


def _rows_to_free(
    numbers: Numbers, texts: Sequence[str], tasks: Sequence[Task], targets: NDArray[np.int64]
) -> tuple[NDArray[np.bool_], list[str]]:
    """The rows that must be split as if they had no group, and the causes."""
    is_free, causes = np.zeros(len(numbers), bool), []
    is_labelled = (targets != NO_LABEL).any(1)
    for head, classes in zip(heads_of(tasks), targets.T, strict=True):
        has_task = classes != NO_LABEL
        # A backbone holds out a tenth of the rows, and needs every task there.
        least_groups = FOLDS if has_task[is_labelled].all() else 2 * FOLDS
        if 0 < len(np.unique(numbers[has_task])) < least_groups:
            is_free |= has_task
            causes.append(f"too few groups have labels for {head.task}")
            continue
        confined = []
        for at, label in enumerate(head.labels):
            sizes = np.bincount(numbers[classes == at], minlength=1)
            if sizes.sum() >= FOLDS and sizes.max() > _MOST_IN_ONE_GROUP * sizes.sum():
                is_free |= (classes == at) & (numbers == sizes.argmax())
                confined.append(repr(label))
        if confined:
            causes.append(f"one group has nearly all rows of {list_some(confined)}")
    copies = same_text_groups(texts)
    if not _stay_small(connected(numbers, copies), numbers):
        # Copies give a label away more than a group does, and here both cannot stay together.
        is_free |= np.isin(copies, copies[numbers != numbers[copies]])
        causes.append("copies of a text in several groups stay together instead")
    return is_free, list(dict.fromkeys(causes))
