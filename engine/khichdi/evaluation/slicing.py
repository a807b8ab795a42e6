"""Ways to cut rows into slices: by a column, by what a text is like, or by the words that it holds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from khichdi.data.examples import Examples
from khichdi.data.labels.spelling import label_key
from khichdi.data.reading import read_texts
from khichdi.errors import InputError, list_some
from khichdi.runtime.console import note
from khichdi.settings import Layout
from khichdi.tables import spell
from khichdi.text.identities import mentions_in
from khichdi.text.scripts import SCRIPTS, main_scripts
from khichdi.text.tokens import tokenize_all

LANGUAGE, TERMS = "language", "terms"
USUAL = ("script", "length", "identity")  # what every report shows
MOST_SLICES = 1000
Cut = dict[str, list[int]]  # each slice's rows
_LENGTHS = {"0-3 words": 3, "4-9 words": 9, "10-29 words": 29, "30+ words": np.inf}
_NONE, _ANY, _BLANK = "(none)", "(any)", "(blank)"


def cut(rows: Examples, by: str, terms: Sequence[str] = ()) -> Cut:
    """A column that was kept comes before a built-in way of the same name."""
    if by == TERMS and terms:
        return _by_mentions(_terms_in(rows.texts, terms))
    if by in rows.columns:
        return _by_column(rows.columns[by], by)
    return _BUILT_IN[by](rows.texts)


def ready_to_cut(rows: Examples, by: Iterable[str], languages: Callable[[Sequence[str]], Sequence]) -> Examples:
    """With a column of `languages`, if that is asked for. Refuses a name that is neither a column nor built in."""
    for name in by:
        if name in rows.columns and name in (*_BUILT_IN, LANGUAGE):
            note(f"The rows have a column {name!r}, so that gives the slices. Rename it to have them from the texts")
        elif name == LANGUAGE:
            rows = replace(rows, columns={**rows.columns, name: list(map(spell, languages(rows.texts)))})
        elif name not in (*rows.columns, *_BUILT_IN):
            choices = [*_BUILT_IN, LANGUAGE, *map(repr, rows.header or rows.columns)]
            raise InputError(f"there is nothing named {name!r} to slice by: choose from {list_some(choices, 30)}")
    return rows


def read_terms(path: Path) -> list[str]:
    """One a line, or in a table's text column."""
    terms = read_texts(path, Layout(), "term").texts
    if not any(tokenize_all(terms)):
        raise InputError(f"{path} has no word: give --terms a file with one word or phrase a line")
    return terms


def _by_column(cells: Sequence[str], name: str) -> Cut:
    """Cells that differ only as the spellings of a label do are one slice."""
    first: dict[str, str] = {}
    found = _gathered([first.setdefault(label_key(cell), cell) or _BLANK] for cell in cells)
    if len(found) > MOST_SLICES:
        raise InputError(
            f"{name!r} has {len(found):,} different values, and the limit is {MOST_SLICES:,} slices: "
            "slice by a column whose values repeat"
        )
    return found


def _by_script(texts: Sequence[str]) -> Cut:
    names = [*SCRIPTS, "other"]
    return _gathered([names[at]] for at in main_scripts(texts).tolist())


def _by_length(texts: Sequence[str]) -> Cut:
    names, places = list(_LENGTHS), np.searchsorted(list(_LENGTHS.values()), [len(text.split()) for text in texts])
    return _gathered([names[at]] for at in places.tolist())


def _by_identity(texts: Sequence[str]) -> Cut:
    return _by_mentions([[mention.identity.group for mention in mentions] for mentions in mentions_in(texts)])


def _terms_in(texts: Sequence[str], terms: Sequence[str]) -> list[list[str]]:
    """For each text, the words or phrases that it holds as whole tokens."""
    phrases = {tuple(words): term.strip() for words, term in zip(tokenize_all(terms), terms, strict=True) if words}
    lengths = sorted(set(map(len, phrases)))
    runs = ((tuple(words[at : at + n]) for n in lengths for at in range(len(words))) for words in tokenize_all(texts))
    return [[phrases[run] for run in of_text if run in phrases] for of_text in runs]


def _by_mentions(found: Sequence[Sequence[str]]) -> Cut:
    """A slice for each name that rows have, one for the rows with any of several, and one for the rest."""
    has_several = len({name for names in found for name in names}) > 1
    union = [_ANY] if has_several else []
    return _gathered([*names, *union] if names else [_NONE] for names in found)


def _gathered(names_by_row: Iterable[Sequence[str]]) -> Cut:
    slices = defaultdict(list)
    for row, names in enumerate(names_by_row):
        for name in dict.fromkeys(names):
            slices[name].append(row)
    return dict(slices)


_BUILT_IN = {"script": _by_script, "length": _by_length, "identity": _by_identity}
