"""From the cells of a label column to each row's labels: lists, annotators' votes, rejected rows, class numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from khichdi.data.labels import (
    UNTICKED,
    LabelMap,
    class_of,
    indicators_in,
    label_key,
    labels_in,
    parted,
    renamed,
    unbracketed,
)
from khichdi.data.tables import Row, Table, spell
from khichdi.data.tables.nested import ANNOTATIONS
from khichdi.data.tasks import SetTask, Task
from khichdi.errors import InputError, list_some

_TURNED_DOWN = ("reject", "ignore")  # Prodigy's verdicts besides "accept", in its column `answer`
_UNLABELLED = "-1"  # in a column that has class names
_NOTES = {
    "rejected": "rows marked reject or ignore have no label (to learn the verdict: --label answer --map ignore=)",
    "cancelled": "cancelled annotations are left out",
    "outvoted": "rows on which the annotators disagree take the majority's label",
    "tied": "rows on which the annotators disagree, with no majority, have no label",
    "several": "rows with several labels have them joined into one class, such as 'a,b'",
    "unticked": "rows with an empty list of labels count as none in a multi-label task",
}


def verdict_column(table: Table) -> int | None:
    """The column that says whether the annotator accepted each row's label."""
    if (at := table.find("answer")) is None:
        return None
    answers = [key for row in table.sample if (key := label_key(spell(table.cell(row, at))))]
    return at if sum(key in ("accept", *_TURNED_DOWN) for key in answers) > len(answers) / 2 else None


def _holds_indicators(table: Table, column: int) -> bool:
    """As for scikit-learn, lists of one length that hold only 0 and 1 are no lists of labels."""
    cells = (table.cell(row, column) for row in table.sample)
    widths = {len(indicators_in(cell)) for cell in cells if spell(cell).strip()}
    return len(widths) == 1 and widths != {0}


class LabelCells:
    """Reads one column. The task has the labels of a trained model, if the rows are for one."""

    def __init__(self, table: Table, column: int, task: Task, maps: Sequence[LabelMap], names: bool) -> None:
        known, self._has_sets = task.labels, isinstance(task, SetTask)
        self._table, self._column, self._maps = table, column, maps
        self._verdict = None if (verdict := verdict_column(table)) == column else verdict
        self._field = field if (field := table.fields.get(column)) and field.keys[0] in ANNOTATIONS else None
        self._names = {str(number): name for number, name in enumerate(table.class_names.get(column, ()))}
        # A model was trained on either the numbers or the names, and is scored on the same.
        keys = {label_key(spell(label)) for label in known}
        by_number, by_name = (
            len(keys.intersection(map(label_key, renamed(list(each), maps, count=False))))
            for each in (self._names, self._names.values())
        )
        self._uses_names = names if by_number == by_name else by_name > by_number
        self._offers_names = bool(self._names) and not known and not names
        self._has_indicators = not self._field and _holds_indicators(table, column)
        self._seen: dict[str, list[str]] = {}  # a column has few different cells
        self.lines: dict[str, list[int]] = defaultdict(list)  # for each of _NOTES, the lines that it is about

    def labels(self, row: Row) -> list[str]:
        """The row's labels, in any order. It is empty for a row with no label."""
        if self._verdict is not None and label_key(spell(self._table.cell(row, self._verdict))) in _TURNED_DOWN:
            self.lines["rejected"].append(row.line)
            return []
        labels = self._voted(row) if self._field else self._read(row, self._table.cell(row, self._column))
        if labels == [UNTICKED]:
            self.lines["unticked"].append(row.line)
        elif len(labels) > 1 and not self._has_sets:
            self.lines["several"].append(row.line)
        return labels

    def notes(self) -> Iterator[str]:
        table = self._table
        for kind, lines in self.lines.items():
            yield f"{table.name}: {_NOTES[kind]}: {len(lines):,}, in {table.unit} {list_some(lines)}"
        if self._offers_names:
            meanings = list_some([f"{number} is {name}" for number, name in self._names.items()])
            yield f"{table.name}: the classes are numbers ({meanings}): --label-names uses the names"

    def _read(self, row: Row, cell: Any) -> list[str]:
        if type(cell) is str and cell in self._seen:
            return self._seen[cell]
        if (labels := self._written(cell)) is None:
            name = self._table.columns[self._column]
            raise InputError(
                f"{self._table.where(row)}: {name!r} holds an object, not a label: "
                f"give --label a dotted path, such as {name}.KEY"
            )
        if self._names:
            labels = [label for label in labels if label_key(label) != _UNLABELLED]
            labels = [self._names.get(label_key(label), label) for label in labels] if self._uses_names else labels
        labels = self._as_set(cell, labels) if self._has_sets else renamed(labels, self._maps)
        if type(cell) is str:
            self._seen[cell] = labels
        return labels

    def _written(self, cell: Any) -> list[str] | None:
        if self._has_indicators and (ticks := indicators_in(cell)):
            return [str(at) for at, is_ticked in enumerate(ticks) if is_ticked] if self._has_sets else [spell(cell)]
        labels = labels_in(cell)
        if self._has_sets and labels == [cell] and (inner := unbracketed(cell)) is not None:
            return inner
        return labels

    def _as_set(self, cell: Any, labels: list[str]) -> list[str]:
        """A map renames each label of `a,b`. A row that it leaves with none is still a labelled row."""
        labels = parted(labels)
        is_labelled = labels or unbracketed(spell(cell)) == [] or (self._has_indicators and indicators_in(cell))
        return parted(renamed(labels, self._maps)) or [UNTICKED] * bool(is_labelled)

    def _voted(self, row: Row) -> list[str]:
        """The labels that more annotators gave than any others."""
        assert self._field
        given = self._table.cell(row, self._table.columns.index(self._field.keys[0]))
        answers = []
        for annotation in given if isinstance(given, list) else [given]:
            if isinstance(annotation, dict) and label_key(spell(annotation.get("was_cancelled"))) in ("true", "1"):
                self.lines["cancelled"].append(row.line)
            elif labels := self._read(row, self._field.value_in(annotation)):
                answers.append(labels)
        keys = [label_key(class_of(labels)) for labels in answers]
        ranked = Counter(keys).most_common(2)
        is_tied = len(ranked) > 1 and ranked[0][1] == ranked[1][1]
        if len(ranked) > 1:
            self.lines["tied" if is_tied else "outvoted"].append(row.line)
        return answers[keys.index(ranked[0][0])] if ranked and not is_tied else []
