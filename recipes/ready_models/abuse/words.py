"""The word lists, one file a language, and the names. A model wrote and labelled them. The lists hold slurs."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple


class WordList(NamedTuple):
    obscene: list[str]  # abusive wherever they stand
    insults: list[str]  # abusive when said of a person, which is how comments mostly use them
    menacing: list[str]  # the phrases at the heart of threats and sexual harassment
    hostile: list[str]  # sentences that are abusive with no such word
    harmless: list[str]  # everyday sentences
    groups: list[str]  # religions, castes, genders and peoples
    hating: list[str]  # hateful sentences, with {} for a group
    naming: list[str]  # harmless sentences, with {} for a group
    ordinary: list[str]  # harmless words, many of which look or sound like abusive ones


class Names(NamedTuple):
    people: list[str]
    places: list[str]
    about_people: list[str]  # harmless sentences and user names, with {} for a name
    about_places: list[str]


def word_lists() -> dict[str, WordList]:
    """By language."""
    return {path.stem: WordList(**_read(path)) for path in sorted(Path(__file__).with_name("lists").glob("*.toml"))}


def names() -> Names:
    return Names(**_read(Path(__file__).with_name("names.toml")))


def _read(path: Path) -> dict[str, list[str]]:
    lists = tomllib.loads(path.read_text("utf-8"))
    return {name: re.split(r"\s*[,|\n]\s*", text.strip()) for name, text in lists.items()}
