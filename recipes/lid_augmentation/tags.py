"""The study's tagger, and each way of giving its tags to a classifier."""

import hashlib
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import numpy as np

from khichdi.console import note
from khichdi.data.public.catalogue import public_set, require_data
from khichdi.data.tagged_files import read_tagged
from khichdi.model.opening import open_tagger
from khichdi.settings import DeviceName, TagMode
from khichdi.storage.folder import is_model_folder
from khichdi.tagger import Tagger
from khichdi.tagging.tagger import Sentences, Tags, WordTagger


@dataclass
class Shuffled:
    """The control: as many tags of each kind, spread at random over the words of all the texts."""

    tagger: Tags
    tags: list[Any]

    def tag_tokens(self, sentences: Sentences) -> list[list[int | None]]:
        answers = self.tagger.tag_tokens(sentences)
        deck = [tag for tag in chain.from_iterable(answers) if tag is not None]
        dealt = iter(np.random.default_rng(len(deck)).permutation(deck).tolist())
        return [[None if tag is None else next(dealt) for tag in own] for own in answers]


class Spelled:
    """As in the paper: a tag is upper-case text, which a tokenizer may take for a word."""

    def __init__(self, tagger: Tags) -> None:
        self.tags, self.tag_tokens, self.spellings = (
            tagger.tags,
            tagger.tag_tokens,
            [str(tag).upper() for tag in tagger.tags],
        )


def taggings(tagger: WordTagger) -> dict[str, tuple[Any, TagMode]]:
    return {mode: (tagger, mode) for mode in get_args(TagMode)} | {
        "shuffled": (Shuffled(tagger, tagger.tags), "interleaved"),
        "literal-interleaved": (Spelled(tagger), "interleaved"),
        "literal-adjacent": (Spelled(tagger), "adjacent"),
    }


def hinglid_tagger(data: Path | None, folder: Path, device: DeviceName) -> WordTagger:
    """Trained once, and kept in the folder."""
    if not is_model_folder(folder):
        _, validation = public_set("hinglid").paths(require_data(data, ["hinglid"]))
        text = read_tagged(validation)
        note(f"Training a tagger on HingLID, into {folder}")
        Tagger(device=device, verbose=True).fit(text.sentences, text.tags).save(folder)
    return open_tagger(folder)


def digest_of(tagger: WordTagger) -> str:
    digest = hashlib.sha256()
    for _, array in sorted(tagger.stored()[1].items()):
        digest.update(array.tobytes())
    return digest.hexdigest()
