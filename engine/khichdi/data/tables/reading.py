"""Opening a table in whatever format it has."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path

from khichdi.data.files import STANDARD_STREAM, name_of, read_lines_of
from khichdi.data.tables import binary, delimited, records
from khichdi.data.tables.table import LABEL_NAMES, LONGEST_TEXT, TEXT_NAMES, Row, Table, Wanted, fold_name
from khichdi.errors import InputError
from khichdi.settings import Format, Layout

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
_UNREAD = {".xls": "xlsx", ".ods": "xlsx", ".numbers": "xlsx", ".gz": "a plain file", ".zip": "a plain file"}
_USUAL_NAMES = frozenset(TEXT_NAMES + LABEL_NAMES)
_WORK_IT_OUT = Layout()


@contextmanager
def open_table(
    path: Path, layout: Layout = _WORK_IT_OUT, *, names: Iterable[str | None] = (), labelled: bool = False
) -> Iterator[Table]:
    """The table in a file, or on standard input if the path is "-". Rows are read as they are asked for.

    `names` are the columns asked for, which mark the header. `labelled` says that there is more than a text column.
    """
    wanted = Wanted(
        frozenset(fold_name(name) for name in names if name and not name.isdecimal()), _USUAL_NAMES, labelled
    )
    suffix = path.suffix.lower()
    if suffix in _UNREAD and not layout.format:
        raise InputError(f"{path}: {suffix} files are not read: save it as {_UNREAD[suffix]}")
    form = layout.format or FORMATS.get(suffix)
    with ExitStack() as closer:
        if form in ("xlsx", "parquet"):
            if path == STANDARD_STREAM:
                raise InputError(f"{form} cannot be read from standard input: give a file")
            path.stat()  # a missing file is not a damaged one
            is_workbook = form == "xlsx"
            table = (
                binary.read_workbook(path, layout, wanted, closer) if is_workbook else binary.read_parquet(path, closer)
            )
        else:
            table = _read_text_table(path, form, layout, wanted, closer)
        table.repair = layout.repair
        yield table


def read_columns(path: Path, names: Sequence[str]) -> list[Row]:
    """These columns, which the file must have."""
    with open_table(path, names=names) as table:
        places = [at for name in names if (at := table.find(name)) is not None]
        if len(places) < len(names):
            raise InputError(f"{path} has no header line with the columns {', '.join(names)}")
        return [Row(line, [cells[at] for at in places]) for line, cells in table.rows]


def _read_text_table(path: Path, form: Format | None, layout: Layout, wanted: Wanted, closer: ExitStack) -> Table:
    name = name_of(path)
    lines = closer.enter_context(read_lines_of(path, layout.encoding))
    head = list(islice(lines, 20))
    if head and head[0].startswith(("PAR1\x15", "PK\x03\x04")):
        raise InputError(f"{name} is a workbook or Parquet, not text: give a file whose name ends in .xlsx or .parquet")
    lines = chain(head, lines)
    if not layout.format and not layout.separator:
        form = _format_by_content([line.strip() for line in head if line.strip()], form)
    match form:
        case "json":
            if path.is_file() and path.stat().st_size > LARGEST_JSON:
                raise InputError(f"{name} is over {LARGEST_JSON >> 20} MB, the limit for JSON: save it as JSON Lines")
            return records.read_json(name, "".join(lines), layout, wanted)
        case "jsonl":
            again = closer.enter_context(read_lines_of(path, layout.encoding)) if path.is_file() else None
            return records.read_json_lines(name, lines, again, layout, wanted)
        case "fasttext":
            return records.read_fasttext(name, lines)
        case "lines":
            return delimited.read_lines(name, lines)
    # The limit is the whole process's, so it is raised only while the file is open.
    closer.callback(csv.field_size_limit, csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT)))
    return delimited.read_delimited(name, lines, layout, wanted, {"csv": ",", "tsv": "\t"}.get(form or ""))


def _format_by_content(head: Sequence[str], by_name: Format | None) -> Format | None:
    if not head:
        return by_name
    if by_name in (None, "json", "jsonl"):
        if _is_object(head[0]) and (len(head) > 1 or by_name != "json"):
            return "jsonl"
        if head[0] in ("[", "{") or head[0].startswith(("[{", "[ {")) or (len(head) == 1 and head[0].startswith('["')):
            return "json"
    if by_name is None and sum(bool(records.FASTTEXT_LABEL.search(line)) for line in head) > len(head) / 2:
        return "fasttext"
    if all(re.match(r"__label__[^\s,;]+ ", line) for line in head):
        return "fasttext"
    return by_name


def _is_object(line: str) -> bool:
    try:
        return line.startswith("{") and bool(json.loads(line, strict=False))
    except (ValueError, RecursionError):
        return False
