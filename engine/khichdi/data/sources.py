"""Where rows come from. A command's argument is a file, a public set's name, or a TOML file that lists several."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from khichdi.data.labels.spelling import LabelMap
from khichdi.data.public.catalogue import AbuseLabels, public_set
from khichdi.data.public.meanings import translated
from khichdi.data.public.parts import Part, is_public, public_tables
from khichdi.data.tasks import Task
from khichdi.errors import InputError
from khichdi.settings import Layout
from khichdi.tables import Table, open_table, spell
from khichdi.tables.files import STANDARD_STREAM, name_of, read_lines_of, read_text, unpacked_name

LabelColumns = Sequence[str] | Mapping[str, str]  # the columns, or each task's column
_LAYOUT_KEYS = {key.name: bool if "bool" in str(key.type) else str for key in fields(Layout) if key.name != "data"}
_KEYS: dict[str, Any] = {
    **dict.fromkeys(["path", "dev", "test", "name"], str),
    **dict.fromkeys(["text", "weight"], str | int),
    "label": str | int | list | dict,
    "map": dict,
    **_LAYOUT_KEYS,
}


@dataclass(frozen=True)
class Source:
    name: str
    rows: Path | Table  # a file, or a part of a public set
    layout: Layout = field(default_factory=Layout)
    text: str | None = None
    labels: LabelColumns = ()
    maps: Sequence[LabelMap] = ()  # applied in order
    usual_labels: Sequence[str] = ()  # the columns to train on if none is given
    notes: Sequence[str] = ()
    weight: str | None = None  # the column, which only training reads
    group: str | None = None  # likewise
    abuse: AbuseLabels | None = None  # what a public set's labels mean
    judged: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by multi-label task, the only labels it judges

    def in_labels_of(self, tasks: Sequence[Task]) -> "Source":
        """A public set of abuse with a filter's labels, unless the user has chosen or renamed the set's own."""
        if not (self.abuse and isinstance(self.rows, Table)) or self.labels or self.maps:
            return self
        table, names, judged = translated(self.rows, self.abuse, tasks)
        return replace(self, rows=table, usual_labels=names or self.usual_labels, judged=judged, abuse=None)

    def having(self, names: Sequence[str]) -> list[str]:
        """Those of these columns that it has, or else its usual ones. Only a file can be looked at beforehand."""
        can_look = names and isinstance(self.rows, Path) and self.rows.is_file()
        return (_present(self, list(dict.fromkeys(names))) if can_look else []) or list(self.usual_labels)


def sources_of(
    arguments: Sequence[Path],
    part: Part,
    layout: Layout,
    text: str | None = None,
    labels: Sequence[str] = (),
    label_map: LabelMap | None = None,
    weight: str | None = None,
    group: str | None = None,
) -> list[Source]:
    """`part` chooses among a public set's splits, and among the files of a source in a TOML file.

    With several sources, a column given here applies to those that have it and name none of their own.
    """
    first = next((path for path in arguments if not is_public(path)), arguments[0])
    found = [source for path in arguments for source in _expanded(path, part, layout_for(layout, first, path))]
    names = [source.name for source in found]
    twice = [name for name in names if names.count(name) > 1]
    if twice:
        raise InputError(f"{twice[0]} is given twice: give it once or, in a TOML file, give each source its own name")
    if len(found) > 1 and any(source.rows == STANDARD_STREAM for source in found):
        raise InputError("standard input cannot be one of several sources: give a file")
    given = [name for name in dict.fromkeys([text, *labels, weight, group]) if name is not None]
    present = [_present(source, given) for source in found] if len(found) > 1 and given else [given] * len(found)
    absent = [name for name in given if not any(name in columns for columns in present)]
    if absent:
        flags = {weight: "--weight", group: "--group"}.get(absent[0], "--text and --label")
        raise InputError(f"none of {', '.join(names)} has a column {absent[0]!r}: see {flags}")
    return [
        replace(
            source,
            text=source.text or (text if text in columns else None),
            labels=source.labels or [name for name in labels if name in columns],
            maps=[*source.maps, *filter(None, [label_map])],
            weight=source.weight or (weight if weight in columns else None),
            group=group if group in columns else None,
        )
        for source, columns in zip(found, present, strict=True)
    ]


def one_source(argument: Path, part: Part, layout: Layout, text: str | None) -> Source:
    """For a command that gives back the rows it reads, which must all have the same columns."""
    first, *more = found = sources_of([argument], part, layout, text)
    if more:
        raise InputError(
            f"{argument} stands for several tables: give one of {', '.join(source.name for source in found)}"
        )
    return first


def files_listed_in(toml: Path) -> list[Path]:
    """Every file that it names, for training or for scoring."""
    names = [entry.get(key) for entry in _entries(toml) for key in ("path", "dev", "test")]
    return [toml.parent / Path(name).expanduser() for name in names if isinstance(name, str)]


@contextmanager
def raw_lines(argument: Path, encoding: str | None) -> Iterator[Iterator[str]]:
    """The lines of a text file, or the training texts of a public set."""
    if is_public(argument):
        yield (row.cells[0] for _, table, _ in public_tables(str(argument), "train", None) for row in table.rows)
    else:
        with read_lines_of(argument, encoding) as lines:
            yield lines


def layout_for(layout: Layout, described: Path, other: Path) -> Layout:
    """The options that describe one file, as far as they hold for `other`."""
    return layout.for_other(unpacked_name(described), unpacked_name(other))


def _present(source: Source, names: Sequence[str]) -> list[str]:
    with open_table(source.rows, source.layout, names=names, labelled=True) as table:
        return [name for name in names if name.isdecimal() or table.find(name) is not None]


def _expanded(path: Path, part: Part, layout: Layout) -> Iterator[Source]:
    if is_public(path):
        for name, table, tasks in public_tables(str(path), part, layout.data):
            yield Source(name, table, layout, usual_labels=tasks, abuse=public_set(name.partition(":")[0]).abuse)
    elif path.suffix.lower() == ".toml":
        for number, entry in enumerate(_entries(path), start=1):
            try:
                yield from _listed(entry, path.parent, part, layout)
            except InputError as error:
                raise InputError(f"{path}, source {number}: {error}") from None
    else:
        yield Source(name_of(path), path, layout)


def _entries(path: Path) -> list[dict[str, Any]]:
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML ({error}): put each text in straight quotes, as in 'a.csv'"
        ) from None
    entries = content.pop("source", None)
    if content or not entries or not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(
            f"{path} must give each file a line [[source]], and under it path = '...', text, label and map"
        )
    return entries


def _listed(entry: dict[str, Any], folder: Path, part: Part, layout: Layout) -> Iterator[Source]:
    """One [[source]]. Its files are looked for beside the TOML file."""
    for key, value in entry.items():
        if key not in _KEYS:
            raise InputError(f"there is no key {key!r}: choose from {', '.join(_KEYS)}")
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        if not isinstance(value, _KEYS[key]) or any(isinstance(item, dict | list) for item in inner):
            raise InputError(f"{key} cannot be {value!r}: write it as in {_example(key)}")
    written = entry.get(part, entry.get("path"))
    if not written:
        raise InputError("give it a path, which is a file or a public set's name")
    path = folder / Path(written).expanduser()
    if path.suffix.lower() == ".toml":
        raise InputError("a TOML file cannot list another: copy that file's sources into this one")
    is_file = path.is_file() or not is_public(Path(written))
    source_layout = replace(layout, **{key: entry[key] for key in _LAYOUT_KEYS if key in entry})
    label = entry.get("label", [])
    labels: LabelColumns = (
        {task: spell(column) for task, column in label.items()}
        if isinstance(label, dict)
        else list(map(spell, label if isinstance(label, list) else [label]))
    )
    maps = [LabelMap((old, spell(new)) for old, new in entry["map"].items())] if "map" in entry else []
    found = [Source(written, path, source_layout)] if is_file else list(_expanded(Path(written), part, source_layout))
    is_training_file = is_file and part != "train" and part not in entry
    for source in found:
        name = entry.get("name", source.name) if len(found) == 1 else source.name
        notes = [f"{name} has no {part} = '...' in the TOML file, so its path is read"] if is_training_file else []
        text, weight = (spell(entry.get(key)) or None for key in ("text", "weight"))
        yield replace(source, name=name, text=text, labels=labels, maps=maps, notes=notes, weight=weight)


def _example(key: str) -> str:
    if key == "map":
        return "map = { 0 = 'abusive', '1.5' = 'ok' }"
    return f"{key} = true" if _KEYS[key] is bool else f"{key} = '...'"
