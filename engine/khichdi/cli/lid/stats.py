"""`khichdi lid stats`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.options import DeviceOption
from khichdi.cli.common.scoring import AsJson
from khichdi.cli.common.tables import TextOption, reads_tables
from khichdi.cli.common.tagging import SentenceOption, TagOption, WordOption, open_tagger_on, read_words
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import Layout


@reads_tables
def stats(
    file: Annotated[Path, Argument(help="Words and their tags; or, with --tagger, raw texts.")],
    *,
    tagger: Annotated[str | None, Option(metavar="MODEL", help="Tag the file's texts with this.")] = None,
    neutral: Annotated[
        list[str] | None, Option(metavar="TAG", help="A tag that is no language. By default O, OTH, univ and the like.")
    ] = None,
    text: TextOption = None,
    word: WordOption = None,
    tag: TagOption = None,
    sentence: SentenceOption = None,
    as_json: AsJson = False,
    device: DeviceOption = "auto",
    layout: Layout,
) -> None:
    """Count each language's words, and measure how mixed the sentences are."""
    from khichdi.data.sources import one_source
    from khichdi.data.tagged.files import Columns
    from khichdi.evaluation.mixing import mixing
    from khichdi.reports.sections import Terminal, show_mixing
    from khichdi.tagging.languages import NEUTRAL_TAGS
    from khichdi.tagging.raw_texts import tagged_texts

    neutral_tags = neutral or NEUTRAL_TAGS
    if tagger:
        if word or tag or sentence:
            note("--word, --tag and --sentence do not apply: --tagger reads raw texts")
        with tagged_texts(open_tagger_on(device, tagger), one_source(file, "test", layout, text)) as texts:
            found = mixing((tagged.tags for tagged in texts), neutral_tags)
    elif text:
        raise InputError("--text names a column of raw texts, which need --tagger")
    else:
        words = read_words(file, "train", layout, Columns(word, tag, sentence))
        found = mixing(words.tags, neutral_tags)
    for name in neutral or []:
        if name.casefold() not in map(str.casefold, found["tags"]):
            raise InputError(f"--neutral {name} is no tag of these words, which have {', '.join(found['tags'])}")
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        show_mixing(Terminal(), found)
