"""The study's tagger, and each way of giving its tags to a classifier."""

import hashlib
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from khichdi.console import note
from khichdi.data.catalogue import public_set, require_data
from khichdi.data.tagged_files import read_tagged
from khichdi.estimators.folder import is_model_folder
from khichdi.estimators.loading import load_tagger
from khichdi.estimators.tagger import Tagger
from khichdi.models.storage import store_tagger
from khichdi.models.tagged import Tagging
from khichdi.models.tagger import Sentences, Tags, WordTagger
from khichdi.options import DeviceName


@dataclass
class Shuffled:
    """The control: as many tags of each kind, dealt at random over the words of all the texts."""

    tagger: Tags
    tags: list[Any]

    def tag_tokens(self, sentences: Sentences) -> list[list[int | None]]:
        answers = self.tagger.tag_tokens(sentences)
        deck = [tag for tag in chain.from_iterable(answers) if tag is not None]
        dealt = iter(np.random.default_rng(len(deck)).permutation(deck).tolist())
        return [[None if tag is None else next(dealt) for tag in own] for own in answers]


def taggings(tagger: WordTagger) -> dict[str, Tagging]:
    return {
        "interleaved": Tagging(tagger, "interleaved"),
        "adjacent": Tagging(tagger, "adjacent"),
        "embedding": Tagging(tagger, "embedding"),
        "shuffled": Tagging(Shuffled(tagger, tagger.tags), "interleaved"),
        "literal-interleaved": Tagging(tagger, "interleaved", is_literal=True),
        "literal-adjacent": Tagging(tagger, "adjacent", is_literal=True),
    }


def hinglid_tagger(data: Path | None, folder: Path, device: DeviceName) -> WordTagger:
    """Trained once, and kept in the folder."""
    if not is_model_folder(folder):
        _, validation = public_set("hinglid").paths(require_data(data, ["hinglid"]))
        text = read_tagged(validation)
        note(f"Training a tagger on HingLID, into {folder}")
        Tagger(device=device, verbose=True).fit(text.sentences, text.tags).save(folder)
    return load_tagger(folder)


def digest_of(tagger: WordTagger) -> str:
    digest = hashlib.sha256()
    for _, array in sorted(store_tagger(tagger)[1].items()):
        digest.update(array.tobytes())
    return digest.hexdigest()
