"""The word lists: one file a language, written and labelled by a model. They hold obscenities and slurs."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple


class WordList(NamedTuple):
    obscene: list[str]  # abusive wherever they stand
    insults: list[str]  # abusive when said of a person, which is how comments mostly use them
    hostile: list[str]  # sentences that are abusive with no such word
    harmless: list[str]  # everyday sentences
    naming: list[str]  # harmless sentences, with {} for a group's name
    ordinary: list[str]  # harmless words, many of which look or sound like abusive ones


def word_lists() -> dict[str, WordList]:
    """By language."""

    def read(path: Path) -> WordList:
        lists = tomllib.loads(path.read_text("utf-8"))
        return WordList(**{name: re.split(r"\s*[,|\n]\s*", text.strip()) for name, text in lists.items()})

    return {path.stem: read(path) for path in sorted(Path(__file__).with_name("lists").glob("*.toml"))}
