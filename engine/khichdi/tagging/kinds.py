"""The kinds of tagger that a folder may hold."""

from collections.abc import Callable
from typing import Any

from khichdi.storage.restoring import Arrays, of_kind, restored
from khichdi.tagging.ngrams import NgramTagger
from khichdi.tagging.tagger import WordTagger


def _restore_network(arrays: Arrays, **description: Any) -> WordTagger:
    from khichdi.tagging.network import NetworkTagger  # here, as it imports torch

    return restored(NetworkTagger.restore, description, arrays)


TAGGERS: dict[str, Callable[..., WordTagger]] = {"tagger": _restore_network, NgramTagger.KIND: NgramTagger.restore}


def restore_tagger(description: dict[str, Any], arrays: Arrays) -> WordTagger:
    return restored(of_kind(TAGGERS, description["kind"]), description, arrays)
