"""The sets that the model learns from, and those that only score it, with their labels as abusive or not."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import regex

from khichdi.data.public.parts import Part, public_tables

TASK, ABUSIVE, HARMLESS = "abuse", "abusive", "not-abusive"


class Comment(NamedTuple):
    text: str
    is_abusive: bool

    @property
    def label(self) -> str:
        return ABUSIVE if self.is_abusive else HARMLESS


class Source(NamedTuple):
    name: str  # in the catalogue
    title: str
    language: str

    @property
    def set_name(self) -> str:
        return self.name.partition(":")[0]


# Their terms let anyone use what is made from them.
OPEN = (
    Source("uli:hi", "Uli", "hindi"),
    Source("ruhsold", "RUHSOLD", "urdu"),
    Source("uli:ta", "Uli", "tamil"),
    Source("dravidian:tamil", "DravidianCodeMix", "tamil"),
    Source("dravidian:kannada", "DravidianCodeMix", "kannada"),
    Source("dravidian:malayalam", "DravidianCodeMix", "malayalam"),
    Source("uli:en", "Uli", "english"),
)
UNSEEN = (
    HASOC := Source("hasoc2019_hi", "HASOC 2019", "hindi"),
    MACD := Source("macd_hi", "MACD", "hindi"),
    THAR := Source("thar", "THAR", "hindi"),
    Source("romim_bn", "Romim et al.", "bengali"),
    Source("mehate", "MeHate", "marathi"),
)
HATECHECK = Source("hatecheck_hi", "HateCheck", "hindi")
_ULI_MARKS = regex.compile(r"(<handle replaced>\s*)+")


def _uli(labels: str) -> bool | None:
    """Abusive is "explicit or aggressive". A tweet that is only gendered is neither: its words seldom show it."""
    return True if "explicit" in labels else False if labels == "none" else None


def _dravidian(offence: str) -> bool | None:
    """A comment in another language was not judged."""
    return None if offence.startswith("not-") else offence != "Not_offensive"


# By set: the labels' column, and what a label means.
_MEANINGS: dict[str, tuple[str, Callable[[str], bool | None]]] = {
    "uli": ("labels", _uli),
    "dravidian": ("off", _dravidian),
    "thar": ("label", "AntiReligion".__eq__),
}


@cache
def rows_of(source: Source, part: Part, data: Path | None) -> list[dict[str, str]]:
    tables = (table for _, table, _ in public_tables(source.name, part, data))
    return [dict(zip(table.columns, row.cells, strict=True)) for table in tables for row in table.rows]


def comments_of(source: Source, part: Part, data: Path | None) -> list[Comment]:
    column, meaning = _MEANINGS.get(source.set_name, ("label", "HOF".__eq__))
    rows = ((row["text"], meaning(row[column])) for row in rows_of(source, part, data))
    return [Comment(_ULI_MARKS.sub(" ", text).strip(), label) for text, label in rows if label is not None]


def texts_of(comments: Sequence[Comment]) -> list[str]:
    return [comment.text for comment in comments]
