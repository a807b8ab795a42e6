"""Predicting a table of any length, a batch at a time, and writing its rows again with the answers."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from khichdi.data.added_columns import ColumnTypes, ExtendedRows, OutputShape
from khichdi.data.columns import text_column
from khichdi.data.sources import Source
from khichdi.data.texts import text_batches
from khichdi.model.evidence import Evidence, Gap
from khichdi.model.harm import Harm
from khichdi.model.masks.masking import mask
from khichdi.model.model import Model
from khichdi.model.predictions import prediction_columns
from khichdi.runtime.console import note
from khichdi.runtime.second_process import can_overlap, map_ahead, map_in_turn
from khichdi.tables import Table, open_table, spell
from khichdi.tables.broken import OnBroken
from khichdi.tables.files import STANDARD_STREAM
from khichdi.tables.table import Keep
from khichdi.tables.writing import spelled
from khichdi.text.words import Batch


class TablePredictor:
    def __init__(self, model: Model, *, all_probs: bool, review: bool, reasons: bool, masked: Harm | None) -> None:
        """masked: the harm whose words are starred in a last column, if any."""
        self._model = model
        self._all_probs = all_probs
        self._review = review or bool(model.thresholds)
        self._reasons = reasons
        self._masked = masked
        self.evidence = Evidence(model.ensemble.quickest)  # counts the guesses in all its tables

    def predict(self, source: Source, out: Path, shape: OutputShape, on_broken: OnBroken) -> int:
        """Gives the number of rows."""
        usual_text = self._model.origin.text_column
        tasks = [task.name for task in self._model.tasks]
        names = ["text", source.text, usual_text, *tasks]
        as_written = replace(source.layout, raw_cells=True)  # as the rows are given back
        with open_table(source.rows, as_written, names=names, on_broken=on_broken) as table:
            text_at = text_column(table, source.text, [usual_text], tasks=tasks)
            note(*source.notes, *table.notes)
            table.notes.clear()
            if not table.has_header and len(table.columns) == 1:
                table.columns = [usual_text]
            row_count = self._write(table, text_at, out, shape, on_broken, ahead=self._gains_from_a_process(source))
            note(*table.notes)  # on what came up in later rows
        return row_count

    def _write(
        self, table: Table, text_at: int, out: Path, shape: OutputShape, on_broken: OnBroken, *, ahead: bool
    ) -> int:
        map_batches = map_ahead if ahead else map_in_turn
        row_count = 0

        def score(texts: Sequence[str]) -> tuple[Sequence[Sequence[Any]], list[Gap]]:
            batch = Batch(texts)
            columns: Sequence[Sequence[Any]] = self._new_columns(batch)
            if shape.is_delimited(out):  # the writer's work, but a second process has time to spare
                columns = list(map(spelled, columns))
            return columns, list(self.evidence.gaps(batch).values())

        def extend(keep: Keep) -> Iterator[ExtendedRows]:
            nonlocal row_count
            scored = map_batches(score, text_batches(table, text_at, keep, on_broken))
            for kept, (columns, gaps) in cleanup.enter_context(closing(scored)):
                row_count += len(columns[0])
                self.evidence.count(len(columns[0]), gaps)
                yield ExtendedRows(kept, columns)

        with ExitStack() as cleanup:  # ends the second process if writing fails
            shape.write(out, table, text_at=text_at, new=self._new_types(), extend=extend)
        return row_count

    def _gains_from_a_process(self, source: Source) -> bool:
        """Whether scoring takes about as long as reading and writing. A network keeps every core busy by itself."""
        is_file = isinstance(source.rows, Path) and source.rows != STANDARD_STREAM and source.rows.is_file()
        is_quick = self._model.ensemble.is_linear and not (self._reasons or self._masked)
        return is_file and is_quick and can_overlap()

    def _new_types(self) -> ColumnTypes:
        types: dict[str, str | None] = {}
        for task in self._model.tasks:
            types[f"{task.name}_pred"] = None
            types[f"{task.name}_prob"] = "double"
            if self._all_probs:
                types |= {f"{task.name}_prob_{spell(label)}": "double" for label in task.labels}
            if self._review:
                types[f"{task.name}_review"] = None
            if self._reasons:
                types[f"{task.name}_reasons"] = None
        if self._masked:
            types["masked"] = None
        return types

    def _new_columns(self, texts: Sequence[str]) -> list[list[Any]]:
        columns: list[list[Any]] = []
        for task in prediction_columns(self._model, texts, review=self._review, reasons=self._reasons):
            columns += [task.labels, task.probability]
            if self._all_probs:
                columns += task.probabilities.T.tolist()
            if self._review:
                columns.append(task.review)
            if self._reasons:
                columns.append(task.reasons)
        if self._masked:
            columns.append(mask(self._model, texts, self._masked))
        return columns
