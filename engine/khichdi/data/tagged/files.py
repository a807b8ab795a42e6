"""Reading tagged sentences from plain text or from a table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.data.columns import last_key, named_column, plain_columns
from khichdi.data.gathering import gather
from khichdi.data.labels.spelling import LabelMap, parsed
from khichdi.data.public.parts import Part, is_public, tagged_file
from khichdi.data.public.splits import SENTIMIX_TEST, undo_cp1252
from khichdi.data.tagged.lines import RAW_TEXTS, conllu_tags, split_tags, table_of_lines, tag_mark
from khichdi.data.tagged.sentences import TASK, TaggedText
from khichdi.data.tasks import NO_LABEL, Task
from khichdi.errors import InputError
from khichdi.settings import Layout
from khichdi.tables import Row, Table, fold_name, open_table, spell
from khichdi.tables.files import name_of, read_lines_of, suffix_of
from khichdi.tables.reading import FORMATS

_WORD_NAMES = ["word", "token", "words", "tokens", "form", "text", "sentence"]
_TAG_NAMES = ["tag", "tags", "label", "labels", "lang", "language", "lid"]
_ID_NAMES = ["sentence_id", "sentence id", "sent_id", "sentence #", "sid", "id", "sentence"]


class Columns(NamedTuple):
    """By name or by number. Whatever is None is worked out from the file."""

    word: str | None = None
    tag: str | None = None
    sentence: str | None = None


def read_tagged(
    path: Path,
    layout: Layout | None = None,
    given: Columns | None = None,
    like: Sequence[Any] = (),
    maps: Sequence[LabelMap] = (),
    part: Part = "train",
) -> TaggedText:
    """A word a row, or a sentence a row. With `like`, for those tags: any other is added after them.

    The path may be a public set's name, and then `part` chooses among its splits.
    """
    layout, given, offsets = layout or Layout(), given or Columns(), []
    file = tagged_file(str(path), part, layout.data) if is_public(path) else path
    with _open(file, layout, given) as table:
        table, given = _with_tags_apart(table, given)
        word_at, tag_at, id_at = _columns(table, given)

        def words() -> Iterator[Row]:
            for count, (starts_sentence, row) in enumerate(_words(table, word_at, tag_at, id_at)):
                if starts_sentence:
                    offsets.append(count)
                yield row

        names = {1: table.class_names[tag_at]} if tag_at in table.class_names else {}
        columns = [table.columns[word_at], table.columns[tag_at]]
        pairs = Table(table.name, columns, words(), table.has_header, table.unit, notes=table.notes, class_names=names)
        pairs.repair = layout.repair
        gathered = gather(pairs, 0, [(Task(TASK, list(like)), 1)], maps=maps, label_names=layout.label_names)
    found = gathered.with_one_label_a_row()
    tags = found.targets[:, 0].tolist()
    if NO_LABEL in tags:
        at = tags.index(NO_LABEL)
        raise InputError(f"{table.name}, {table.unit} {found.lines[at]}: {found.texts[at][:40]!r} has no tag")
    if file != path and file.name == SENTIMIX_TEST:
        found.texts[:] = [undo_cp1252(word) or word for word in found.texts]
    found.notes.extend(note for label_map in maps for note in label_map.notes())
    if len(offsets) == 1 and len(found.texts) > 50:
        found.notes.append(f"{table.name} is one sentence: put an empty line between sentences, or see --sentence")
    elif len(offsets) == len(found.texts) > 20:
        found.notes.append(f"{table.name} has one word in each sentence, so there is no context: see --sentence")
    if not like and len(found.tasks[0].labels) > 2 * len(set(found.texts)):
        raise InputError(f"{table.name} has far more tags than words: are the columns swapped? See --word and --tag")
    return TaggedText(found, [*offsets, len(found.texts)])


@contextmanager
def _open(path: Path, layout: Layout, given: Columns) -> Iterator[Table]:
    form = layout.format or FORMATS.get(suffix_of(path), "tsv")
    if form == "tsv" and layout.separator in (None, "\t"):
        word_names, tag_names = {*_WORD_NAMES, fold_name(given.word or "")}, {*_TAG_NAMES, fold_name(given.tag or "")}
        with read_lines_of(path, layout.encoding) as lines:
            yield table_of_lines(name_of(path), lines, layout.header, word_names, tag_names)
    else:
        with open_table(path, layout, names=[*given, *_WORD_NAMES, *_TAG_NAMES, *_ID_NAMES], labelled=True) as table:
            yield table


def _with_tags_apart(table: Table, given: Columns) -> tuple[Table, Columns]:
    """For files that have no column of tags alone: CoNLL-U, and sentences written as `yeh/hi film/en`."""
    if given.tag:
        return table, given
    tags = conllu_tags(table)
    if tags:
        return table, given._replace(tag=tags)
    for at in [named_column(table, given.word, "--word")] if given.word else range(len(table.columns)):
        cells = [cell for row in table.sample if (cell := table.cell(row, at)) is not None]
        if all(isinstance(cell, str) for cell in cells):
            are_sentences = len(table.columns) == 1 or sum(" " in cell.strip() for cell in cells) >= len(cells) / 2
            mark = tag_mark(cells) if are_sentences else None
            if mark:
                return split_tags(table, at, mark), Columns()
    return table, given


def _columns(table: Table, given: Columns) -> tuple[int, int, int | None]:
    plain = plain_columns(table)
    taken = [at for at in range(len(table.columns)) if at not in plain]

    def find(name: str | None, flag: str, usual: Sequence[str]) -> int | None:
        nested = [at for key in usual for at in table.fields if fold_name(last_key(table, at)) == key]
        found = [named_column(table, name, flag)] if name else [*map(table.find, usual), *nested]
        if name and found[0] not in plain:
            raise InputError(f"{table.name}: column {name!r} holds objects: give {flag} a path such as {name}.KEY")
        at = next((at for at in found if at is not None and at not in taken), None)
        if at is not None:
            taken.append(at)
        return at

    word_at, tag_at = find(given.word, "--word", _WORD_NAMES), find(given.tag, "--tag", _TAG_NAMES)
    id_at = find(given.sentence, "--sentence", _ID_NAMES)
    free = [at for at in range(len(table.columns)) if at not in taken]
    needed = (word_at is None) + (tag_at is None)
    if len(free) > needed and all(spell(table.cell(row, free[0])).isdecimal() for row in table.sample):
        numbers, pairs = free.pop(0), list(pairwise(table.sample))
        has_runs = any(table.cell(one, numbers) == table.cell(other, numbers) for one, other in pairs)
        # With empty lines between the sentences, or with no runs, the numbers count the words.
        if id_at is None and has_runs and all(other.line == one.line + 1 for one, other in pairs):
            id_at = numbers
    if len(free) < needed:
        raise InputError(f"{table.name} needs a column of words and one of tags: see --word, --tag and --separator")
    word_at, tag_at = free[0] if word_at is None else word_at, free[-1] if tag_at is None else tag_at
    if needed and len(free) > needed:
        words, tags = table.columns[word_at], table.columns[tag_at]
        table.notes.append(f"{table.name}: taking words from column {words} and tags from {tags} (see --word, --tag)")
    return word_at, tag_at, id_at


def _words(table: Table, word_at: int, tag_at: int, id_at: int | None) -> Iterator[tuple[bool, Row]]:
    """Each word and its tag, and whether it starts a sentence."""
    holds_sentences = _holds_sentences(table, word_at, tag_at)
    last_line, last_id = -1, None
    for row in table.rows:
        word, tag = table.cell(row, word_at), table.cell(row, tag_at)
        if holds_sentences:
            words, tags = _items(word), _items(tag)
            if len(words) != len(tags):
                raise InputError(f"{table.where(row)}: {len(words)} words and {len(tags)} tags")
            yield from ((at == 0, Row(row.line, list(pair))) for at, pair in enumerate(zip(words, tags, strict=True)))
            continue
        if not spell(tag).strip():
            raise InputError(f"{table.where(row)}: {spell(word)[:40]!r} has no tag")
        # A sheet often gives the id in a sentence's first row only.
        sentence_id = None if id_at is None else spell(table.cell(row, id_at)) or last_id
        starts_sentence = sentence_id != last_id if sentence_id else row.line > last_line + 1
        yield starts_sentence, Row(row.line, [word, tag])
        last_line, last_id = row.line, sentence_id


def _holds_sentences(table: Table, word_at: int, tag_at: int) -> bool:
    sizes = [(len(_items(table.cell(row, word_at))), len(_items(table.cell(row, tag_at)))) for row in table.sample]
    long = [words == tags for words, tags in sizes if words > 1]
    if long and sum(long) >= len(long) / 2:
        return True
    if len(long) > len(sizes) / 2:
        raise InputError(f"{table.name} has whole texts, without a tag for each word. {RAW_TEXTS}")
    return any(isinstance(table.cell(row, tag_at), list) for row in table.sample)


def _items(cell: Any) -> list[Any]:
    """A list; its spelling, as pandas writes it; or words separated by spaces."""
    value = parsed(cell) if isinstance(cell, str) and cell.startswith("[") and len(cell) > 2 else cell
    return value if isinstance(value, list) else spell(cell).split()
