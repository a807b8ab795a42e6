"""Labels as people type them: which spellings are one class, what a list of labels is, and renaming."""

import ast
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from khichdi.data.tasks import NONE
from khichdi.errors import InputError, list_some
from khichdi.tables import spell
from khichdi.tables.nested import holds_object, items_of
from khichdi.text.mojibake import repaired

UNTICKED = "[]"  # an empty list: the empty set where a row may have several labels, and else no label at all
_BETWEEN_LABELS = re.compile(r"[,;|]|(?<=[^\s,;|#])#(?=[^\s,;|#])")  # doccano's CSV has a#b; #a and C# stay whole
_BRACKETED = re.compile(r"\[([^\[\]]*)\]|\(([^()]*)\)|\{([^{}]*)\}|set\(()\)")
_INDICATORS = re.compile(r"\[\s*[01](\.0?)?((,\s*|\s+)[01](\.0?)?)+\s*\]")
_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")
_SCIENTIFIC = re.compile(r"-?\d\.\d+e[+-]\d\d")  # as NumPy's savetxt writes every number
_FULL_STOP = re.compile(r"(?<=[^\d.])[.।]$")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[-_](?=[^\W\d_])")
_MOST_STEPS = 21  # from 0 to 10 in halves
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


@lru_cache(4096)
def label_key(label: str) -> str:
    """Equal for labels that differ in case, spacing, Unicode form, mojibake or a full stop, or as 1 and 1.0 do."""
    visible = repaired(label).translate(_INVISIBLE)
    key = " ".join(unicodedata.normalize("NFKC", visible).casefold().split())
    key = key.removeprefix("__label__") or key
    if _SCIENTIFIC.fullmatch(key):
        key = str(float(key))
    whole_number = _WHOLE_FLOAT.fullmatch(key)
    return whole_number[1] if whole_number else _FULL_STOP.sub("", key)


def key_of(label: object) -> str:
    """Equal for a model's label and for any way in which a file may write it."""
    labels = None if indicators_in(label) else labels_in(label)
    return label_key(class_of(labels or [spell(label)]))


def words_key(label: object) -> str:
    """Also equal for `not-abusive`, `not_abusive` and `not abusive`."""
    return _BETWEEN_WORDS.sub(" ", key_of(label))


def spellings_by_class(labels: Iterable[str]) -> dict[str, list[str]]:
    """Each class's key, and its spellings from the commonest down, with any garbled ones last."""
    spellings = defaultdict(list)
    for label, _ in Counter(labels).most_common():
        if key := label_key(label):
            spellings[key].append(label)
    return {key: sorted(labels, key=_is_garbled) for key, labels in spellings.items()}


def _is_garbled(label: str) -> bool:
    return repaired(label) != label


def labels_in(cell: Any) -> list[str] | None:
    """The labels in a cell: none, one, or a list's. None for a cell that holds an object."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        cell = parsed(cell)
    if isinstance(cell, dict) and list(cell) == ["choices"]:  # several choices in Label Studio's flat exports
        cell = cell["choices"]
    if holds_object(cell):
        return None
    return [label for label in map(spell, items_of(cell)) if label_key(label)]


def parsed(cell: str) -> Any:
    """The list or object that a text spells, as pandas writes one to CSV. Any other text stays as it is."""
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        # NumPy writes an array without commas.
        value = ast.literal_eval(re.sub(r"'\s+'", "', '", cell.strip()))
        if isinstance(value, list | dict):
            return value
    return cell


def unbracketed(cell: str) -> list[str] | None:
    """The labels in `[a, b]`, `{a,b}` or `('a', 'b')`, as Spark, PostgreSQL and Python print a collection."""
    found = _BRACKETED.fullmatch(cell.strip())
    if not found:
        return None
    return [label.strip("'\"") for label in parted(filter(None, found.groups()))]


def indicators_in(cell: Any) -> list[bool]:
    """A row of an indicator matrix, such as [0, 1, 0]. It is empty for any other cell."""
    written = spell(cell).strip()
    return [digit == "1" for digit in re.findall(r"(?<!\.)[01]", written)] if _INDICATORS.fullmatch(written) else []


def class_of(labels: Sequence[str]) -> str:
    """Several labels as one class. They are sorted, so that their order never makes two classes."""
    if len(labels) == 1:
        return labels[0]
    by_key = {label_key(label): label.strip() for label in labels}
    return ",".join(by_key[key] for key in sorted(by_key))


def parted(labels: Iterable[str]) -> list[str]:
    """With `a,b`, `a;b`, `a|b` and `a#b` as two labels each."""
    return [part.strip() for label in labels for part in _BETWEEN_LABELS.split(label) if label_key(part)]


def members_of(written: Any) -> list[str]:
    """The labels in a set that is written as one class."""
    return [label for label in parted([spell(written)]) if label_key(label) not in (NONE, UNTICKED)]


def check_not_continuous(task: str, labels: Collection[Any], rows: int) -> None:
    """Refuse measurements. A few fractions that repeat, such as half stars, are still classes."""
    try:
        has_fraction = not all(map(float.is_integer, list(map(float, labels))))
    except (ValueError, OverflowError):
        return
    if has_fraction and len(labels) > min(_MOST_STEPS, max(rows / 2, 2)):
        raise InputError(
            f"{task} holds continuous numbers, and khichdi predicts classes: "
            "cut them into a few ranges or, if they are codes, give them names"
        )


class LabelMap:
    """New names for labels. All apply at once, so two labels can swap. An empty new name removes the label."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.new: dict[str, str] = {}  # by the old label's key
        self.unused: dict[str, str] = {}
        for old, new in pairs:
            if self.new.setdefault(label_key(old), new.strip()) != new.strip():
                raise InputError(f"the label {old!r} is mapped twice: give it one new name")
            self.unused[label_key(old)] = old

    @classmethod
    def parse(cls, options: Sequence[str] | None) -> "LabelMap | None":
        """From the command line's OLD=NEW."""
        parts = [option.rpartition("=") for option in options or []]
        for old, sign, new in parts:
            if not label_key(old):
                raise InputError(f"--map takes OLD=NEW, such as 0=abusive, not {old + sign + new!r}")
            if re.search(r"=.*[,;\s]", old):
                raise InputError(f"--map takes one OLD=NEW, and {old!r} is no label: repeat --map for each")
        return cls((old, new) for old, _, new in parts) if parts else None

    def notes(self) -> Iterator[str]:
        if self.unused:
            yield f"No row has {list_some(list(map(repr, self.unused.values())))}, which the map renames"


def renamed(labels: list[str], maps: Sequence[LabelMap], *, count: bool = True) -> list[str]:
    """One row's labels after each map. With `count`, the maps remember which of their labels were seen."""
    for label_map in maps:
        whole = class_of(labels)
        if label_key(whole) in label_map.new:
            labels = [whole]
        if count:
            for label in labels:
                label_map.unused.pop(label_key(label), None)
        new_names = [label_map.new.get(label_key(label), label) for label in labels]
        labels = list(filter(None, new_names))
    return labels
