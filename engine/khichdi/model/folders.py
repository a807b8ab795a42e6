"""Opening a model folder, a ready model or a Hugging Face token classifier, as the kind that the caller needs."""

from collections.abc import Callable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from khichdi.errors import InputError
from khichdi.model.model import Model
from khichdi.ready import folder_of
from khichdi.storage.folder import is_model_folder, read_folder
from khichdi.tagging.kinds import TAGGERS
from khichdi.tagging.tagger import WordTagger

_KINDS: dict[str, Callable[..., Model | WordTagger]] = {"classifier": Model.restore, **TAGGERS}


def open_folder(folder: Path) -> Model | WordTagger:
    return read_folder(folder_of(folder), _KINDS)


def open_classifier(folder: str | PathLike[str]) -> Model:
    model = open_folder(Path(folder))
    if not isinstance(model, Model):
        raise InputError(f"{folder} holds a tagger of words, not a classifier: see `khichdi lid --help`")
    return model


def open_tagger(name: str | PathLike[str]) -> WordTagger:
    """From a tagger's folder or a classifier's that has one, or a Hugging Face token classifier's name or folder."""
    folder = folder_of(name).expanduser()
    if not is_model_folder(folder):
        from khichdi.tagging.pretrained import load_token_classifier

        return load_token_classifier(fspath(name))
    model = open_folder(folder)
    tagger = model.ensemble.tagger if isinstance(model, Model) else model
    if tagger:
        return tagger
    raise InputError(f"{name} holds a classifier, not a tagger: `khichdi lid train` makes one")


def languages_by(tagger: str | PathLike[str] | None) -> Callable[[Sequence[str]], list[Any]]:
    """What finds each text's main language. The tagger is opened only if that is called."""
    return lambda texts: open_tagger(tagger or "ready:languages").main_languages(texts)
