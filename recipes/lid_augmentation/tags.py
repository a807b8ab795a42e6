"""The study's tagger, and each way of giving its tags to a classifier."""

import hashlib
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, get_args

import numpy as np

from khichdi.data.public.catalogue import public_set, require_data
from khichdi.data.tagged.files import read_tagged
from khichdi.data.tagged.sentences import tagged_text_of
from khichdi.fit.tagger import fit_tagger
from khichdi.model.folders import open_tagger
from khichdi.runtime.console import note
from khichdi.settings import DeviceName, Settings, TagMode
from khichdi.storage.folder import is_model_folder
from khichdi.tagging.tagger import Sentences, Tags, WordTagger
from recipes.common.names import TEXT_RULES


@dataclass
class Shuffled:
    """The control: as many tags of each kind, spread at random over the words of all the texts."""

    tagger: Tags
    tags: list[Any]

    def tag_tokens(self, sentences: Sentences) -> list[list[int | None]]:
        by_sentence = self.tagger.tag_tokens(sentences)
        found = [tag for tag in chain.from_iterable(by_sentence) if tag is not None]
        shuffled = iter(np.random.default_rng(len(found)).permutation(found).tolist())
        return [[None if tag is None else next(shuffled) for tag in tags] for tags in by_sentence]


def taggings(tagger: WordTagger) -> dict[str, tuple[Any, TagMode]]:
    # As in the paper: a tag is upper-case text, which a tokenizer may take for a word.
    tags_as_text = [str(tag).upper() for tag in tagger.tags]
    literal = SimpleNamespace(tags=tagger.tags, tag_tokens=tagger.tag_tokens, tags_as_text=tags_as_text)
    return {mode: (tagger, mode) for mode in get_args(TagMode)} | {
        "shuffled": (Shuffled(tagger, tagger.tags), "interleaved"),
        "literal-interleaved": (literal, "interleaved"),
        "literal-adjacent": (literal, "adjacent"),
    }


def hinglid_tagger(data: Path | None, folder: Path, device: DeviceName) -> WordTagger:
    """Trained once, and kept in the folder."""
    if not is_model_folder(folder):
        _, validation = public_set("hinglid").paths(require_data(data, ["hinglid"]))
        text = read_tagged(validation)
        note(f"Training a tagger on HingLID, into {folder}")
        settings = Settings(device=device, text_rules=TEXT_RULES)
        fit_tagger(tagged_text_of(text.sentences, text.tags), settings, "Training,").save(folder)
    return open_tagger(folder)


def digest_of(tagger: WordTagger) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for _, array in sorted(tagger.stored()[1].items()))).hexdigest()
