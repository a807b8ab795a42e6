"""What a new model may replace, and where it goes if it may not."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Literal

from khichdi.errors import InputError
from khichdi.storage.folder import check_can_write, saved_description
from khichdi.storage.locking import locked

Kind = Literal["classifier", "tagger"]


def check_same_kind(folder: Path, kind: Kind) -> None:
    description = saved_description(folder)
    saved_kind = "tagger" if str(description.get("kind")).endswith("tagger") else "classifier"
    if description and saved_kind != kind:
        raise InputError(f"{folder} holds a {saved_kind}, not a {kind}: give another folder, or add --replace")


@contextmanager
def locked_or_set_aside(folder: Path, save: Callable[[Path], None]) -> Iterator[None]:
    """Lock the folder to save a new model in it. If that is refused, `save` keeps the model in a new folder."""
    try:
        check_can_write(folder)
        with locked(folder):
            yield
    except InputError as refusal:
        spare = _free_folder_near(folder.resolve())
        save(spare)
        raise InputError(f"{refusal}. The new model was saved in {spare}") from None


def _free_folder_near(folder: Path) -> Path:
    """Beside it; or inside, if that is all that may be written to, as with a container's volume."""
    parent = folder.parent if os.access(folder.parent, os.W_OK) else folder
    candidates = (parent / f"{folder.name}-{number}" for number in count(2))
    return next(candidate for candidate in candidates if not candidate.exists())
