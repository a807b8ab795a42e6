"""`khichdi predict`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from khichdi.cli.files import TextOption, reads_tables
from khichdi.errors import InputError

if TYPE_CHECKING:
    from khichdi.data.tables import Layout

_DECIMALS = 6


@reads_tables
def predict(
    model: Annotated[Path, Argument(help="A model folder.")],
    file: Annotated[Path, Argument(help="A table, or one text a line. By default standard input.")] = Path("-"),
    *,
    out: Annotated[
        Path,
        Option(
            metavar="FILE", show_default=False, help="Its ending sets the format. By default CSV on standard output."
        ),
    ] = Path("-"),
    text: TextOption = None,
    all_probs: Annotated[bool, Option("--all-probs", help="Add <task>_prob_<label> for every class.")] = False,
    layout: "Layout",
) -> None:
    """Give back every row, with <task>_pred and <task>_prob added."""
    import numpy as np

    from khichdi.console import note
    from khichdi.data.columns import text_column
    from khichdi.data.examples import text_of
    from khichdi.data.files import STANDARD_STREAM, check_output
    from khichdi.data.tables import open_table, spell
    from khichdi.data.tables.writing import output_format, write_table
    from khichdi.estimators.blend import in_batches
    from khichdi.estimators.loading import load_blend

    if out != STANDARD_STREAM:
        output_format(out)
        check_output(out, source=file, model=model)
    blend = load_blend(model)
    added: dict[str, str | None] = {}  # each new column's type
    for task in blend.tasks:
        added |= {f"{task.name}_pred": None, f"{task.name}_prob": "double"}
        added |= {f"{task.name}_prob_{spell(label)}": "double" for label in task.labels if all_probs}
    names = ["text", text, blend.text_column, *(task.name for task in blend.tasks)]
    with open_table(file, layout, names=names) as table:
        text_at = text_column(table, text, [blend.text_column])
        if clashes := [name for name in added if name in table.columns]:
            raise InputError(f"{table.name} already has a column {clashes[0]!r}: rename or remove it")
        for each in table.notes:
            note(each)
        rows_done = 0

        def batches() -> Iterator[list[list[Any]]]:
            nonlocal rows_done
            pairs = ((row.cells, text_of(table, row, text_at)) for row in table.rows)
            for batch in in_batches(pairs, lambda pair: len(pair[1])):
                cells, texts = zip(*batch, strict=True)
                columns: list[list[Any]] = []
                for task, (classes, probabilities) in zip(blend.tasks, blend.answer(texts), strict=True):
                    rounded = probabilities.astype(np.float64).round(_DECIMALS)
                    columns += (
                        [task.labels[at] for at in classes.tolist()],
                        rounded[range(len(texts)), classes].tolist(),
                    )
                    columns += rounded.T.tolist() if all_probs else []
                rows_done += len(batch)
                yield [[*own, *new] for own, new in zip(cells, zip(*columns, strict=True), strict=True)]

        is_bare_text = not table.has_header and len(table.columns) == 1
        own_columns = [blend.text_column] if is_bare_text else table.columns
        types = [*(table.types or [None] * len(own_columns)), *added.values()]
        write_table(out, [*own_columns, *added], batches(), types)
    if out != STANDARD_STREAM:
        note(f"Wrote {rows_done:,} rows to {out}")
