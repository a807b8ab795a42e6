"""Writing a card: the `card.md` beside a model's recipe, with its blanks filled in."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from khichdi.data.public.catalogue import public_set
from khichdi.ready import CARD
from khichdi.storage.files import write_text
from khichdi.tables.files import read_text


def write_card(recipe: Path, out: Path, **blanks: object) -> None:
    write_text(out / CARD, read_text(recipe / CARD).format(**blanks))


def table_rows(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def credits(sets: Iterable[str]) -> list[list[str]]:
    return [[public_set(name).credit, public_set(name).terms] for name in sets]
