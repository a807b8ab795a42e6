"""A low-compute NLP engine for Indic and code-mixed comments.

Only the names in `__all__` are public. Each is imported on first use, so that a command pays
for torch or Numba only if it needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from khichdi.embeddings.glove import GloVe
    from khichdi.embeddings.skipgram import SkipGram
    from khichdi.embeddings.vectors import WordVectors
    from khichdi.errors import InputError
    from khichdi.estimators.classifier import Classifier
    from khichdi.estimators.loading import load
    from khichdi.estimators.tagger import Tagger
    from khichdi.text.tokens import tokenize

__all__ = ["Classifier", "GloVe", "InputError", "SkipGram", "Tagger", "WordVectors", "load", "tokenize"]

_HOMES = {
    "Classifier": "estimators.classifier",
    "GloVe": "embeddings.glove",
    "InputError": "errors",
    "SkipGram": "embeddings.skipgram",
    "Tagger": "estimators.tagger",
    "WordVectors": "embeddings.vectors",
    "load": "estimators.loading",
    "tokenize": "text.tokens",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'khichdi' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"khichdi.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
