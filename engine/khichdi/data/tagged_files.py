"""Reading tagged sentences from CoNLL-style lines or a table."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from khichdi.data.columns import named_column
from khichdi.data.examples import Task, gather
from khichdi.data.files import name_of, read_lines_of
from khichdi.data.tables import Row, Table, fold_name, open_table, spell
from khichdi.data.tables.grid import usual_width
from khichdi.data.tables.reading import FORMATS
from khichdi.data.tagged import TASK, TaggedText
from khichdi.errors import InputError
from khichdi.settings import Layout

_WORD_NAMES = ["word", "token", "words", "tokens", "form", "text", "sentence"]
_TAG_NAMES = ["tag", "tags", "label", "labels", "lang", "language", "lid"]
_ID_NAMES = ["sentence_id", "sentence id", "sent_id", "sentence #", "sid", "id", "sentence"]
# SentiMix's heading, CoNLL-U's comments and CoNLL-2003's document mark.
_BEFORE_A_SENTENCE = re.compile(r"meta\s+\d+\b|# [^\t]*=|# [^\t]* [^\t]*$|-DOCSTART-")
_RAW_TEXTS = "Raw texts go to `khichdi lid tag`, or `khichdi lid stats --tagger`"


class Columns(NamedTuple):
    """By name or by number. Whatever is None is worked out from the file."""

    word: str | None = None
    tag: str | None = None
    sentence: str | None = None


def read_tagged(
    path: Path, layout: Layout | None = None, given: Columns | None = None, like: Sequence[Any] = ()
) -> TaggedText:
    """A word a row, or a sentence a row. With `like`, for those tags: any other is added after them."""
    given, offsets = given or Columns(), []
    with _open(path, layout or Layout(), given) as table:
        word_at, tag_at, id_at = _columns(table, given)

        def words() -> Iterator[Row]:
            for count, (starts_sentence, row) in enumerate(_words(table, word_at, tag_at, id_at)):
                if starts_sentence:
                    offsets.append(count)
                yield row

        found = gather(replace(table, rows=words()), 0, [(Task(TASK, list(like)), 1)])
    if len(offsets) == 1 and len(found.texts) > 50:
        found.notes.append(f"{table.name} is one sentence: part sentences by an empty line, or see --sentence")
    elif len(offsets) == len(found.texts) > 20:
        found.notes.append(f"{table.name} has one word in each sentence, so there is no context: see --sentence")
    if not like and len(found.tasks[0].labels) > 2 * len(set(found.texts)):
        raise InputError(f"{table.name} has far more tags than words: are the columns swapped? See --word and --tag")
    return TaggedText(found, [*offsets, len(found.texts)])


@contextmanager
def _open(path: Path, layout: Layout, given: Columns) -> Iterator[Table]:
    form = layout.format or FORMATS.get(path.suffix.lower(), "tsv")
    if form == "tsv" and layout.separator in (None, "\t"):
        with read_lines_of(path, layout.encoding) as lines:
            yield replace(_conll_table(name_of(path), lines, layout.header, given), repair=layout.repair)
    else:
        with open_table(path, layout, names=[*given, *_WORD_NAMES, *_TAG_NAMES, *_ID_NAMES], labelled=True) as table:
            yield table


def _conll_table(name: str, lines: Iterator[str], header: bool | None, given: Columns) -> Table:
    """Cells are parted by tabs or, in a file with none, by spaces. A quote is a word like any other."""
    numbered = _word_lines(lines)
    head = list(islice(numbered, 500))
    if not head:
        raise InputError(f"{name} is empty")
    has_tabs = sum("\t" in line.rstrip() for _, line in head) > len(head) / 2
    if all(line.lstrip().startswith('"') for _, line in head):
        raise InputError(f"{name} has quotes round its cells: give --format csv --separator tab")
    split = re.compile("\t" if has_tabs else "[ \t]+").split
    rows = (Row(at, split(line.rstrip() if has_tabs else line.strip())) for at, line in chain(head, numbered))
    first = list(islice(rows, len(head)))
    if header is None:
        header = _has_header(first, given)
    width = len(first[0].cells) if header else max(usual_width(first), 2)

    def checked() -> Iterator[Row]:
        for row in chain(first[header:], rows):
            if len(row.cells) != width:
                found, is_prose = " ".join(row.cells)[:40], width > 3 and not has_tabs
                cause = f"{found!r} is not {width} cells, such as a word and its tag" + f". {_RAW_TEXTS}" * is_prose
                raise InputError(f"{name}, line {row.line}: {cause}" + ": see --separator" * (row.line == 1))
            yield row

    return Table(name, first[0].cells if header else [str(at + 1) for at in range(width)], checked(), header)


def _word_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """With their numbers. Within a sentence, what looks like a heading is a word."""
    is_between = True
    for at, line in enumerate(lines, 1):
        is_between = not line.strip() or (is_between and bool(_BEFORE_A_SENTENCE.match(line)))
        if not is_between:
            yield at, line


def _has_header(rows: Sequence[Row], given: Columns) -> bool:
    """The first row names the words' column; and it names the tags', or ends in a tag that no other row has."""
    names = set(map(fold_name, rows[0].cells))
    is_new_tag = len(rows) > 5 and all(row.cells[-1] != rows[0].cells[-1] for row in rows[1:])
    has_words, has_tags = (
        bool(names & {*usual, fold_name(own or "")})
        for usual, own in ((_WORD_NAMES, given.word), (_TAG_NAMES, given.tag))
    )
    return has_words and (has_tags or is_new_tag)


def _columns(table: Table, given: Columns) -> tuple[int, int, int | None]:
    taken: list[int] = []

    def find(name: str | None, flag: str, usual: Sequence[str]) -> int | None:
        found = [named_column(table, name, flag)] if name else [table.find(each) for each in usual]
        at = next((at for at in found if at is not None and at not in taken), None)
        taken.extend([] if at is None else [at])
        return at

    word_at, tag_at = find(given.word, "--word", _WORD_NAMES), find(given.tag, "--tag", _TAG_NAMES)
    id_at = find(given.sentence, "--sentence", _ID_NAMES)
    free = [at for at in range(len(table.columns)) if at not in taken]
    needed = (word_at is None) + (tag_at is None)
    if len(free) > needed and all(spell(row.cells[free[0]]).isdecimal() for row in table.sample):
        numbers, pairs = free.pop(0), list(pairwise(table.sample))
        has_runs = any(one.cells[numbers] == other.cells[numbers] for one, other in pairs)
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
        if holds_sentences:
            words, tags = _items(row.cells[word_at]), _items(row.cells[tag_at])
            if len(words) != len(tags):
                raise InputError(f"{table.where(row)}: {len(words)} words and {len(tags)} tags")
            yield from ((at == 0, Row(row.line, list(pair))) for at, pair in enumerate(zip(words, tags, strict=True)))
            continue
        if not spell(row.cells[tag_at]).strip():
            raise InputError(f"{table.where(row)}: {spell(row.cells[word_at])[:40]!r} has no tag")
        # A sheet often gives the id in a sentence's first row only.
        own_id = None if id_at is None else spell(row.cells[id_at]) or last_id
        starts_sentence = own_id != last_id if own_id else row.line > last_line + 1
        yield starts_sentence, Row(row.line, [row.cells[word_at], row.cells[tag_at]])
        last_line, last_id = row.line, own_id


def _holds_sentences(table: Table, word_at: int, tag_at: int) -> bool:
    sizes = [(len(_items(row.cells[word_at])), len(_items(row.cells[tag_at]))) for row in table.sample]
    long = [words == tags for words, tags in sizes if words > 1]
    if long and sum(long) >= len(long) / 2:
        return True
    if len(long) > len(sizes) / 2:
        raise InputError(f"{table.name} has whole texts, without a tag for each word. {_RAW_TEXTS}")
    return any(isinstance(row.cells[tag_at], list) for row in table.sample)


def _items(cell: Any) -> list[Any]:
    """A list; its spelling, as pandas writes it; or words parted by spaces."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]") and len(cell) > 2:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError):
            return list(ast.literal_eval(cell.replace("' '", "', '")))
    return cell if isinstance(cell, list) else spell(cell).split()
