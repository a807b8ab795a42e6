"""A file of predictions: which of its columns hold them, and which says what row each is for."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from khichdi.data.answers import Answers, ByTask, check_not_probabilities
from khichdi.data.columns import find_column, named_column, plain_columns
from khichdi.data.examples import Examples
from khichdi.data.labels.cells import LabelCells
from khichdi.data.labels.spelling import LabelMap, class_of, key_of, label_key, labels_in, members_of, parted
from khichdi.data.predicted.matching import Matching
from khichdi.data.predicted.probabilities import probabilities_in
from khichdi.data.tasks import MOST_CLASSES, MOST_ROWS, NONE, Task
from khichdi.data.texts import text_of
from khichdi.errors import InputError, list_some
from khichdi.settings import Layout
from khichdi.tables import Row, fold_name, open_table, spell
from khichdi.tables.headers import is_number, stands_out
from khichdi.tables.table import SAMPLE_ROWS, TEXT_NAMES

USUAL_ID = "id"
_ENDING = "_pred"  # of the columns that `predict` adds
_USUAL_NAMES = ("pred", "prediction", "predictions", "predicted")
_SAYS_PREDICTED = re.compile(r"(?<![a-z])pred(s|ict(ed|ions?)?)?(?![a-z])(?!.*(prob|score|conf))")


class PredictionFile:
    """It is read once, whole, so it may be standard input."""

    def __init__(
        self,
        path: Path,
        layout: Layout,
        columns: Sequence[str] = (),
        *,
        flag: str = "--pred",
        id_column: str | None = None,
        renames: LabelMap | None = None,
        has_labels: bool = False,
    ) -> None:
        """`columns` has one for each task, and `flag` is the option that gives them.

        With `has_labels`, the labelled rows are this file's own.
        """
        self._has_labels = has_labels
        self._may_have_header = layout.header is not False
        self._given, self._flag, self._id, self._maps = columns, flag, id_column, [renames] if renames else []
        self._label_names = layout.label_names
        with open_table(path, layout, names=[*columns, id_column, *_USUAL_NAMES]) as self._table:
            self._body = list(islice(self._table.rows, MOST_ROWS + 1))
        if not 0 < len(self._body) <= MOST_ROWS:
            raise InputError(f"{self._table.name} must have from 1 to {MOST_ROWS:,} rows of predictions")
        self._table.sample = self._body[:SAMPLE_ROWS]

    @property
    def notes(self) -> list[str]:
        return [*self._table.notes, *(note for label_map in self._maps for note in label_map.notes())]

    @property
    def task_names(self) -> list[str]:
        """The tasks that `khichdi predict` has answered in it."""
        return [name.removesuffix(_ENDING) for name in self._table.columns if name.endswith(_ENDING)]

    def answers(self, rows: Examples, truth: ByTask) -> dict[str, Answers]:
        """For the labelled rows, and the tasks that the file has."""
        known = {task: self._keys_of(true) for task, true in truth.items()}
        self._settle_header(rows, set().union(*known.values()))
        columns = self._columns(known)
        cells = {task: self._cells(at, truth[task].is_multi) for task, at in columns.items()}
        labelled = [at for at in range(len(rows.texts)) if any(truth[task].rows[at] is not None for task in columns)]
        matching = Matching(self._table, list(zip(*cells.values(), strict=True)), rows, labelled)
        places = dict(zip(labelled, self._places(matching, columns.values()), strict=True))
        found = {}
        for task, at in columns.items():
            predicted = [
                None if true is None else cells[task][places[row]] for row, true in enumerate(truth[task].rows)
            ]
            found[task] = Answers(predicted, truth[task].is_multi)
            empty = [self._body[place] for row, place in places.items() if predicted[row] == []]
            self._check(at, truth[task], found[task], empty)
            found[task] = self._with_probabilities(at, truth[task], found[task], places)
        return found

    def _with_probabilities(self, column: int, true: Answers, found: Answers, places: Mapping[int, int]) -> Answers:
        """places: by labelled row, the file's."""
        answered = [row for row, labels in enumerate(found.rows) if labels is not None]
        rows = [self._body[places[row]] for row in answered]
        by_label = probabilities_in(self._table, rows, column, predicted=found, true=true, maps=self._maps)
        probabilities = {label: np.zeros(len(found.rows)) for label in by_label}
        for label, values in by_label.items():
            probabilities[label][answered] = values
        return found._replace(probabilities=probabilities)

    def _keys_of(self, true: Answers) -> set[str]:
        """Of the labels that the file may have for a task."""
        keys = set(map(key_of, true.labels)).union(*(label_map.new for label_map in self._maps))
        return keys | {NONE} if true.is_multi else keys

    def _settle_header(self, rows: Examples, known: Collection[str]) -> None:
        """Bare answers give the reader few signs of a header. A line that holds a label or a text is none."""
        table, body, texts = self._table, self._body, set(rows.texts) - {""}

        def is_data(cells: Iterable[Any]) -> bool:
            return any(spell(cell) in texts or _is_known(cell, known) for cell in cells)

        while len(body) > len(rows.texts) and not any(spell(cell).strip() for cell in body[-1].cells):
            body.pop()
        first = table.columns if table.has_header else list(map(spell, body[0].cells))
        is_named = any(name in self._given or says_predicted(name) for name in first)
        is_header = first == ["", "0"] or not is_data(first) or (is_named and not texts.intersection(first))
        has_spare_row = len(body) > len(rows.texts)
        is_unlike_answers = self._may_have_header and stands_out(first, body[1:SAMPLE_ROWS])
        if table.has_header and not is_header and body[0].source and not body[0].record:
            body.insert(0, Row(1, first))
            table.columns = [str(number + 1) for number in range(table.width)]
        elif not table.has_header and is_header and len(body) > 1 and (has_spare_row or first[1:] or is_unlike_answers):
            table.columns, body[:] = first, body[1:]
        else:
            return
        table.has_header, table.sample, table.notes = is_header, body[:SAMPLE_ROWS], []

    def _columns(self, known: dict[str, set[str]]) -> dict[str, int]:
        """By task. `known` has the keys of each task's labels."""
        table = self._table
        named = _found({task: table.find(task + _ENDING) for task in known})
        given = [named_column(table, name, self._flag) for name in self._given]
        if given:
            if set(given) <= set(named.values()):
                return {task: at for task, at in named.items() if at in given}
            if len(given) != len(known):
                raise InputError(f"give {self._flag} once for each task, in this order: {', '.join(known)}")
            return dict(zip(known, given, strict=True))
        if named or len(known) > 1:
            found = named or _found({task: table.find(task) for task in known})
        else:
            found = _found({task: self._likely_column(keys) for task, keys in known.items()})
        if not found:
            cells = [spell(cell) for cell in table.sample[-1].cells]
            if all(map(is_number, cells)):
                check_not_probabilities([], cells, table.name)
            raise InputError(
                f"{table.name}: cannot tell which column holds the predictions for {', '.join(known)}: "
                f"give {self._flag}, from {list_some(list(map(repr, table.columns)), 30)}"
            )
        return found

    def _likely_column(self, known: Collection[str]) -> int | None:
        """The only one named as predictions; else the only one that mostly holds the labels; else `label`."""
        table, plain = self._table, plain_columns(self._table)
        named = [at for at in plain if says_predicted(table.columns[at])]
        fitting = [at for at in named or plain if mean(_is_known(table.cell(r, at), known) for r in table.sample) > 0.5]
        called_label = [at for at in plain if fold_name(table.columns[at]) == "label"]
        likely = fitting or named or called_label or plain
        if len(likely) != 1:
            return None
        if len(plain) > 1:
            table.notes.append(f"{table.name}: taking the predictions from column {table.columns[likely[0]]!r}")
        return likely[0]

    def _cells(self, column: int, is_multi: bool) -> list[list[str]]:
        """Each row's class, or its set of labels."""
        reader = LabelCells(self._table, column, Task("", [], is_multi=is_multi), self._maps, self._label_names)
        written = (class_of(reader.labels(row)).strip() for row in self._body)
        if is_multi:
            return list(map(members_of, written))
        return [[label] if label else [] for label in written]

    def _places(self, matching: Matching, taken: Collection[int]) -> list[int]:
        """By the id that was asked for; else by text; else by a column `id`; else by order."""
        table, rows, name = self._table, matching.rows, self._id or USUAL_ID
        if self._has_labels and len(self._body) == len(rows.texts):
            return list(matching.labelled)
        text_at = None if self._id else self._text_column(rows, taken)
        if text_at is not None:
            return matching.by_text([text_of(table, row, text_at) for row in self._body])
        if self._id and name not in rows.columns:
            raise InputError(f"the labelled rows have no column {name!r}: give --id one that both files have")
        at = named_column(table, name, "--id") if self._id else find_column(table, name)
        if at is None or name not in rows.columns:
            return matching.by_order()
        return matching.by_id(rows.columns[name], [spell(table.cell(row, at)).strip() for row in self._body], name)

    def _text_column(self, rows: Examples, taken: Collection[int]) -> int | None:
        """One that has most of the labelled texts, or else the name of a text column."""
        table, texts, names = self._table, set(rows.texts) - {""}, {fold_name(rows.text_column), *TEXT_NAMES}
        cells = {at: [spell(table.cell(row, at)) for row in table.sample] for at in plain_columns(table, taken)}
        shared = [at for at, sample in cells.items() if mean(cell in texts for cell in sample) > 0.5]
        # fastText's answers are read as a label beside a text that is empty, or is a probability.
        worded = [at for at, sample in cells.items() if not all(map(is_number, " ".join(sample).split()))]
        return next(iter(shared or [at for at in worded if fold_name(table.columns[at]) in names]), None)

    def _check(self, column: int, true: Answers, found: Answers, empty: Sequence[Row]) -> None:
        table, name = self._table, self._table.columns[column]
        if empty and not true.is_multi:
            raise InputError(
                f"{table.name}: column {name!r} has no prediction in {table.unit} "
                f"{list_some([row.line for row in empty])}: fill those in. A word such as unsure counts as wrong"
            )
        is_guess = not (self._given or says_predicted(name))
        if is_guess and table.has_header and len(table.columns) > 1 and _as_keys(found) == _as_keys(true):
            raise InputError(
                f"{table.name}: column {name!r} has the true labels, so it may be no prediction: give {self._flag}"
            )
        check_not_probabilities(true.labels, found.labels, f"{table.name}: column {name!r}")
        true_keys = set(map(key_of, true.labels))
        new = [repr(label) for label in found.labels if key_of(label) not in true_keys]
        if len(new) > MOST_CLASSES:
            raise InputError(f"{table.name}: column {name!r} has {len(new):,} different values: see {self._flag}")
        if new and (len(new) < len(found.labels) or len(true_keys) < 2):
            table.notes.append(f"{table.name} predicts {list_some(new)}, which no row has: see --map-pred")


def says_predicted(column: str) -> bool:
    return bool(_SAYS_PREDICTED.search(fold_name(column)))


def _is_known(cell: Any, known: Collection[str]) -> bool:
    labels = labels_in(cell) or []
    return cell == [] or (bool(labels) and all(label_key(label) in known for label in parted(labels)))


def _as_keys(answers: Answers) -> list[set[str]]:
    return [set(map(label_key, labels or ())) for labels in answers.rows]


def _found(columns: dict[str, int | None]) -> dict[str, int]:
    return {task: at for task, at in columns.items() if at is not None}
