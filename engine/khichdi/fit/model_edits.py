"""Where a change to a saved model's rules or thresholds starts from, and where it is saved."""

import dataclasses
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from khichdi.errors import InputError
from khichdi.fit.rules import inherit
from khichdi.model.folders import open_classifier, open_folder
from khichdi.model.model import Model
from khichdi.ready import is_ready
from khichdi.rules.rule import Rule
from khichdi.storage.folder import check_can_write, is_model_folder, updating
from khichdi.storage.locking import locked


class ModelEdit(NamedTuple):
    model: Model  # to start from
    folder: Path
    keeps_report: bool  # whether the folder's report is of this model
    is_in_place: bool = False

    def save(self, changed: Model) -> None:
        changed.save(self.folder, keep_report=self.keeps_report)


@contextmanager
def editing_model(folder: Path, *, out: Path | None, replace: bool) -> Iterator[ModelEdit]:
    """No other writer comes into the block. If `out` has the same model, the changes made to it there are kept."""
    if not out and is_ready(folder):
        raise InputError(f"{folder} is a ready model, which never changes: add --out DIR for your own copy")
    if not out or out.resolve() == folder.resolve():
        with updating(folder):
            yield ModelEdit(open_classifier(folder), folder, keeps_report=True, is_in_place=True)
        return
    check_can_write(out)
    original = open_classifier(folder)
    with _removed_if_left_empty(out), locked(out):
        if replace or not is_model_folder(out):
            yield ModelEdit(_as_copy_of(original, original), out, keeps_report=False)
            return
        copy = open_folder(out)
        if not isinstance(copy, Model) or not _have_same_weights(original, copy):
            raise InputError(f"{out} holds a different model from {folder}: give another folder, or add --replace")
        yield ModelEdit(_with_changes_of_both(original, copy), out, keeps_report=True)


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


def _have_same_weights(original: Model, copy: Model) -> bool:
    _, weights = original.stored()
    _, copied = copy.stored()
    if original.tasks != copy.tasks or weights.keys() != copied.keys():
        return False
    return all(np.array_equal(weights[name], copied[name]) for name in weights)


def _with_changes_of_both(original: Model, copy: Model) -> Model:
    """Where their rules or thresholds disagree, the copy's hold. A rule that was removed from the copy stays out."""
    thresholds = {**original.thresholds, **copy.thresholds}
    offered = set(copy.origin.offered_rules)
    new_rules = [rule for rule in original.rules if _hash_of(rule) not in offered]
    return _as_copy_of(original, inherit(dataclasses.replace(copy, thresholds=thresholds), new_rules).model)


def _as_copy_of(original: Model, copy: Model) -> Model:
    origin = dataclasses.replace(copy.origin, offered_rules=sorted(map(_hash_of, original.rules)))
    return dataclasses.replace(copy, origin=origin)


def _hash_of(rule: Rule) -> int:
    """Model folders hold these. A removed phrase, which may be a person's name, is not spelled out there."""
    described = f"{rule.head} {rule.label} {rule.across_scripts} {rule.phrase}"
    return zlib.crc32(described.encode(errors="surrogatepass"))
