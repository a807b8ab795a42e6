"""What the `lid` commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.common.running import DeviceOption
from khichdi.runtime.console import note
from khichdi.settings import Layout

if TYPE_CHECKING:
    from khichdi.data.public.parts import Part
    from khichdi.data.tagged.files import Columns
    from khichdi.data.tagged.sentences import TaggedText
    from khichdi.tagging.tagger import TaggedWord, WordTagger

File = Annotated[
    Path, Argument(help="Words and their tags: CoNLL lines, word/tag sentences, a table, or a public set's name.")
]
Model = Annotated[
    str, Argument(help="A tagger's folder, ready:languages, or a Hugging Face token classifier's name or folder.")
]
WordOption = Annotated[str | None, Option(metavar="COL", help="The words' column, by name or by number from 1.")]
TagOption = Annotated[str | None, Option(metavar="COL", help="The tags' column.")]
SentenceOption = Annotated[str | None, Option(metavar="COL", help="A column that tells the sentences apart.")]


def open_on(device: DeviceOption, model: str) -> "WordTagger":
    from khichdi.model.folders import open_tagger

    return open_tagger(model).to(device)


def read_words(
    file: Path, part: "Part", layout: Layout, columns: "Columns", renames: list[str] | None, like: list | None = None
) -> "TaggedText":
    from khichdi.data.labels.spelling import LabelMap
    from khichdi.data.tagged.files import read_tagged

    text = read_tagged(file, layout, columns, like or [], list(filter(None, [LabelMap.parse(renames)])), part)
    note(*text.words.notes)
    return text


@contextmanager
def tagged_texts(
    tagger: "WordTagger", file: Path, layout: Layout, column: str | None
) -> Iterator[Iterator[tuple[str, list["TaggedWord"]]]]:
    """Each text as it was written, and its words."""
    from khichdi.data.batches import in_batches
    from khichdi.data.columns import text_column
    from khichdi.data.sources import one_source
    from khichdi.data.texts import text_of
    from khichdi.tables import open_table
    from khichdi.text.mojibake import as_written

    source = one_source(file, "test", layout, column)
    layout = replace(source.layout, raw_cells=True)  # the offsets index the text as it was written
    with open_table(source.rows, layout, names=["text", source.text]) as table:
        text_at = text_column(table, source.text)
        note(*table.notes)
        batches = in_batches((text_of(table, row, text_at) for row in table.rows), len)
        yield (pair for texts in batches for pair in zip(map(as_written, texts), tagger.tag_texts(texts), strict=True))
