"""Opening a model folder as the kind of model that it holds."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from khichdi.errors import InputError
from khichdi.estimators.blend import Blend
from khichdi.estimators.folder import read_folder, restoring

if TYPE_CHECKING:
    from khichdi.estimators.classifier import Classifier
    from khichdi.estimators.word_model import WordModel


def load(folder: str | PathLike[str]) -> "Classifier | WordModel":
    """Open a saved model, on the CPU. This runs no code from the folder and needs no network."""
    from khichdi.estimators.classifier import Classifier

    model = _restore(Path(folder))
    return Classifier.of(model) if isinstance(model, Blend) else model


def load_blend(folder: Path) -> Blend:
    """For the commands, which start sooner without scikit-learn."""
    model = _restore(folder)
    return model if isinstance(model, Blend) else model.as_blend()


def _restore(folder: Path) -> "Blend | WordModel":
    description, weights = read_folder(folder)
    with restoring(folder):
        match description.get("kind"):
            case Blend.KIND:
                return Blend.restore(description, weights)
            case "word-model":
                from khichdi.estimators.word_model import WordModel

                return WordModel.restore(description, weights)
    raise InputError(f"{folder} holds a model of kind {description.get('kind')!r}: upgrade khichdi to open it")
