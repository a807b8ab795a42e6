"""The model folder: `model.json`, and the safetensors file that it names.

The weights' name holds their checksum, and `model.json` is replaced last, in one step. So a kill
at any moment leaves the old model or the new one, whole, and a reader gets one of the two. Writers take turns.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from khichdi.compat.migrations import VERSION, migrated
from khichdi.errors import InputError
from khichdi.ready import check_not_ready
from khichdi.runtime.workers import by_leader
from khichdi.storage.files import replacing_entry
from khichdi.storage.locking import LOCK, locked
from khichdi.storage.restoring import Arrays, Part, UnknownPartError, check_known, of_kind, restored

FORMAT = "khichdi-model"
_DESCRIPTION = "model.json"
REPORT = "report.html"
SEARCH = "khichdi-search.json"
# What training and saving write before the description, and so what a kill may leave. The last is safetensors' draft.
_WORKING_FILE = re.compile(
    r"(weights|checkpoint)-[0-9a-f]{16}\.safetensors|\.(weights-|checkpoint-|model\.json\.).*\.part|\.tmp[^\W_]{6}"
)


@by_leader
def write_folder(folder: Path, description: dict[str, Any], weights: Arrays, *, keep_report: bool = False) -> None:
    check_can_write(folder)
    content = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in weights.items()})
    name = _weights_name(content)
    stamped = {"format": FORMAT, "version": VERSION, "weights": name, **description}
    text = json.dumps(stamped, ensure_ascii=False, indent=1) + "\n"
    # A link in the folder is not followed: it may lead into another model.
    replacing = partial(replacing_entry, access_like=folder / _DESCRIPTION)
    with locked(folder):
        with replacing(folder / _DESCRIPTION) as described:  # its draft comes first, so a failure leaves no weights
            described.write_text(text, encoding="utf-8", errors="backslashreplace")
            with replacing(folder / name) as draft:
                draft.write_bytes(content)
            if not keep_report:
                (folder / REPORT).unlink(missing_ok=True)  # it describes the model that is being replaced
        for path in folder.iterdir():
            if path.name != name and _WORKING_FILE.fullmatch(path.name):
                path.unlink()


@contextmanager
def updating(folder: Path) -> Iterator[None]:
    """For opening a model, changing it and saving it here: no other writer comes between, so no change is lost."""
    check_can_write(folder)
    with locked(folder) if is_model_folder(folder) else nullcontext():  # a wrong name must not become a folder
        yield


def check_can_write(folder: Path) -> None:
    """Refuse a place that holds something other than a model, or that cannot be written to."""
    check_not_ready(folder)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file: give a folder for the model")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to: give another folder for the model")
    has_other_files = not all(_is_left_by_training(path.name) for path in folder.glob("*"))
    if has_other_files and not saved_description(folder):
        raise InputError(f"{folder} holds files and no khichdi model: give a new or empty folder")


def _is_left_by_training(name: str) -> bool:
    return bool(_WORKING_FILE.fullmatch(name)) or SEARCH in name or name == LOCK


def check_not_in_a_model(path: Path) -> None:
    """Refuse, as an output, any file that a model folder keeps, or a link to one."""
    for file in (path, path.resolve()):
        name = file.name.casefold()
        is_reserved = name in (_DESCRIPTION, REPORT, SEARCH, LOCK) or _WORKING_FILE.fullmatch(name)
        if is_reserved and saved_description(file.parent):
            raise InputError(f"{path} is part of the model in {file.parent}: give another name for the output")


def saved_description(folder: Path) -> dict[str, Any]:
    """Empty if the folder has no model. The weights need not be whole."""
    try:
        return _read_description(folder)
    except InputError:
        return {}


def is_model_folder(folder: Path) -> bool:
    return (folder / _DESCRIPTION).is_file()


def model_files(folder: Path) -> list[Path]:
    return [folder / _DESCRIPTION, *sorted(folder.glob("weights-*"))]


def read_folder(folder: Path, kinds: Mapping[str, Callable[..., Part]]) -> Part:
    """`kinds` has, for each kind of model, what builds it from its weights and its description."""
    while True:
        before = _stamp(folder)
        try:
            return _read_model(folder, kinds)
        except FileNotFoundError as error:
            if _stamp(folder) == before:  # if not, a writer has just replaced the model and removed the old weights
                raise _damaged(folder, f"{Path(error.filename).name} is missing") from None


def _stamp(folder: Path) -> tuple[int, int] | None:
    """Changes with every save, even of the same model."""
    if not is_model_folder(folder):
        return None
    status = (folder / _DESCRIPTION).stat()
    return status.st_ino, status.st_mtime_ns


def _read_model(folder: Path, kinds: Mapping[str, Callable[..., Part]]) -> Part:
    description = _read_description(folder)
    del description["format"]
    version = description.pop("version", None)
    name = description.pop("weights", None)
    try:
        check_known("format version", [version], range(1, VERSION + 1))
        weights = _read_weights(folder, str(name))
        description, weights = migrated(version, description, weights)
        return restored(of_kind(kinds, description["kind"]), description, weights)
    except UnknownPartError as part:
        raise InputError(f"{folder} is from a newer version of khichdi (unknown {part}): upgrade to open it") from None
    except InputError:
        raise
    except (AttributeError, IndexError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise _damaged(folder, "its description does not fit its weights") from error


def _read_weights(folder: Path, name: str) -> Arrays:
    if not _WORKING_FILE.fullmatch(name):
        raise _damaged(folder, f"{name} is missing")
    content = (folder / name).read_bytes()
    if _weights_name(content) != name:
        raise _damaged(folder, f"{name} does not match its checksum")
    return safetensors.numpy.load(content)


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"the model in {folder} is damaged ({cause}): copy or train it again")


def _read_description(folder: Path) -> dict[str, Any]:
    if not is_model_folder(folder):
        raise InputError(f"{folder} is not a model folder: it has no {_DESCRIPTION}")
    try:
        description = json.loads((folder / _DESCRIPTION).read_bytes())
    except ValueError:
        raise _damaged(folder, f"{_DESCRIPTION} is not JSON") from None
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise InputError(f"{folder} is not a model folder: its {_DESCRIPTION} is another program's")
    return description


def _weights_name(content: bytes) -> str:
    return f"weights-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
