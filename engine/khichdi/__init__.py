"""A low-compute NLP engine for Indic and code-mixed comments.

Only the names in `__all__` are public. Each is imported on first use, so that a command pays
for torch or Numba only if it needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from khichdi.runtime.version import __version__ as __version__

if TYPE_CHECKING:
    from khichdi.api.classifier import Classifier as Classifier
    from khichdi.api.encoders import register_encoder as register_encoder
    from khichdi.api.evaluating import compare as compare
    from khichdi.api.evaluating import evaluate as evaluate
    from khichdi.api.loading import load as load
    from khichdi.api.respelling import respell as respell
    from khichdi.api.tagger import Tagger as Tagger
    from khichdi.errors import InputError as InputError
    from khichdi.text.tokens import sound_key as sound_key
    from khichdi.text.tokens import tokenize as tokenize
    from khichdi.vectors.glove import GloVe as GloVe
    from khichdi.vectors.skipgram import SkipGram as SkipGram
    from khichdi.vectors.word_vectors import WordVectors as WordVectors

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
    "respell": "api.respelling",
    "sound_key": "text.tokens",
    "tokenize": "text.tokens",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'khichdi' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"khichdi.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
