"""Which columns of a user's table hold the text and the labels."""

import re
from collections.abc import Collection, Sequence
from statistics import mean
from typing import Any

from khichdi.data.groups import names_a_group
from khichdi.data.labels.spelling import LabelMap, class_of, label_key, labels_in, parted, renamed
from khichdi.errors import InputError
from khichdi.tables import Table, fold_name, spell
from khichdi.tables.exports import export_of
from khichdi.tables.headers import is_number
from khichdi.tables.nested import holds_object
from khichdi.tables.table import LABEL_NAMES, TEXT_NAMES

_TEXT_IN_A_NAME = re.compile(r"(?<![A-Za-z])text(?![a-z])|Text(?![a-z])")  # textOriginal, full_text; not context


def find_column(table: Table, name: str) -> int | None:
    """By name, by dotted path or, failing those, by number from 1."""
    at = table.find(name)
    if at is None and name.isdecimal() and 1 <= int(name) <= table.width:
        return int(name) - 1
    return at


def named_column(table: Table, name: str, flag: str) -> int:
    at = find_column(table, name)
    if at is not None:
        return at
    if_unsplit = ", or see --separator" if len(table.columns) == 1 else ""
    raise InputError(f"{table.name} has no column {name!r}: give {flag} one of {_listing(table)}{if_unsplit}")


def last_key(table: Table, column: int) -> str:
    """`text` for the column `data.text`. A column that is not nested keeps its name."""
    return table.columns[column].rpartition(".")[2] if column in table.fields else table.columns[column]


def plain_columns(table: Table, taken: Collection[int] = ()) -> list[int]:
    """The columns that could hold a text or a label: those that are not taken, and hold no objects."""
    return [at for at in range(len(table.columns)) if at not in taken and not _holds_objects(table, at)]


def text_column(
    table: Table, given: str | None, usual: Sequence[str] = (), taken: Collection[int] = (), tasks: Sequence[str] = ()
) -> int:
    """The column given; else one of a usual name; else the only one that reads as prose, with a note.

    `tasks` are the names of a model's label columns.
    """
    if given is not None:
        return _refusing_objects(table, named_column(table, given, "--text"), "--text")
    for name in [*usual, "text", *export_of(table).text_columns]:
        at = table.find(name) if table.has_header else None
        if at is not None and at not in taken and not _holds_objects(table, at):
            return at
    if len(table.columns) == 1:
        name = table.columns[0]
        if fold_name(name) in map(fold_name, [*tasks, *LABEL_NAMES]):
            table.notes.append(
                f"{table.name}: its only column, {name!r}, is named like labels but is taken as the text"
            )
        return _refusing_objects(table, 0, "--text")
    # A path through a list of replies leads to several texts a row, which are not the row's own.
    free = [at for at in plain_columns(table, taken) if at < table.width or _longest_list(table, at) < 2]
    prose = [at for at in free if _is_prose(_values(table, at))]
    with_words = [at for at in free if not _are_counts(_values(table, at))]
    named = [at for at in with_words if at < table.width and fold_name(table.columns[at]) in TEXT_NAMES]
    nested = [at for at in with_words if at >= table.width and _is_named_as_text(last_key(table, at), usual)]
    nested = [at for at in nested if not _longest_list(table, at)] or nested
    likely = (
        [at for at in named if at in prose]
        or named
        or [at for at in nested if at in prose]
        or nested
        or [at for at in prose if at < table.width]
        or prose
        or free
    )
    if len(likely) != 1:
        listing = _listing(table, likely if table.fields else None)
        raise InputError(f"{table.name}: cannot tell which column holds the text: give --text one of {listing}")
    table.notes.append(f"{table.name}: taking the text from column {table.columns[likely[0]]!r} (see --text)")
    return likely[0]


def label_columns(table: Table, given: Sequence[str], text: int, taken: Collection[int] = ()) -> list[int]:
    """The columns given; else the annotators' answers; else the one named label; else the only likely one."""
    if given:
        columns = list(dict.fromkeys(named_column(table, name, "--label") for name in given))
        if text in columns:
            raise InputError(f"{table.name}: column {table.columns[text]!r} cannot be both the text and a label")
        return [_refusing_objects(table, at, "--label") for at in columns]
    export = export_of(table)
    answers, others = export.answer_columns(table), _possible_labels(table, {text, *taken})
    usual = None if answers else table.find("label")
    if usual is not None and usual in others:
        _refuse_rivals(table, usual, [other for other in others if _are_labels(_classes(table, other))])
        return [usual]
    if not others and not answers:
        if len(table.columns) > 1 and export.bookkeeping_columns(table):
            raise InputError(f"{table.name} has no annotator's label: export it once some rows are labelled")
        raise InputError(
            f"{table.name} has one column, and training needs a text and a label: see --separator, "
            "or give raw text as --unlabelled"
        )
    named = [at for at in others if fold_name(last_key(table, at)) in LABEL_NAMES]
    likely = [at for at in others if len(others) == 1 or at in named or _are_labels(_classes(table, at))]
    likely = [at for at in likely if not names_a_group(table.columns[at])] or likely
    outer = [at for at in likely if at < table.width and (at != export.verdict_column(table) or len(likely) == 1)]
    likely = answers or _distinct(table, (named if set(named).isdisjoint(outer) else []) or outer or likely)
    if len(likely) != 1:
        raise InputError(
            f"{table.name}: cannot tell which column holds the labels: "
            f"give --label, once for each task, from {_listing(table, likely or others)}"
        )
    table.notes.append(f"{table.name}: taking the labels from column {table.columns[likely[0]]!r} (see --label)")
    return likely


def answer_columns(table: Table) -> list[int]:
    """Where a labelling tool has put the annotators' choices: a column for each question."""
    return export_of(table).answer_columns(table)


def column_of_task(
    table: Table, task: str, labels: Sequence[str], taken: Collection[int], maps: Sequence[LabelMap] = ()
) -> int | None:
    """The column named as the task; else the only one that mostly holds its labels, with a note."""
    answers = answer_columns(table)
    if task == "label" and len(answers) == 1:
        return answers[0]
    known = set(map(label_key, labels))

    def is_known(key: str) -> bool:
        return key in known or known.issuperset(parted([key]))

    def fits(at: int) -> bool:
        names = table.class_names.get(at, [])
        forms = [names, list(map(str, range(len(names))))] if names else [_classes(table, at)]
        found = [[label_key(class_of(renamed([label], maps, count=False))) for label in form] for form in forms]
        return any(any(keys) and mean(map(is_known, filter(None, keys))) > 0.8 for keys in found)

    named = table.find(task)
    if named is not None and not _holds_objects(table, named):
        if task == "label" and export_of(table).mixes_imports_with_answers:
            _refuse_rivals(table, named, list(filter(fits, _possible_labels(table, taken))))
        return named
    likely = _distinct(table, [at for at in answers or _possible_labels(table, taken) if fits(at)])
    # A file that was scored before holds the model's own answers, which are not the truth.
    likely = [at for at in likely if not table.columns[at].endswith("_pred")]
    if len(likely) != 1:
        return None
    table.notes.append(
        f"{table.name}: taking the labels for the task {task!r} from column {table.columns[likely[0]]!r}"
    )
    return likely[0]


def group_columns(table: Table, taken: Collection[int]) -> list[str]:
    """Those that name each row's thread or author. A path through a list leads to other people, such as repliers."""
    named = [at for at, name in enumerate(table.columns) if at not in taken and names_a_group(name)]
    plain = [at for at in named if not _holds_objects(table, at) and not _longest_list(table, at)]
    names = [fold_name(name) for name in table.columns]
    return [table.columns[at] for at in plain if names.count(names[at]) == 1]


def _refuse_rivals(table: Table, label_at: int, candidates: Sequence[int]) -> None:
    """Where a column named `label` may have come in with the texts, another may be the annotators'."""
    if not export_of(table).mixes_imports_with_answers:
        return
    rivals = [at for at in candidates if at != label_at and at < table.width and not names_a_group(table.columns[at])]
    if rivals:
        raise InputError(
            f"{table.name}: cannot tell which column holds the annotators' labels, and which was imported: "
            f"give --label one of {_listing(table, [label_at, *rivals])}"
        )


def _cells(table: Table, column: int) -> list[Any]:
    cells = (table.cell(row, column) for row in table.sample)
    return [cell for cell in cells if cell not in (None, "", [])]


def _values(table: Table, column: int) -> list[str]:
    return list(filter(None, (spell(cell).strip() for cell in _cells(table, column))))


def _classes(table: Table, column: int) -> list[str]:
    return list(filter(None, (class_of(labels_in(cell) or []).strip() for cell in _cells(table, column))))


def _holds_objects(table: Table, column: int) -> bool:
    cells = _cells(table, column)
    return sum(holds_object(cell) and labels_in(cell) is None for cell in cells) > len(cells) / 2


def _longest_list(table: Table, column: int) -> int:
    return max((len(cell) for cell in _cells(table, column) if isinstance(cell, list)), default=0)


def _refusing_objects(table: Table, column: int, flag: str) -> int:
    if _holds_objects(table, column):
        name = table.columns[column]
        inner = [at for at, field in table.fields.items() if field.keys[0] == name]
        mend = f"give {flag} one of {_listing(table, inner)}" if inner else f"give {flag} another column"
        raise InputError(f"{table.name}: column {name!r} holds objects: {mend}")
    return column


def _possible_labels(table: Table, taken: Collection[int]) -> list[int]:
    barred = [at for at, field in table.fields.items() if field.is_tentative or field.labels_spans(table.columns)]
    return plain_columns(table, {*taken, *barred, *export_of(table).bookkeeping_columns(table)})


def _is_named_as_text(key: str, usual: Sequence[str]) -> bool:
    return fold_name(key) in TEXT_NAMES or key in usual or bool(_TEXT_IN_A_NAME.search(key))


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
        if table.has_header and table.columns[at].strip():
            return repr(table.columns[at][: 200 if at in table.fields else 40])
        return f"{at + 1} ({' '.join(_values(table, at)[:1])[:20]!r})"

    return ", ".join(map(describe, (columns or plain_columns(table) or range(table.width))[:30]))
