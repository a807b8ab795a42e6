"""The labelled sets that a ready filter learns from, and those that only score it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import regex

from khichdi.data.public.catalogue import public_set
from khichdi.data.public.parts import Part, public_tables
from khichdi.text.tokens import tokenize_all
from recipes.ready_models.rows.comments import Comment, texts_of


class Source(NamedTuple):
    name: str  # in the catalogue
    title: str
    language: str
    text_column: str = "text"

    @property
    def set_name(self) -> str:
        return self.name.partition(":")[0]


# Their terms let anyone use what is made from them.
OPEN = (
    Source("uli:hi", "Uli", "hindi"),
    Source("ruhsold", "RUHSOLD", "urdu"),
    Source("bdshs", "BD-SHS", "bengali"),
    Source("bn_harassment", "Ahmed et al.", "bengali"),
    Source("banth", "BanTH", "bengali"),
    Source("mold", "MOLD", "marathi"),
    Source("uli:ta", "Uli", "tamil"),
    Source("dravidian:tamil", "DravidianCodeMix", "tamil"),
    Source("dravidian:kannada", "DravidianCodeMix", "kannada"),
    Source("dravidian:malayalam", "DravidianCodeMix", "malayalam"),
    Source("uli:en", "Uli", "english"),
    Source("convabuse", "ConvAbuse", "english"),
    Source("hatemoji", "HatemojiBuild", "english"),
    EDOS := Source("edos", "EDOS", "english"),
    MEASURING_HATE := Source("measuring_hate", "Measuring Hate Speech", "english"),
)
OFTEN_RUDE = (EDOS, MEASURING_HATE)  # even in the rows that they call harmless
UNSEEN = (
    HASOC := Source("hasoc2019_hi", "HASOC 2019", "hindi"),
    MACD := Source("macd_hi", "MACD", "hindi"),
    THAR := Source("thar", "THAR", "hindi"),
    ROMIM := Source("romim_bn", "Romim et al.", "bengali"),
    Source("mehate", "MeHate", "marathi"),
)
# These have test rows only, so nothing can be chosen on them.
TEST_ONLY = (
    HOLD := Source("hold_te", "HOLD", "telugu"),
    URDU_THREAT := Source("urdu_threat", "Amjad et al., threats", "urdu"),
    HATECHECK := Source("hatecheck_hi", "HateCheck", "hindi"),
)
_PLACEHOLDERS = regex.compile(r"(<handle replaced>\s*)+|\[USER\]|@USER|\[URL\]")


@cache
def rows_of(source: Source, part: Part, data: Path | None) -> list[dict[str, str]]:
    tables = (table for _, table, _ in public_tables(source.name, part, data))
    return [dict(zip(table.columns, row.cells, strict=True)) for table in tables for row in table.rows]


def comments_of(source: Source, part: Part, data: Path | None) -> list[Comment]:
    """Those that the set judged."""
    labels = public_set(source.set_name).abuse
    assert labels
    comments = []
    for row in rows_of(source, part, data):
        is_abusive = labels.is_abusive(row)
        if is_abusive is not None:
            text = _PLACEHOLDERS.sub(" ", row[source.text_column]).strip()
            comments.append(Comment(text, is_abusive, source.language, labels.kinds_of(row)))
    return comments


def training_comments(source: Source, data: Path | None) -> list[Comment]:
    """Its train rows, but for those that any set is scored on. BD-SHS, for one, shares rows with Romim et al."""
    comments, scored = comments_of(source, "train", data), _scored_texts(data)
    pairs = zip(comments, tokenize_all(texts_of(comments)), strict=True)
    return [comment for comment, tokens in pairs if tuple(tokens) not in scored]


@cache
def _scored_texts(data: Path | None) -> set[tuple[str, ...]]:
    parts: list[tuple[Source, Part]] = [(source, part) for source in (*OPEN, *UNSEEN) for part in ("dev", "test")]
    parts += [(ROMIM, "train"), *((source, "test") for source in TEST_ONLY)]
    texts = [comment.text for source, part in parts for comment in comments_of(source, part, data)]
    return set(map(tuple, tokenize_all(texts)))
