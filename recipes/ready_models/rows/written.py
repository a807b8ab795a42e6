"""The sentences that a model wrote and labelled, for what no open set has. They hold threats, slurs and obscenities.

sentences/LANGUAGE.tsv has the cells: kinds joined by commas, or "none"; the sentence in its own script; and romanised.
A blank line ends a group of near twins, which share a part. Its first line decides which, so do not change that.
"""

from collections.abc import Iterator
from pathlib import Path

from khichdi.data.public.parts import Part
from khichdi.tables.files import read_text
from recipes.ready_models.rows.comments import KINDS, Comment, part_of

_FOLDER = Path(__file__).with_name("sentences")


def written_comments(part: Part) -> list[Comment]:
    """Each sentence in each script. One that was written twice stays in the group that has it first."""
    comments, seen = [], set()
    for path in sorted(_FOLDER.glob("*.tsv")):
        for group in read_text(path).strip().split("\n\n"):
            lines = group.strip().split("\n")
            is_wanted = part_of(lines[0]) == part
            for comment in _comments(lines, language=path.stem):
                if is_wanted and comment.text.lower() not in seen:
                    comments.append(comment)
                seen.add(comment.text.lower())
    return comments


def _comments(lines: list[str], language: str) -> Iterator[Comment]:
    for line in lines:
        labels, *texts = line.split("\t")
        kinds = {kind: kind in labels.split(",") for kind in KINDS}
        yield from (Comment(text, any(kinds.values()), language, kinds) for text in texts)
