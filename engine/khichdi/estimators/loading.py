"""Opening a model folder as the kind of model that it holds."""

from os import PathLike
from pathlib import Path

from khichdi.errors import InputError
from khichdi.estimators.folder import damaged, read_folder
from khichdi.estimators.word_model import WordModel


def load(folder: str | PathLike[str]) -> WordModel:
    """Open a saved model, on the CPU. This runs no code from the folder and needs no network."""
    path = Path(folder)
    description, weights = read_folder(path)
    if description.get("kind") != WordModel.KIND:
        raise InputError(f"{path} holds a model of kind {description.get('kind')!r}: upgrade khichdi to open it")
    try:
        return WordModel.restore(description, weights)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise damaged(path, "its description does not fit its weights") from error
