"""`khichdi lid tag`"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.destinations import check_outputs
from khichdi.cli.common.running import DeviceOption
from khichdi.cli.common.tables import TextOption, reads_tables
from khichdi.cli.common.tagging import Model, open_on, tagged_texts
from khichdi.runtime.console import note, print_coloured
from khichdi.settings import Layout
from khichdi.storage.files import replacing
from khichdi.tables.files import STANDARD_STREAM


@reads_tables
def tag(
    model: Model,
    file: Annotated[Path, Argument(help="A table, or one text a line. By default standard input.")] = Path("-"),
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="For JSON Lines. By default standard output.")] = None,
    text: TextOption = None,
    as_json: Annotated[bool, Option("--json", help="JSON Lines on a terminal too.")] = False,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Give raw texts their tags and main language: in colour on a terminal, else as JSON Lines with offsets."""
    from khichdi.tagging.tagger import fields_of

    out = out or STANDARD_STREAM
    check_outputs([out], [file, Path(model)])
    tagger = open_on(device, model)
    with tagged_texts(tagger, file, layout, text) as tagged:
        lines = (_as_json(written, fields_of(words)) for written, words in tagged)
        if out != STANDARD_STREAM:
            with replacing(out) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as stream:
                stream.writelines(lines)
            note(f"Wrote {out}")
        elif as_json or not sys.stdout.isatty():
            sys.stdout.writelines(lines)
        else:
            _print_in_colour(tagger.tags, tagged)


def _print_in_colour(tags: list, tagged: Iterable[tuple[str, list]]) -> None:
    from khichdi.tagging.languages import main_language

    # The tags of unseen scripts share one more colour.
    colour = defaultdict(tags.__len__, {tag: at for at, tag in enumerate(tags)})
    print_coloured((f"■ {tag}", [(0, 2 + len(str(tag)), colour[tag])]) for tag in tags)
    print_coloured(
        (
            f"{text}  [{main_language(each.tag for each in own)}]",
            [(each.start, each.end, colour[each.tag]) for each in own],
        )
        for text, own in tagged
    )


def _as_json(text: str, tagged: dict) -> str:
    return json.dumps({"text": text, **tagged}, ensure_ascii=False) + "\n"
