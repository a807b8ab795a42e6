"""A low-compute NLP engine for Indic and code-mixed comments.

Only the names in `__all__` are public. Each is imported on first use, so that a command pays
for torch or Numba only if it needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from khichdi.runtime.version import __version__ as __version__

if TYPE_CHECKING:
    from khichdi.api.classifier import Classifier
    from khichdi.api.encoders import register_encoder
    from khichdi.api.evaluating import compare, evaluate
    from khichdi.api.loading import load
    from khichdi.api.tagger import Tagger
    from khichdi.errors import InputError
    from khichdi.text.tokens import sound_key, tokenize
    from khichdi.vectors.glove import GloVe
    from khichdi.vectors.skipgram import SkipGram
    from khichdi.vectors.word_vectors import WordVectors

__all__ = [
    "Classifier",
    "GloVe",
    "InputError",
    "SkipGram",
    "Tagger",
    "WordVectors",
    "compare",
    "evaluate",
    "load",
    "register_encoder",
    "sound_key",
    "tokenize",
]

_HOMES = {
    "Classifier": "api.classifier",
    "GloVe": "vectors.glove",
    "InputError": "errors",
    "SkipGram": "vectors.skipgram",
    "Tagger": "api.tagger",
    "WordVectors": "vectors.word_vectors",
    "compare": "api.evaluating",
    "evaluate": "api.evaluating",
    "load": "api.loading",
    "register_encoder": "api.encoders",
    "sound_key": "text.tokens",
    "tokenize": "text.tokens",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'khichdi' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"khichdi.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
