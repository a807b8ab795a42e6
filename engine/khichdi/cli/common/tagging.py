"""What the `lid` commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.runtime.console import note
from khichdi.settings import DeviceName, Layout

if TYPE_CHECKING:
    from khichdi.data.public.parts import Part
    from khichdi.data.tagged.files import Columns
    from khichdi.data.tagged.sentences import TaggedText
    from khichdi.tagging.tagger import WordTagger

File = Annotated[
    Path, Argument(help="Words and their tags: CoNLL lines, word/tag sentences, a table, or a public set's name.")
]
Model = Annotated[
    str, Argument(help="A tagger's folder, ready:languages, or a Hugging Face token classifier's name or folder.")
]
WordOption = Annotated[str | None, Option(metavar="COL", help="The words' column, by name or by number from 1.")]
TagOption = Annotated[str | None, Option(metavar="COL", help="The tags' column.")]
SentenceOption = Annotated[str | None, Option(metavar="COL", help="A column that tells the sentences apart.")]


def open_tagger_on(device: DeviceName, model: str) -> "WordTagger":
    from khichdi.model.folders import open_tagger

    return open_tagger(model).to(device)


def read_words(
    file: Path,
    part: "Part",
    layout: Layout,
    columns: "Columns",
    *,
    renames: list[str] | None = None,
    known_tags: list | None = None,
) -> "TaggedText":
    from khichdi.data.labels.spelling import LabelMap
    from khichdi.data.tagged.files import read_tagged

    label_map = LabelMap.parse(renames)
    text = read_tagged(file, layout, columns, known_tags or [], [label_map] if label_map else [], part)
    note(*text.words.notes)
    return text
