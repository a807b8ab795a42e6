"""Label Studio: JSON with a list of annotations for each task, and flat files with a row for each annotation."""

from typing import Any

from khichdi.tables.exports.export import Export
from khichdi.tables.nested import ANNOTATIONS, items_of
from khichdi.tables.table import LABEL_NAMES, Row, Table, fold_name, spell

_BOOKKEEPING = ("annotation_id", "annotator", "id", "created_at", "updated_at", "lead_time", "agreement")


class LabelStudio(Export):
    text_columns = ("data.text",)

    def records_in(self, document: Any) -> list[Any] | None:
        is_one_task = (
            isinstance(document, dict)
            and isinstance(document.get("data"), dict)
            and any(key in document for key in ANNOTATIONS)
        )
        return [document] if is_one_task else None

    def wrote(self, table: Table) -> bool:
        return any(field.keys[0] in ANNOTATIONS for field in table.fields.values())

    def answer_columns(self, table: Table) -> list[int]:
        # Beside a label of the record's own, annotations are about something else.
        if any(fold_name(name) in LABEL_NAMES for name in table.columns[: table.width]):
            return []
        answers = [
            at for at, field in table.fields.items() if field.is_answer and not field.labels_spans(table.columns)
        ]
        return [at for at in answers if table.fields[at].question] or answers

    def bookkeeping_columns(self, table: Table) -> list[int]:
        if "data.text" not in table.columns:
            return []
        roots = [name.partition(".")[0] for name in table.columns]
        return [at for at, root in enumerate(roots) if root != "data" and fold_name(root) not in LABEL_NAMES]

    def answers(self, table: Table, row: Row, column: int) -> tuple[list[Any], int]:
        field = table.fields.get(column)
        if not field or field.keys[0] not in ANNOTATIONS:
            return super().answers(table, row, column)
        annotations = items_of(row.cells[table.columns.index(field.keys[0])])
        answers = [field.value_in(annotation) for annotation in annotations if not _was_cancelled(annotation)]
        return answers, len(annotations) - len(answers)


class FlatLabelStudio(Export):
    """CSV, TSV and JSON-MIN."""

    mixes_imports_with_answers = True

    def wrote(self, table: Table) -> bool:
        return {"annotation_id", "annotator"}.issubset(map(fold_name, table.columns))

    def bookkeeping_columns(self, table: Table) -> list[int]:
        return [at for at, name in enumerate(table.columns) if fold_name(name) in _BOOKKEEPING]

    def answers(self, table: Table, row: Row, column: int) -> tuple[list[Any], int]:
        cell = table.cell(row, column)
        if spell(cell):
            return [cell], 0
        id_at = table.find("annotation_id")
        if id_at is not None and spell(table.cell(row, id_at)):
            return [[]], 0  # an annotator who ticked nothing gave the empty list
        return [], 0


def _was_cancelled(annotation: Any) -> bool:
    return isinstance(annotation, dict) and fold_name(spell(annotation.get("was_cancelled"))) in ("true", "1")
