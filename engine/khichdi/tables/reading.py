"""Opening a table in whatever format it has."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

from khichdi.errors import InputError
from khichdi.settings import Format, Layout
from khichdi.tables import delimited, parquet, records, workbook
from khichdi.tables.broken import OnBroken, stop
from khichdi.tables.exports import fasttext
from khichdi.tables.files import MOST_PACKING, STANDARD_STREAM, most_at_once, name_of, read_lines_of, suffix_of
from khichdi.tables.formats import export_by_content, format_by_content
from khichdi.tables.separators import cells_of_up_to
from khichdi.tables.table import LABEL_NAMES, LONGEST_TEXT, TEXT_NAMES, Row, Table, Wanted, first_of, fold_name

LARGEST_JSON = 2**29  # bytes; the one format that is read whole
FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_UNREAD = {  # with what to save each as
    **dict.fromkeys([".xls", ".ods", ".numbers"], "xlsx"),
    **dict.fromkeys([".zip", ".xz", ".tar", ".tgz"], "a plain file"),
}
_UNDECODED = re.compile("[\udc80-\udcff]")  # what Python's surrogateescape makes of a byte that is no text
_USUAL_NAMES = frozenset(TEXT_NAMES + LABEL_NAMES)
_WORK_IT_OUT = Layout()


@contextmanager
def open_table(
    path: Path | Table,
    layout: Layout = _WORK_IT_OUT,
    *,
    names: Iterable[str | None] = (),
    labelled: bool = False,
    on_broken: OnBroken = stop,
) -> Iterator[Table]:
    """The table in a file, or on standard input if the path is "-". Rows are read as they are asked for.

    `names` are the columns asked for, by which the header is found. `labelled` says that there is more than a text
    column. `on_broken` gets each line that cannot be read as a row; if it returns, the line is skipped.
    """
    if isinstance(path, Table):  # rows that are in memory already, such as a public set's
        path.repair = layout.repair
        yield path
        return
    asked_names = frozenset(fold_name(name) for name in names if name and not name.isdecimal())
    wanted = Wanted(asked_names, _USUAL_NAMES, labelled)
    suffix = suffix_of(path)
    if suffix in _UNREAD and not layout.format:
        raise InputError(f"{path}: {suffix} files are not read: save it as {_UNREAD[suffix]}")
    form = layout.format or FORMATS.get(suffix)
    with ExitStack() as closer:
        if form in ("xlsx", "parquet"):
            if path == STANDARD_STREAM:
                raise InputError(f"{form} cannot be read from standard input: give a file")
            if form == "xlsx":
                table = workbook.read_workbook(path, layout, wanted, closer, on_broken)
            else:
                table = parquet.read_parquet(path, closer)
        else:
            table = _read_text_table(path, form, layout, wanted, closer, on_broken)
            if on_broken is not stop:
                table.rows = _decoded(table, table.rows, on_broken)
        table.repair = layout.repair
        yield table


def read_columns(path: Path, names: Sequence[str]) -> list[Row]:
    """These columns, which the file must have, with their cells as written."""
    with open_table(path, Layout(raw_cells=True), names=names) as table:
        places = [at for at in map(table.find, names) if at is not None]
        if len(places) < len(names):
            raise InputError(f"{path} has no header line with the columns {', '.join(names)}")
        return [Row(row.line, [table.cell(row, at) for at in places]) for row in table.rows]


def _read_text_table(
    path: Path, form: Format | None, layout: Layout, wanted: Wanted, closer: ExitStack, on_broken: OnBroken
) -> Table:
    def opened() -> Iterator[str]:
        errors = "strict" if on_broken is stop else "surrogateescape"  # so that a bad byte costs only its line
        return closer.enter_context(read_lines_of(path, layout.encoding, errors))

    name = name_of(path)
    lines = opened()
    head = first_of(lines, len, most=20)
    if head and head[0].startswith(("PAR1\x15", "PK\x03\x04")):
        raise InputError(f"{name} is a workbook or Parquet, not text: give a file whose name ends in .xlsx or .parquet")
    if not head and path != STANDARD_STREAM and (wanted.labelled or form in ("json", "jsonl")):
        raise InputError(f"{name} is empty")
    lines = chain(head, lines)
    if not layout.format and not layout.separator:
        form = format_by_content(head, form)
        export = export_by_content(head, form)
        if export:
            return export.read_lines(name, lines)
    match form:
        case "json":
            return records.read_json(name, _whole(path, lines), layout, wanted, on_broken)
        case "jsonl":
            return records.read_json_lines(name, lines, opened() if path.is_file() else None, layout, wanted, on_broken)
        case "fasttext":
            return fasttext.read_fasttext(name, lines)
        case "lines":
            return delimited.read_lines(name, lines)
    closer.enter_context(cells_of_up_to(LONGEST_TEXT))
    usual_separator = {"csv": ",", "tsv": "\t"}.get(form or "")
    return delimited.read_delimited(name, lines, layout, wanted, usual_separator, on_broken)


def _whole(path: Path, lines: Iterable[str]) -> str:
    """A JSON file's text. The size of a compressed file or of a pipe shows only as it is read."""
    size_on_disk = path.stat().st_size if path.is_file() else 0
    most = most_at_once(path)
    kept = []
    size = 0
    for line in lines:
        kept.append(line)
        size += len(line)
        if max(size, size_on_disk) > LARGEST_JSON:
            raise InputError(
                f"{name_of(path)} is over {LARGEST_JSON >> 20} MB, the limit for JSON: save it as JSON Lines"
            )
        if size > most:
            raise InputError(f"{path} unpacks to over {MOST_PACKING} times its size: unpack it first")
    text = "".join(kept)
    if _UNDECODED.search(text):
        raise InputError(f"{name_of(path)} has bytes that are not text: save it as UTF-8, or see --encoding")
    return text


def _decoded(table: Table, rows: Iterable[Row], on_broken: OnBroken) -> Iterator[Row]:
    """Without the rows that have a byte that is not text. If all have one, the encoding is wrong."""
    mend = "save it as UTF-8, or see --encoding"
    has_good_row = has_bad_row = False
    for row in rows:
        if _UNDECODED.search(row.source):
            has_bad_row = True
            on_broken(table.broken(row, f"some bytes are not text: {mend}"))
        else:
            has_good_row = True
            yield row
    if has_bad_row and not has_good_row:
        raise InputError(f"{table.name}: no line is text in this encoding: {mend}")
