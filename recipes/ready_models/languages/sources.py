"""The text that the tagger learns from. Each source has a language, and none has tags for its words."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from khichdi.data.public import splits
from khichdi.tables.files import read_text
from khichdi.tagging.strangers import Signs, Strangers
from khichdi.text.scans import Kind
from khichdi.text.tokens import tokenize_all

SETS = ["dakshina", "dravidian", "ruhsold", "uli"]
LANGUAGES = ["en", "hi", "bn", "ta", "te", "kn", "ml", "mr", "gu", "pa"]
DRAVIDIAN = {"kannada": "kn", "malayalam": "ml", "tamil": "ta"}
DAKSHINA = {**{language: language for language in LANGUAGES[1:]}, "ur": "hi"}

Genre = Literal["comments", "wikipedia", "lexicon"]


class Source(NamedTuple):
    language: str | None  # None for comments that are known only to be in another language than their set's
    genre: Genre
    sentences: list[list[str]]  # normalised words


def read_sources(folder: Path) -> Iterator[Source]:
    for name, language in DRAVIDIAN.items():
        rows = splits.dravidian(folder, name)[0]
        yield _source(language, "comments", (row[0] for row in rows if is_in_language(row)))
        yield _source(None, "comments", (row[0] for row in rows if not is_in_language(row)))
    for language in ("en", "hi", "ta"):
        tweets = splits.uli(folder, language).train
        yield _source(language, "comments", (without_handles(tweet.text) for tweet in tweets))
    yield _source("hi", "comments", (comment.text for comment in splits.ruhsold(folder).train))
    for name, language in DAKSHINA.items():
        yield _source(language, "wikipedia", wikipedia(folder, name)[0])
        entries = read_text(folder / "dakshina" / f"{name}.translit.sampled.dev.tsv").splitlines()
        yield _source(language, "lexicon", (word for entry in entries for word in entry.split("\t")[:2]))


def wikipedia(folder: Path, name: str) -> list[list[str]]:
    """Train, dev and test sentences of one of Dakshina's languages."""
    sentences = read_text(folder / "dakshina" / f"{name}.romanized.rejoined.dev.roman.txt").splitlines()
    return splits.cut(splits.shuffled(sentences), 0.9, 0.95)


def is_in_language(row: list[str]) -> bool:
    """For a row of DravidianCodeMix, where either label may be "not-Tamil" or the like."""
    return not any(label.startswith("not-") for label in row[1:])


def without_handles(text: str) -> str:
    return text.replace("<handle replaced>", " ")


def word_list(name: str) -> Counter[str]:
    """A list that a model wrote, as rough shares of running text.

    The paragraphs of one script weigh the same, so the few words of the first count as the commonest.
    """
    shares: Counter[str] = Counter()
    paragraphs = _words(read_text(Path(__file__).parent / "words" / f"{name}.txt").split("\n\n"))
    for _, group in groupby(paragraphs, lambda words: words[0].isascii()):
        of_script = list(group)
        for words in of_script:
            shares.update(dict.fromkeys(words, 1 / len(of_script) / len(words)))
    return shares


def strangers() -> dict[str, Strangers]:
    """By script."""

    def signs(letters: str, words: str) -> Signs:
        return Signs(letters, words.split())

    tables = tomllib.loads(read_text(Path(__file__).with_name("strangers.toml")))
    return {
        script: Strangers(signs(**table["foreign"]), signs(**table["served"]), table["fewest"])
        for script, table in tables.items()
    }


def _source(language: str | None, genre: Genre, texts: Iterable[str]) -> Source:
    return Source(language, genre, _words(dict.fromkeys(texts)))


def _words(texts: Iterable[str]) -> list[list[str]]:
    return list(filter(None, tokenize_all(texts, [Kind.WORD])))
