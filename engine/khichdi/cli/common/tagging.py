"""What the `lid` commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.common.running import DeviceOption
from khichdi.console import note
from khichdi.settings import Layout

if TYPE_CHECKING:
    from khichdi.data.tagged import TaggedText
    from khichdi.data.tagged_files import Columns
    from khichdi.tagging.tagger import TaggedWord, WordTagger

File = Annotated[Path, Argument(help="Words and their tags: CoNLL-style lines, or a table.")]
Model = Annotated[str, Argument(help="A tagger's folder, or a Hugging Face token classifier's name or folder.")]
WordOption = Annotated[str | None, Option(metavar="COL", help="The words' column, by name or by number from 1.")]
TagOption = Annotated[str | None, Option(metavar="COL", help="The tags' column.")]
SentenceOption = Annotated[str | None, Option(metavar="COL", help="A column that tells the sentences apart.")]


def open_on(device: DeviceOption, model: str) -> "WordTagger":
    from khichdi.devices import choose_device
    from khichdi.model.opening import open_tagger

    return open_tagger(model).to(choose_device(device))


def read_words(file: Path, layout: Layout, columns: "Columns", like: list | None = None) -> "TaggedText":
    from khichdi.data.tagged_files import read_tagged

    text = read_tagged(file, layout, columns, like or [])
    note(*text.words.notes)
    return text


@contextmanager
def tagged_texts(
    tagger: "WordTagger", file: Path, layout: Layout, column: str | None
) -> Iterator[Iterator[tuple[str, str, list["TaggedWord"]]]]:
    """Each text as it was written, as it was read (the same, unless it was repaired), and its words."""
    from khichdi.data.batches import in_batches
    from khichdi.data.columns import text_column
    from khichdi.data.examples import text_of
    from khichdi.data.tables import open_table, spell

    with open_table(file, layout, names=["text", column]) as table:
        text_at = text_column(table, column)
        note(*table.notes)
        pairs = ((spell(row.cells[text_at]), text_of(table, row, text_at)) for row in table.rows)
        batches = (zip(*batch, strict=True) for batch in in_batches(pairs, lambda pair: len(pair[0])))
        yield (each for raw, texts in batches for each in zip(raw, texts, tagger.tag_texts(texts), strict=True))
