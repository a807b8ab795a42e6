"""The bundled models. `ready:NAME` stands for the model folder NAME beside this file, which also holds its card."""

from os import PathLike, fspath
from pathlib import Path

from khichdi.errors import InputError

CARD = "card.md"
MODERATION = "ready:moderation"  # the one that is not whole without a download
_PREFIX = "ready:"
_HOME = Path(__file__).resolve().parent


def ready_names() -> list[str]:
    return sorted(_PREFIX + card.parent.name for card in _HOME.glob(f"*/{CARD}"))


def folder_of(model: str | PathLike[str]) -> Path:
    """The folder that a ready model's name stands for. Any other path is given back."""
    name = fspath(model)
    if not name.startswith(_PREFIX):
        return Path(model)
    if name not in ready_names():
        raise InputError(f"there is no ready model {name}: choose from {', '.join(ready_names())}")
    return _HOME / name.removeprefix(_PREFIX)


def is_ready(path: Path) -> bool:
    """Whether this is a ready model's name, or a place among their files."""
    return fspath(path).startswith(_PREFIX) or path.resolve().is_relative_to(_HOME)


def check_not_ready(path: Path) -> None:
    if is_ready(path):
        raise InputError(f"{path} belongs to the ready models, which never change: give a place of your own")
