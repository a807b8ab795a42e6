"""`khichdi.load`"""

from os import PathLike
from pathlib import Path

from khichdi.classifier import Classifier
from khichdi.model.model import Model
from khichdi.model.opening import open_folder
from khichdi.packages import naming_missing_packages
from khichdi.tagger import Tagger


@naming_missing_packages()
def load(folder: str | PathLike[str]) -> Classifier | Tagger:
    """Open a saved model or "ready:NAME", on the CPU. This runs no code from the folder and needs no network."""
    model = open_folder(Path(folder))
    return Classifier.of(model) if isinstance(model, Model) else Tagger.of(model)
