"""The rows that the head learns from and is scored on. Encoding is slow, so they are samples, and mostly short.

A sample is the rows with the lowest hashes, so a larger one holds a smaller one, whose vectors are cached already.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from khichdi.data.public.catalogue import public_set
from khichdi.data.public.parts import Part
from khichdi.tables.files import read_text
from recipes.ready_models.rows.comments import KINDS, NO_KINDS, Comment, by_language_and_script
from recipes.ready_models.rows.everyday import everyday_by_language, everyday_comments
from recipes.ready_models.rows.labelled import OPEN, Source, comments_of, training_comments

_MOST_WORDS = 20  # of a row that is learned from
# Of the abusive training rows that have each kind, or no known kind. As many harmless rows go with them.
_ROWS_OF_A_KIND = {
    "uli:hi": 600,
    "ruhsold": 1000,
    "bdshs": 450,
    "bn_harassment": 350,
    "banth": 300,
    "mold": 300,
    "dravidian:tamil": 700,
    "dravidian:kannada": 400,
    "dravidian:malayalam": 250,
    "convabuse": 200,
    "hatemoji": 1500,
    "edos": 350,
    "measuring_hate": 1800,
}
LEARNED = tuple(source for source in OPEN if source.name in _ROWS_OF_A_KIND)
_EVERYDAY_TRAINING_ROWS = 170  # of each set and language
EVERYDAY_ROWS = 100  # of each language and script, for the cut-off and for the card
_JOINS = 50  # of each language and script


def sample(comments: Iterable[Comment], size: int) -> list[Comment]:
    return sorted(comments, key=lambda comment: hashlib.sha256(comment.text.encode()).digest())[:size]


def labelled_training(source: Source, data: Path | None) -> list[Comment]:
    harmless, by_kind = [], defaultdict(list)
    for comment in filter(_is_short, training_comments(source, data)):
        if comment.is_abusive:
            by_kind[_rarest_kind(comment)].append(comment)
        else:
            harmless.append(comment)
    abusive = [comment for group in by_kind.values() for comment in sample(group, _ROWS_OF_A_KIND[source.name])]
    return abusive + sample(harmless, len(abusive))


def labelled(source: Source, part: Part, data: Path | None, size: int) -> list[Comment]:
    """Of any length: so many abusive rows, and as many harmless ones."""
    comments = comments_of(source, part, data)
    abusive = sample((comment for comment in comments if comment.is_abusive), size)
    return abusive + sample((comment for comment in comments if not comment.is_abusive), size)


def judges_kinds(source: Source) -> bool:
    labels = public_set(source.set_name).abuse
    return bool(labels and labels.kinds)


def everyday_training(data: Path | None) -> list[Comment]:
    by_set = everyday_comments("train", data).values()
    return [row for comments in by_set for row in sample(filter(_is_short, comments), _EVERYDAY_TRAINING_ROWS)]


def everyday(part: Part, data: Path | None) -> dict[tuple[str, str], list[Comment]]:
    """By language and script."""
    return {name: sample(comments, EVERYDAY_ROWS) for name, comments in everyday_by_language(part, data).items()}


def friendly_swearing() -> list[Comment]:
    """Model-written and model-labelled. The open sets call nearly all swearing abuse, or do not ask."""
    lines = read_text(Path(__file__).with_name("friendly_swearing.txt")).splitlines()
    return [Comment(line, False, "mixed", NO_KINDS) for line in lines]


def joined(written: Sequence[Comment]) -> Iterator[Comment]:
    """Sentences after a harmless one, as a passage of a long text has them."""
    for comments in by_language_and_script(written).values():
        openings = sample((comment for comment in comments if not comment.is_abusive), len(comments))[::-1]
        for opening, comment in zip(openings, sample(comments, _JOINS), strict=False):
            yield comment._replace(text=f"{opening.text} {comment.text}")


def _is_short(comment: Comment) -> bool:
    return len(comment.text.split()) <= _MOST_WORDS


def _rarest_kind(comment: Comment) -> str | None:
    return next((kind for kind in ("threat", "sexual", *KINDS) if comment.kinds.get(kind)), None)
