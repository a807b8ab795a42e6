"""Tagging a table of raw texts, a batch at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from khichdi.data.batches import in_batches
from khichdi.data.columns import text_column
from khichdi.data.sources import Source
from khichdi.data.texts import text_of
from khichdi.runtime.console import note
from khichdi.tables import open_table
from khichdi.tagging.tagger import TaggedWord, WordTagger
from khichdi.text.mojibake import as_written


class TextWithTags(NamedTuple):
    text: str  # as it was written
    words: list[TaggedWord]

    @property
    def tags(self) -> list:
        return [word.tag for word in self.words]


@contextmanager
def tagged_texts(tagger: WordTagger, source: Source) -> Iterator[Iterator[TextWithTags]]:
    layout = replace(source.layout, raw_cells=True)  # the offsets index the text as it was written
    with open_table(source.rows, layout, names=["text", source.text]) as table:
        text_at = text_column(table, source.text)
        note(*table.notes)
        yield _tagged(tagger, (text_of(table, row, text_at) for row in table.rows))


def _tagged(tagger: WordTagger, texts: Iterable[str]) -> Iterator[TextWithTags]:
    for batch in in_batches(texts, len):
        for text, words in zip(batch, tagger.tag_texts(batch), strict=True):
            yield TextWithTags(as_written(text), words)
