"""Sentences with a tag for each word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from khichdi.data.arrays import examples_of, texts_of
from khichdi.data.examples import Examples
from khichdi.data.tasks import Task
from khichdi.errors import InputError
from khichdi.text.mojibake import repaired

TASK = "tag"


@dataclass(frozen=True)
class TaggedText:
    words: Examples  # a row for each word, with the one task
    offsets: Sequence[int]  # (sentences + 1,): each sentence's first word

    @cached_property
    def sentences(self) -> list[list[str]]:
        return [self.words.texts[start:end] for start, end in pairwise(self.offsets)]

    def subset(self, sentences: Sequence[int]) -> "TaggedText":
        rows = [np.arange(self.offsets[at], self.offsets[at + 1]) for at in sentences]
        return TaggedText(self.words.subset(np.concatenate(rows)), [0, *accumulate(map(len, rows))])

    @property
    def tag_set(self) -> list[Any]:
        return self.words.tasks[0].labels

    def in_context(self, reach: int = 4) -> Examples:
        """The words, each quoted among its neighbours."""
        quotes = [
            " ".join([*words[max(at - reach, 0) : at], f"[{word}]", *words[at + 1 : at + 1 + reach]])
            for words in self.sentences
            for at, word in enumerate(words)
        ]
        return replace(self.words, texts=quotes)

    @property
    def tags(self) -> list[list[Any]]:
        labels, targets = self.tag_set, self.words.targets[:, 0].tolist()
        return [[labels[target] for target in targets[start:end]] for start, end in pairwise(self.offsets)]


def word_lists_of(sentences: Any) -> list[list[str]]:
    return [list(map(repaired, texts_of(words))) for words in _lists(sentences, "words")]


def tagged_text_of(sentences: Any, tags: Any, like: Sequence[Any] = ()) -> TaggedText:
    sentences, tags, offsets = word_lists_of(sentences), _lists(tags, "tags"), [0]
    if len(sentences) != len(tags):
        raise InputError(f"there are {len(sentences):,} sentences and {len(tags):,} lists of tags")
    for at, (words, sentence_tags) in enumerate(zip(sentences, tags, strict=True)):
        if len(words) != len(sentence_tags):
            raise InputError(f"the sentence at index {at} has {len(words)} words and {len(sentence_tags)} tags")
        offsets.append(offsets[-1] + len(words))
    words, labels = list(chain.from_iterable(sentences)), list(chain.from_iterable(tags))
    return TaggedText(examples_of(words, labels, [Task(TASK, list(like))]), offsets)


def _lists(given: Any, what: str) -> list[list[Any]]:
    lists = list(given) if isinstance(given, Iterable) else [given]
    if any(isinstance(items, str | bytes) or not isinstance(items, Iterable) for items in lists):
        hint = "; `tag` takes raw texts" if what == "words" else ""
        raise InputError(f"give a list of {what} for each sentence{hint}")
    return list(map(list, lists))
