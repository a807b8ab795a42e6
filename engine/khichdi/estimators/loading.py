"""Opening a model folder as the kind of model that it holds."""

from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from khichdi.errors import InputError
from khichdi.estimators.blend import Blend
from khichdi.estimators.folder import is_model_folder, read_folder, restoring
from khichdi.options import DeviceName, TagMode, check_choice
from khichdi.training.devices import choose_device

if TYPE_CHECKING:
    from khichdi.estimators.classifier import Classifier
    from khichdi.estimators.tagger import Tagger
    from khichdi.estimators.word_model import WordModel
    from khichdi.models.tagged import Tagging
    from khichdi.models.tagger import WordTagger

_TAGGER = "tagger"


def load(folder: str | PathLike[str]) -> "Classifier | Tagger | WordModel":
    """Open a saved model, on the CPU. This runs no code from the folder and needs no network."""
    from khichdi.estimators.classifier import Classifier

    model = _restore(Path(folder))
    if model.KIND == _TAGGER:
        from khichdi.estimators.tagger import Tagger

        return Tagger.of(model)
    return Classifier.of(model) if isinstance(model, Blend) else model


def load_blend(folder: Path) -> Blend:
    """For the commands, which start sooner without scikit-learn."""
    model = _restore(folder)
    if model.KIND == _TAGGER:
        raise InputError(f"{folder} holds a tagger of words, not a classifier: see `khichdi lid --help`")
    return _as_blend(model)


def load_served(folder: Path, device: DeviceName) -> tuple[Blend | None, "WordTagger | None"]:
    """A classifier and the tagger that it may have, or a tagger alone."""
    model = _restore(folder)
    if model.KIND == _TAGGER:
        return None, model.to(choose_device(device))
    blend = _as_blend(model)
    return blend.to(device), blend.tagger


def open_source(model: Any) -> Blend | None:
    """The model to start from: a folder or a fitted `Classifier`."""
    if model is None:
        return None
    found = _restore(Path(model)) if isinstance(model, str | PathLike) else getattr(model, "blend_", None)
    if not isinstance(found, Blend):
        raise InputError("the model to start from must be a fitted Classifier, or a folder that `khichdi train` wrote")
    return found


def load_tagger(name: str | PathLike[str]) -> "WordTagger":
    """From a tagger's folder or a classifier's that has one, or a Hugging Face token classifier's name or folder."""
    folder = Path(name).expanduser()
    if not is_model_folder(folder):
        from khichdi.models.pretrained import load_token_classifier

        return load_token_classifier(fspath(name))
    model = _restore(folder)
    if tagger := model if model.KIND == _TAGGER else getattr(model, "tagger", None):
        return tagger
    raise InputError(f"{folder} holds a classifier, not a tagger: `khichdi lid train` makes one")


def open_tagging(tagger: Any, mode: TagMode | None) -> "Tagging | None":
    """From the options of `khichdi train` or `Classifier`."""
    if mode is not None:
        check_choice("tags", mode, TagMode)
    if tagger is None:
        if mode:
            raise InputError(f"{mode} tags need a tagger: give one that `khichdi lid train` or `Tagger` made")
        return None
    from khichdi.models.tagged import Tagging

    model = load_tagger(tagger) if isinstance(tagger, str | PathLike) else getattr(tagger, "model_", None)
    if model is None:
        raise InputError("tagger must be a fitted Tagger, a folder or a hub name")
    return Tagging(model, mode or "embedding")


def _as_blend(model: "Blend | WordModel") -> Blend:
    return model if isinstance(model, Blend) else model.as_blend()


def _restore(folder: Path) -> Any:
    description, weights = read_folder(folder)
    with restoring(folder):
        match description.get("kind"):
            case Blend.KIND:
                return Blend.restore(description, weights)
            case "word-model":
                from khichdi.estimators.word_model import WordModel

                return WordModel.restore(description, weights)
            case "tagger":
                from khichdi.models.storage import restore_tagger

                return restore_tagger(description, weights)
    raise InputError(f"{folder} holds a model of kind {description.get('kind')!r}: upgrade khichdi to open it")
