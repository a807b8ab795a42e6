"""From the cells of a label column to each row's labels: lists, annotators' votes, rejected rows, class numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from khichdi.data.labels.spelling import (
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
from khichdi.data.tasks import Task
from khichdi.errors import InputError, list_some
from khichdi.tables import Row, Table, spell
from khichdi.tables.exports import export_of
from khichdi.tables.exports.prodigy import TURNED_DOWN

Annotations = Sequence[Any]  # what each annotator gave for one row. A plain table has one annotator
_UNLABELLED = "-1"  # in a column that has class names
_NOTES = {
    "rejected": "rows marked reject or ignore have no label (to learn the verdict: --label answer --map ignore=)",
    "cancelled": "cancelled annotations are left out",
    "outvoted": "rows on which the annotators disagree take the majority's label",
    "tied": "rows on which the annotators disagree, with no majority, have no label",
    "several": "rows with several labels have them joined into one class, such as 'a,b'",
    "unticked": "rows with an empty list of labels count as none in a multi-label task",
}


class LabelCells:
    """Reads one column. The task has the labels of a trained model, if the rows are for one."""

    def __init__(self, table: Table, column: int, task: Task, maps: Sequence[LabelMap], names: bool | None) -> None:
        self._table, self._column, self._maps = table, column, maps
        self._has_sets = task.is_multi
        self._export = export_of(table)
        verdict = self._export.verdict_column(table)
        self._verdict = None if verdict == column else verdict
        self._names = {str(number): name for number, name in enumerate(table.class_names.get(column, ()))}
        self._uses_names = _uses_names(self._names, task, maps, wish=names)
        self._has_indicators = _holds_indicators(table, column)
        self._seen: dict[str, list[str]] = {}  # a column has few different cells
        self.lines: dict[str, list[int]] = defaultdict(list)  # for each of _NOTES, the lines that it is about

    def labels(self, row: Row) -> list[str]:
        """The row's labels, in any order. It is empty for a row with no label."""
        return self.agreed(row.line, self.answers(row))

    def answers(self, row: Row) -> Annotations:
        """Those that were neither turned down nor cancelled."""
        if self._verdict is not None and label_key(spell(self._table.cell(row, self._verdict))) in TURNED_DOWN:
            self.lines["rejected"].append(row.line)
            return ()
        answers, cancelled = self._export.answers(self._table, row, self._column)
        if cancelled:
            self.lines["cancelled"] += [row.line] * cancelled
        return answers

    def agreed(self, line: int, answers: Annotations) -> list[str]:
        labels = self._read(line, answers[0]) if len(answers) == 1 else self._voted(line, answers)
        if labels == [UNTICKED]:
            self.lines["unticked"].append(line)
        elif len(labels) > 1 and not self._has_sets:
            self.lines["several"].append(line)
        return labels

    def has_label(self, line: int, answers: Annotations) -> bool:
        return any(self._read(line, answer) for answer in answers)

    def expect_sets(self, lines: Sequence[int], rows: Sequence[Annotations]) -> bool:
        """Look at all rows' answers, and from now on read them as sets of labels if that is what they are.

        They are if some list has several labels, or if the one label that there is stands beside empty lists.
        """
        found: set[str] = set()
        has_empty_list = False
        for line, answers in zip(lines, rows, strict=True):
            for answer in answers:
                labels = self._read(line, answer)
                if len(labels) > 1 and len(set(map(label_key, labels))) > 1:
                    return self._read_as_sets()
                found.update(labels)
                has_empty_list |= answer in ([], UNTICKED)
        return has_empty_list and len(set(map(label_key, found))) == 1 and self._read_as_sets()

    def notes(self) -> Iterator[str]:
        table = self._table
        for kind, lines in sorted(self.lines.items(), key=lambda item: item[1][0]):
            yield f"{table.name}: {_NOTES[kind]}: {len(lines):,}, in {table.unit} {list_some(lines)}"

    def _read_as_sets(self) -> bool:
        self._has_sets = True
        self._seen.clear()
        return True

    def _read(self, line: int, cell: Any) -> list[str]:
        if type(cell) is str and cell in self._seen:
            return self._seen[cell]
        labels = self._written(cell)
        if labels is None:
            name = self._table.columns[self._column]
            raise InputError(
                f"{self._table.where(Row(line, []))}: {name!r} holds an object, not a label: "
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
        ticks = indicators_in(cell) if self._has_indicators else []
        if ticks:
            return [str(at) for at, is_ticked in enumerate(ticks) if is_ticked] if self._has_sets else [spell(cell)]
        labels = labels_in(cell)
        inner = unbracketed(cell) if self._has_sets and labels == [cell] else None
        return labels if inner is None else inner

    def _as_set(self, cell: Any, labels: list[str]) -> list[str]:
        """A map renames each label of `a,b`. A row that it leaves with none is still a labelled row."""
        labels = parted(labels)
        if labels or unbracketed(spell(cell)) == [] or (self._has_indicators and indicators_in(cell)):
            return parted(renamed(labels, self._maps)) or [UNTICKED]
        return []

    def _voted(self, line: int, answers: Annotations) -> list[str]:
        """The labels that more annotators gave than any others."""
        votes = list(filter(None, (self._read(line, answer) for answer in answers)))
        keys = [label_key(class_of(labels)) for labels in votes]
        ranked = Counter(keys).most_common(2)
        is_tied = len(ranked) > 1 and ranked[0][1] == ranked[1][1]
        if len(ranked) > 1:
            self.lines["tied" if is_tied else "outvoted"].append(line)
        return votes[keys.index(ranked[0][0])] if ranked and not is_tied else []


def _holds_indicators(table: Table, column: int) -> bool:
    """As for scikit-learn, lists of one length that hold only 0 and 1 are no lists of labels."""
    if column in table.fields and table.fields[column].is_answer:  # a list of the annotators' answers
        return False
    cells = (table.cell(row, column) for row in table.sample)
    widths = {len(indicators_in(cell)) for cell in cells if spell(cell).strip()}
    return len(widths) == 1 and widths != {0}


def _uses_names(names: dict[str, str], task: Task, maps: Sequence[LabelMap], *, wish: bool | None) -> bool:
    """Whether class numbers give way to their names. They do, unless a model or a map speaks of the numbers."""
    known = {label_key(spell(label)) for label in task.known_classes}

    def matches(labels: list[str]) -> int:
        return len(known.intersection(map(label_key, renamed(labels, maps, count=False))))

    def mapped(labels: list[str]) -> int:
        return sum(label_key(label) in label_map.new for label in labels for label_map in maps[:1])

    numbers, words = list(names), list(names.values())
    if matches(numbers) != matches(words):
        return matches(words) > matches(numbers)
    return mapped(words) >= mapped(numbers) if wish is None else wish
