"""`khichdi lid tag`"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from khichdi.cli.common.destinations import check_outputs
from khichdi.cli.common.options import DeviceOption
from khichdi.cli.common.tables import TextOption, reads_tables
from khichdi.cli.common.tagging import Model, open_tagger_on
from khichdi.runtime.console import note, print_coloured
from khichdi.settings import Layout
from khichdi.storage.files import replacing
from khichdi.tables.files import STANDARD_STREAM

if TYPE_CHECKING:
    from khichdi.tagging.raw_texts import TextWithTags


@reads_tables
def tag(
    model: Model,
    file: Annotated[Path, Argument(help="A table, or one text a line. By default standard input.")] = STANDARD_STREAM,
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="For JSON Lines. By default standard output.")] = None,
    text: TextOption = None,
    as_json: Annotated[bool, Option("--json", help="JSON Lines on a terminal too.")] = False,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Give raw texts their tags and main language: in colour on a terminal, else as JSON Lines with offsets."""
    from khichdi.data.sources import one_source
    from khichdi.tagging.raw_texts import tagged_texts

    out = out or STANDARD_STREAM
    check_outputs([out], inputs=[file, Path(model)])
    tagger = open_tagger_on(device, model)
    with tagged_texts(tagger, one_source(file, "test", layout, text)) as texts:
        if out != STANDARD_STREAM:
            with replacing(out) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as stream:
                stream.writelines(_json_lines(texts))
            note(f"Wrote {out}")
        elif as_json or not sys.stdout.isatty():
            sys.stdout.writelines(_json_lines(texts))
        else:
            print_coloured(_coloured_lines(texts, tagger.tags))


def _json_lines(texts: Iterable["TextWithTags"]) -> Iterator[str]:
    from khichdi.tagging.tagger import fields_of

    for text, words in texts:
        yield json.dumps({"text": text, **fields_of(words)}, ensure_ascii=False) + "\n"


def _coloured_lines(texts: Iterable["TextWithTags"], tags: list) -> Iterator[tuple[str, list[tuple[int, int, int]]]]:
    """A legend, and then the texts."""
    from khichdi.tagging.languages import main_language

    colours = {tag: number for number, tag in enumerate(tags)}
    for tag, colour in colours.items():
        entry = f"■ {tag}"
        yield entry, [(0, len(entry), colour)]
    unseen_script_colour = len(tags)
    for tagged in texts:
        spans = [(word.start, word.end, colours.get(word.tag, unseen_script_colour)) for word in tagged.words]
        yield f"{tagged.text}  [{main_language(tagged.tags)}]", spans
