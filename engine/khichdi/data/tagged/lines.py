"""Tagged words in plain text, as a table: CoNLL's word a line, CoNLL-U, or a sentence a line as `yeh/hi film/en`."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from khichdi.errors import InputError
from khichdi.tables import Row, Table, fold_name
from khichdi.tables.headers import usual_width
from khichdi.tables.table import SAMPLE_ROWS

RAW_TEXTS = "Raw texts go to `khichdi lid tag`, or `khichdi lid stats --tagger`"
NO_LANGUAGE = "O"  # the tag of a CoNLL-U word that has none, such as a full stop
# SentiMix's heading, CoNLL-U's comments and CoNLL-2003's document mark.
_BEFORE_A_SENTENCE = re.compile(r"meta\s+\d+\b|# [^\t]*=|# [^\t]* [^\t]*$|# new(doc|par)\b|-DOCSTART-")
_CONLLU_COLUMNS = ["index", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_CONLLU_LINE = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}\s*")
_LANGUAGE_KEYS = ("lang", "langid", "language", "lid", "csid")
_TAG_MARKS = "/\\|_"


def table_of_lines(
    name: str, lines: Iterator[str], header: bool | None, word_names: Collection[str], tag_names: Collection[str]
) -> Table:
    head = list(islice(lines, SAMPLE_ROWS))
    filled = [line for line in head if line.strip() and not _BEFORE_A_SENTENCE.match(line)]
    lines = chain(head, lines)
    if sum(bool(_CONLLU_LINE.fullmatch(line)) for line in filled) > len(filled) / 2:
        return _conllu_table(name, lines)
    if tag_mark(filled):
        rows = (
            Row(at, [line]) for at, line in enumerate(lines, 1) if line.strip() and not _BEFORE_A_SENTENCE.match(line)
        )
        if header or fold_name(filled[0]) in word_names:
            next(rows)
        return Table(name, ["1"], rows, has_header=False)
    return _conll_table(name, lines, header, word_names, tag_names)


def tag_mark(sentences: Iterable[str]) -> str | None:
    """The character that joins nearly every word to a tag, if one does."""
    words = [word for sentence in sentences for word in sentence.split()]
    for mark in _TAG_MARKS:
        tags = [tag for word, _, tag in (joined.rpartition(mark) for joined in words) if word and tag]
        if len(tags) > 0.8 * len(words) and len(set(tags)) <= max(len(tags) / 4, 10):
            return mark
    return None


def split_tags(table: Table, column: int, mark: str) -> Table:
    """A column of `yeh/hi film/en` as a list of words and a list of tags. The last mark counts, as in `and/or/en`."""

    def rows() -> Iterator[Row]:
        for row in table.rows:
            parts = [joined.rpartition(mark) for joined in (table.cell(row, column) or "").split()]
            untagged = ["".join(part) for part in parts if not all(part)]
            if untagged:
                raise InputError(f"{table.where(row)}: {untagged[0][:40]!r} is not written as word{mark}tag")
            yield Row(row.line, [[word for word, _, _ in parts], [tag for _, _, tag in parts]])

    return Table(table.name, ["words", "tags"], rows(), unit=table.unit, notes=table.notes)


def _conllu_table(name: str, lines: Iterable[str]) -> Table:
    """The ten standard columns, one for each key in the last of them, and the sentence's number."""
    words, sentence = [], 0
    for at, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        if not _CONLLU_LINE.fullmatch(line):
            raise InputError(f"{name}, line {at}: {line.strip()[:40]!r} is not the 10 cells of a CoNLL-U line")
        cells = [cell.strip() for cell in line.split("\t")[:10]]
        if cells[0].isdecimal():  # 1-2 is a range of the words below it, and 1.1 a word that is not in the text
            sentence += int(cells[0]) == 1
            pairs = (pair.partition("=") for pair in cells[-1].split("|"))
            words.append((at, cells, {fold_name(key): value for key, _, value in pairs if value}, sentence))
    counts = Counter(key for _, _, values, _ in words for key in values)
    keys = [key for key, _ in counts.most_common(50) if key not in _CONLLU_COLUMNS]
    language = next((key for key in _LANGUAGE_KEYS if key in keys), None)
    rows = (
        Row(at, [*cells, *(values.get(key, NO_LANGUAGE) for key in keys), str(sentence)])
        for at, cells, values, sentence in words
    )
    table = Table(name, [*_CONLLU_COLUMNS, *keys, "sentence_id"], rows)
    lacking = len(words) - counts[language] if language else 0
    if lacking:
        table.notes.append(f"{name}: words with no {language}= are tagged {NO_LANGUAGE}: {lacking:,}")
    return table


def conllu_tags(table: Table) -> str | None:
    """For a CoNLL-U file, the column that has the language: a key in the last cell, or that cell itself."""
    if table.columns[:10] != _CONLLU_COLUMNS:
        return None
    keys = table.columns[10:-1]
    language = next((key for key in _LANGUAGE_KEYS if key in keys), None)
    if language:
        return language
    if keys or all(row.cells[9] == "_" for row in table.sample):
        raise InputError(
            f"{table.name} has no Lang= in its last column: give --tag one of {', '.join(table.columns[2:-1])}"
        )
    return "misc"


def _conll_table(
    name: str, lines: Iterator[str], header: bool | None, word_names: Collection[str], tag_names: Collection[str]
) -> Table:
    """Cells are separated by tabs or, in a file with none, by spaces. A quote is a word like any other."""
    numbered = _word_lines(lines)
    head = list(islice(numbered, SAMPLE_ROWS))
    if not head:
        raise InputError(f"{name} is empty")
    has_tabs = sum("\t" in line.rstrip() for _, line in head) > len(head) / 2
    if all(line.lstrip().startswith('"') for _, line in head):
        raise InputError(f"{name} has quotes round its cells: give --format csv --separator tab")
    split = re.compile("\t" if has_tabs else "[ \t]+").split
    rows = (Row(at, split(line.rstrip() if has_tabs else line.strip())) for at, line in chain(head, numbered))
    first = list(islice(rows, len(head)))
    if header is None:
        header = _has_header(first, word_names, tag_names)
    width = len(first[0].cells) if header else max(usual_width(first), 2)

    def checked() -> Iterator[Row]:
        for row in chain(first[1:] if header else first, rows):
            if len(row.cells) != width:
                found = " ".join(row.cells)[:40]
                cause = f"{found!r} is not {width} cells, such as a word and its tag"
                if width > 3 and not has_tabs:
                    cause += f". {RAW_TEXTS}"
                if row.line == 1:
                    cause += ": see --separator"
                raise InputError(f"{name}, line {row.line}: {cause}")
            yield row

    return Table(name, first[0].cells if header else [str(at + 1) for at in range(width)], checked(), header)


def _word_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """With their numbers. Within a sentence, what looks like a heading is a word."""
    is_between = True
    for at, line in enumerate(lines, 1):
        is_between = not line.strip() or (is_between and bool(_BEFORE_A_SENTENCE.match(line)))
        if not is_between:
            yield at, line


def _has_header(rows: Sequence[Row], word_names: Collection[str], tag_names: Collection[str]) -> bool:
    """The first row names the words' column; and it names the tags', or ends in a tag that no other row has."""
    names = set(map(fold_name, rows[0].cells))
    is_new_tag = len(rows) > 5 and all(row.cells[-1] != rows[0].cells[-1] for row in rows[1:])
    return not names.isdisjoint(word_names) and (not names.isdisjoint(tag_names) or is_new_tag)
