"""`khichdi lid tag`"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.running import DeviceOption
from khichdi.cli.common.tables import TextOption, reads_tables
from khichdi.cli.common.tagging import Model, open_on, tagged_texts
from khichdi.console import note, print_coloured
from khichdi.settings import Layout
from khichdi.storage.files import check_output, replacing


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
    """Tag raw texts: in colour on a terminal, else as JSON Lines with offsets into each text."""
    if out:
        check_output(out, source=file, model=Path(model))
    tagger = open_on(device, model)
    with tagged_texts(tagger, file, layout, text) as tagged:
        lines = (_as_json(*each) for each in tagged)
        if out:
            with replacing(out) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as stream:
                stream.writelines(lines)
            note(f"Wrote {out}")
        elif as_json or not sys.stdout.isatty():
            sys.stdout.writelines(lines)
        else:
            # The tags of unseen scripts share one more colour.
            colour = defaultdict(tagger.tags.__len__, {tag: at for at, tag in enumerate(tagger.tags)})
            print_coloured((f"■ {tag}", [(0, 2 + len(str(tag)), colour[tag])]) for tag in tagger.tags)
            print_coloured((raw, [(each.start, each.end, colour[each.tag]) for each in own]) for _, raw, own in tagged)


def _as_json(text: str, read: str, words: list) -> str:
    repaired = {} if read == text else {"repaired": read}  # which the offsets then index
    return (
        json.dumps({"text": text, **repaired, "words": [word.as_json() for word in words]}, ensure_ascii=False) + "\n"
    )
