"""Sentences with a tag for each word, from a user's file or from memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from khichdi.data.arrays import examples_of, texts_of
from khichdi.data.columns import named_column
from khichdi.data.examples import Examples, Task, gather
from khichdi.data.files import name_of, read_lines_of
from khichdi.data.tables import Layout, Row, Table, fold_name, open_table, spell
from khichdi.data.tables.grid import usual_width
from khichdi.data.tables.reading import FORMATS
from khichdi.errors import InputError

TASK = "tag"
_WORD_NAMES = ["word", "token", "words", "tokens", "form", "text", "sentence"]
_TAG_NAMES = ["tag", "tags", "label", "labels", "lang", "language", "lid"]
_ID_NAMES = ["sentence_id", "sentence id", "sent_id", "sentence #", "sid", "id", "sentence"]
# SentiMix's heading, CoNLL-U's comments and CoNLL-2003's document mark. Any of them may also be a word.
_BETWEEN_SENTENCES = re.compile(r"meta\s+\d+\b|# [^\t]*=|# [^\t]* [^\t]*$|-DOCSTART-")


@dataclass(frozen=True)
class TaggedText:
    words: Examples  # a row for each word, with the one task
    offsets: Sequence[int]  # (sentences + 1,): each sentence's first word

    @cached_property
    def sentences(self) -> list[list[str]]:
        return [self.words.texts[start:end] for start, end in pairwise(self.offsets)]

    def subset(self, sentences: Sequence[int]) -> "TaggedText":
        rows = [np.arange(self.offsets[at], self.offsets[at + 1]) for at in sentences]
        return TaggedText(self.words.subset(np.concatenate(rows)), [0, *accumulate(map(len, rows))])

    @property
    def tag_set(self) -> list[Any]:
        return self.words.tasks[0].labels

    def in_context(self, reach: int = 4) -> Examples:
        """The words, each quoted among its neighbours."""
        quotes = [
            " ".join([*words[max(at - reach, 0) : at], f"[{word}]", *words[at + 1 : at + 1 + reach]])
            for words in self.sentences
            for at, word in enumerate(words)
        ]
        return replace(self.words, texts=quotes)

    @property
    def tags(self) -> list[list[Any]]:
        labels, targets = self.tag_set, self.words.targets[:, 0].tolist()
        return [[labels[target] for target in targets[start:end]] for start, end in pairwise(self.offsets)]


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
    if len(offsets) == 1 and len(found.texts) > 100:
        found.notes.append(f"{table.name} is one sentence: part sentences by an empty line, or see --sentence")
    return TaggedText(found, [*offsets, len(found.texts)])


def sentences_of(sentences: Any) -> list[list[str]]:
    return [texts_of(words) for words in _lists(sentences, "words")]


def tagged_text_of(sentences: Any, tags: Any, like: Sequence[Any] = ()) -> TaggedText:
    sentences, tags, offsets = sentences_of(sentences), _lists(tags, "tags"), [0]
    if len(sentences) != len(tags):
        raise InputError(f"there are {len(sentences):,} sentences and {len(tags):,} lists of tags")
    for at, (words, own) in enumerate(zip(sentences, tags, strict=True)):
        if len(words) != len(own):
            raise InputError(f"the sentence at index {at} has {len(words)} words and {len(own)} tags")
        offsets.append(offsets[-1] + len(words))
    words, labels = list(chain.from_iterable(sentences)), list(chain.from_iterable(tags))
    return TaggedText(examples_of(words, labels, [Task(TASK, list(like))]), offsets)


def _lists(given: Any, what: str) -> list[list[Any]]:
    lists = list(given) if isinstance(given, Iterable) else [given]
    if any(isinstance(each, str | bytes) or not isinstance(each, Iterable) for each in lists):
        raise InputError(f"give a list of {what} for each sentence" + "; `tag` takes raw texts" * (what == "words"))
    return list(map(list, lists))


@contextmanager
def _open(path: Path, layout: Layout, given: Columns) -> Iterator[Table]:
    form = layout.format or FORMATS.get(path.suffix.lower(), "tsv")
    if form == "tsv" and layout.separator in (None, "\t"):
        with read_lines_of(path, layout.encoding) as lines:
            yield _conll_table(name_of(path), lines, layout.header, given)
    else:
        with open_table(path, layout, names=[*given, *_WORD_NAMES, *_TAG_NAMES, *_ID_NAMES], labelled=True) as table:
            yield table


def _conll_table(name: str, lines: Iterator[str], header: bool | None, given: Columns) -> Table:
    """Cells are parted by tabs or, in a file with none, by spaces. A quote is a word like any other."""
    numbered = ((at, line) for at, line in enumerate(lines, 1) if line.strip() and not _BETWEEN_SENTENCES.match(line))
    head = list(islice(numbered, 500))
    if not head:
        raise InputError(f"{name} is empty")
    has_tabs = sum("\t" in line.rstrip() for _, line in head) > len(head) / 2
    split = re.compile("\t" if has_tabs else "[ \t]+").split
    rows = (Row(at, split(line.rstrip() if has_tabs else line.strip())) for at, line in chain(head, numbered))
    first = list(islice(rows, len(head)))
    names = set(map(fold_name, first[0].cells))
    if header is None:
        header = all(
            names & {*usual, fold_name(own or "")}
            for usual, own in ((_WORD_NAMES, given.word), (_TAG_NAMES, given.tag))
        )
    width = len(first[0].cells) if header else max(usual_width(first), 2)

    def checked() -> Iterator[Row]:
        for row in chain(first[header:], rows):
            if len(row.cells) != width:
                found = " ".join(row.cells)[:40]
                raise InputError(f"{name}, line {row.line}: {found!r} is not {width} cells, such as a word and its tag")
            yield row

    return Table(name, first[0].cells if header else [str(at + 1) for at in range(width)], checked(), header)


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
        numbers, has_gaps = free.pop(0), any(b.line > a.line + 1 for a, b in pairwise(table.sample))
        # With empty lines between the sentences, the numbers may as well count the words.
        id_at = numbers if id_at is None and not has_gaps and not table.has_header else id_at
    if len(free) < needed:
        raise InputError(f"{table.name} needs a column of words and one of tags: see --word, --tag and --separator")
    if needed and len(free) > needed:
        table.notes.append(
            f"{table.name}: taking words from the first column and tags from the last (see --word, --tag)"
        )
    return free[0] if word_at is None else word_at, free[-1] if tag_at is None else tag_at, id_at


def _words(table: Table, word_at: int, tag_at: int, id_at: int | None) -> Iterator[tuple[bool, Row]]:
    """Each word and its tag, and whether it starts a sentence."""
    is_listed = [(len(_items(row.cells[word_at])) > 1, len(_items(row.cells[tag_at])) > 1) for row in table.sample]
    holds_sentences = sum(map(all, is_listed)) > len(is_listed) / 2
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
        yield row.line > last_line + 1 or own_id != last_id, Row(row.line, [row.cells[word_at], row.cells[tag_at]])
        last_line, last_id = row.line, own_id


def _items(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else spell(cell).split()
