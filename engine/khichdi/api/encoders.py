"""`khichdi.register_encoder`"""

from collections.abc import Callable
from typing import TYPE_CHECKING, get_args

from khichdi.errors import InputError
from khichdi.settings import REGISTERED_ENCODERS, FromScratch

if TYPE_CHECKING:
    from torch import nn


def register_encoder(name: str, encoder: Callable[[int], "nn.Module"]) -> None:
    """Let `Classifier(backbone=name)` train this encoder, between the compact word vectors and max pooling.

    `encoder(dim)` builds a torch module. Its `forward(states, mask)` takes (texts, tokens, dim), padded on the right
    with zeros, and a mask (texts, tokens) that is True for real tokens. It gives (texts, tokens, dim).

    A saved model holds the name and the weights, never the code: register the class again before `khichdi.load`.
    A name that is registered again gets the new class.
    """
    if not isinstance(name, str) or not name:
        raise InputError("register_encoder takes a name, and then the encoder's class")
    if name in get_args(FromScratch):
        raise InputError(f"{name!r} is a backbone of khichdi's: register the encoder under another name")
    is_built = hasattr(encoder, "forward") and not isinstance(encoder, type)
    if is_built or not callable(encoder):
        raise InputError(f"register the class of the encoder {name!r}, not an object: every network builds a new one")
    REGISTERED_ENCODERS[name] = encoder
