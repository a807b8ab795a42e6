"""Which columns of a user's table hold the text and the labels."""

from collections.abc import Collection, Sequence
from statistics import mean

from khichdi.data.labels import label_key
from khichdi.data.tables import Table, fold_name, spell
from khichdi.data.tables.grid import is_number
from khichdi.data.tables.table import LABEL_NAMES, TEXT_NAMES
from khichdi.errors import InputError


def named_column(table: Table, name: str, flag: str) -> int:
    """By name or, failing that, by number from 1."""
    if (at := table.find(name)) is not None:
        return at
    if name.isdecimal() and 1 <= int(name) <= len(table.columns):
        return int(name) - 1
    if_unsplit = ", or see --separator" if len(table.columns) == 1 else ""
    raise InputError(f"{table.name} has no column {name!r}: give {flag} one of {_listing(table)}{if_unsplit}")


def text_column(table: Table, given: str | None, usual: Sequence[str] = (), taken: Collection[int] = ()) -> int:
    """The column given; else one of a usual name; else the only one that reads as prose, with a note."""
    if given is not None:
        return named_column(table, given, "--text")
    for name in [*usual, "text"]:
        if table.has_header and (at := table.find(name)) is not None and at not in taken:
            return at
    if len(table.columns) == 1:
        return 0
    free = [at for at in range(len(table.columns)) if at not in taken]
    prose = [at for at in free if _is_prose(_values(table, at))]
    named = [at for at in free if fold_name(table.columns[at]) in TEXT_NAMES and not _are_counts(_values(table, at))]
    named_prose = [at for at in named if at in prose]
    likely = next(filter(None, [named_prose, named, prose]), free)
    if len(likely) != 1:
        raise InputError(f"{table.name}: cannot tell which column holds the text: give --text one of {_listing(table)}")
    table.notes.append(f"{table.name}: taking the text from column {table.columns[likely[0]]!r} (see --text)")
    return likely[0]


def label_columns(table: Table, given: Sequence[str], text: int) -> list[int]:
    """The columns given; else the one named label; else the only one that reads as labels, with a note."""
    if given:
        columns = list(dict.fromkeys(named_column(table, name, "--label") for name in given))
        if text in columns:
            raise InputError(f"{table.name}: column {table.columns[text]!r} cannot be both the text and a label")
        return columns
    if (at := table.find("label")) is not None and at != text:
        return [at]
    others = [at for at in range(len(table.columns)) if at != text]
    if not others:
        raise InputError(
            f"{table.name} has one column, and training needs a text and a label: see --separator, "
            "or give raw text as --unlabelled"
        )
    named = [at for at in others if fold_name(table.columns[at]) in LABEL_NAMES]
    likely = _distinct(
        table, [at for at in others if len(others) == 1 or at in named or _are_labels(_values(table, at))]
    )
    if len(likely) != 1:
        raise InputError(
            f"{table.name}: cannot tell which column holds the labels: "
            f"give --label, once for each task, from {_listing(table, likely or others)}"
        )
    table.notes.append(f"{table.name}: taking the labels from column {table.columns[likely[0]]!r} (see --label)")
    return likely


def column_of_task(table: Table, task: str, labels: Sequence[str], taken: Collection[int]) -> int | None:
    """The column named as the task; else the only one that mostly holds its labels, with a note."""
    if (at := table.find(task)) is not None:
        return at
    known = set(map(label_key, labels))
    free = {at: _values(table, at) for at in range(len(table.columns)) if at not in taken}
    # A file that was scored before holds the model's own answers, which are no truth.
    free = {at: values for at, values in free.items() if values and not table.columns[at].endswith("_pred")}
    likely = _distinct(table, [at for at, values in free.items() if mean(label_key(v) in known for v in values) > 0.8])
    if len(likely) != 1:
        return None
    table.notes.append(f"{table.name}: taking the labels of {task} from column {table.columns[likely[0]]!r}")
    return likely[0]


def _values(table: Table, column: int) -> list[str]:
    return [value for row in table.sample if (value := spell(row.cells[column]).strip())]


def _is_prose(values: Sequence[str]) -> bool:
    has_words = [len(value.split()) > 1 and sum(map(str.isdigit, value)) < len(value) / 2 for value in values]
    return bool(values) and mean(has_words) > 0.4 and len(set(values)) > min(len(values) / 4, 30)


def _are_counts(values: Sequence[str]) -> bool:
    return all(map(is_number, values))


def _are_labels(values: Sequence[str]) -> bool:
    """Values that repeat. In a sorted file, the sample may show only one."""
    return bool(values) and len(set(map(label_key, values))) <= max(2, len(values) * 0.6)


def _distinct(table: Table, columns: Sequence[int]) -> list[int]:
    """Without the columns that only repeat an earlier one. Two constant samples may yet differ further down."""
    first: dict[object, int] = {}
    for at in columns:
        values = _values(table, at)
        first.setdefault(tuple(values) if len(set(values)) > 1 else at, at)
    return list(first.values())


def _listing(table: Table, columns: Sequence[int] | None = None) -> str:
    def describe(at: int) -> str:
        is_named = table.has_header and table.columns[at].strip()
        return repr(table.columns[at][:40]) if is_named else f"{at + 1} ({' '.join(_values(table, at)[:1])[:20]!r})"

    return ", ".join(map(describe, (columns or range(len(table.columns)))[:30]))
