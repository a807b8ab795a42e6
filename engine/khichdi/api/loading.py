"""`khichdi.load`"""

from os import PathLike
from pathlib import Path

from khichdi.api.classifier import Classifier
from khichdi.api.tagger import Tagger
from khichdi.model.folders import open_folder
from khichdi.model.model import Model
from khichdi.runtime.packages import naming_missing_packages


@naming_missing_packages()
def load(folder: str | PathLike[str]) -> Classifier | Tagger:
    """Open a saved model or "ready:NAME", on the CPU. This runs no code from the folder and needs no network."""
    model = open_folder(Path(folder))
    return Classifier.of(model) if isinstance(model, Model) else Tagger.of(model)
