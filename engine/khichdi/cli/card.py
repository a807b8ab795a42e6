"""`khichdi card`"""

from typing import Annotated

from typer import Argument

from khichdi.errors import InputError
from khichdi.ready import CARD, folder_of, ready_names


def card(model: Annotated[str, Argument(help=f"One of {', '.join(ready_names())}.")]) -> None:
    """Print a ready model's card: what it was made from, its scores, and what it fails at."""
    path = folder_of(model) / CARD
    if not path.is_file():
        raise InputError(f"{model} has no card: only {', '.join(ready_names())} have one")
    print(path.read_text(encoding="utf-8"), end="")
