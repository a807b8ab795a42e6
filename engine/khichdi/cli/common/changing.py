"""Where `rules` and `threshold` save the model that they change, and what they start from."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from khichdi.errors import InputError
from khichdi.ready import is_ready

if TYPE_CHECKING:
    from khichdi.model.model import Model

ChangedModelOption = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Save the changed model here, and not in its place.")
]


class Change(NamedTuple):
    model: "Model"  # to start from
    folder: Path
    keeps_report: bool  # whether the folder's report is of this model
    is_in_place: bool = False

    def save(self, changed: "Model") -> None:
        changed.save(self.folder, keep_report=self.keeps_report)


@contextmanager
def changing(model: Path, out: Path | None, *, replace: bool) -> Iterator[Change]:
    """No other writer comes into the block. If `out` has the same model, the changes made to it there are kept."""
    from khichdi.model.folders import open_classifier, open_folder
    from khichdi.storage.folder import check_can_write, is_model_folder, updating
    from khichdi.storage.locking import locked

    if not out and is_ready(model):
        raise InputError(f"{model} is a ready model, which never changes: add --out DIR for your own copy")
    if not out or out.resolve() == model.resolve():
        with updating(model):
            yield Change(open_classifier(model), model, keeps_report=True, is_in_place=True)
        return
    check_can_write(out)
    original = open_classifier(model)
    with _removed_if_left_empty(out), locked(out):
        if replace or not is_model_folder(out):
            yield Change(original, out, keeps_report=False)
            return
        copy = open_folder(out)
        if not isinstance(copy, type(original)) or not _have_same_weights(original, copy):
            raise InputError(f"{out} holds a different model from {model}: give another folder, or add --replace")
        yield Change(_with_changes_of(copy, original), out, keeps_report=True)


@contextmanager
def _removed_if_left_empty(folder: Path) -> Iterator[None]:
    """The lock needs the folder, but a command that fails should make none."""
    is_new = not folder.exists()
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):  # it has a model
                folder.rmdir()


def _have_same_weights(original: "Model", copy: "Model") -> bool:
    import numpy as np

    _, weights = original.stored()
    _, copied = copy.stored()
    if original.tasks != copy.tasks or weights.keys() != copied.keys():
        return False
    return all(np.array_equal(weights[name], copied[name]) for name in weights)


def _with_changes_of(copy: "Model", original: "Model") -> "Model":
    """The rules and thresholds of both. Where they disagree, the copy's hold."""
    from khichdi.fit.rules import inherit

    thresholds = {**original.thresholds, **copy.thresholds}
    return inherit(dataclasses.replace(copy, thresholds=thresholds), original.rules).model
