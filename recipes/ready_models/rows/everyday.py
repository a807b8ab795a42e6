"""Text that nobody labelled and that is taken as harmless: everyday sentences, requests, news and encyclopaedia text.

Train rows are learned, dev rows set the cut-off, and test rows measure false alarms.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from khichdi.data.public.catalogue import public_set
from khichdi.data.public.parts import Part, public_tables
from recipes.ready_models.rows.comments import NO_KINDS, Comment, by_language_and_script, part_of

SETS = ("commonvoice", "dakshina", "hinglish_top", "ntrex")
_PARALLEL = ("hinglish_top", "ntrex")  # their languages have the same sentences, in the same order
_STORY_LINES = 10  # neighbouring lines tell the same news


@cache
def everyday_comments(part: Part, data: Path | None) -> dict[str, list[Comment]]:
    """By the name in the catalogue, such as "dakshina:tamil". Each has one language and one script."""
    names = [subset for name in SETS for subset in public_set(name).names_of_subsets]
    return {name: list(_comments(name, part, data)) for name in names}


def everyday_by_language(part: Part, data: Path | None) -> dict[tuple[str, str], list[Comment]]:
    """By language and script."""
    by_set = everyday_comments(part, data)
    return by_language_and_script(comment for comments in by_set.values() for comment in comments)


def _comments(name: str, part: Part, data: Path | None) -> Iterator[Comment]:
    set_name, _, subset = name.partition(":")
    language = "hindi" if subset == "hinglish" else subset
    texts = [row.cells[0] for _, table, _ in public_tables(name, "train", data) for row in table.rows]
    seen = set()
    for line, text in enumerate(texts):
        key = str(line // _STORY_LINES) if set_name in _PARALLEL else text
        if text not in seen and part_of(key) == part:
            yield Comment(text, False, language, NO_KINDS)
        seen.add(text)
