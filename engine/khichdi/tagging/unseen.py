"""Tags for words in a script that training did not have, where the network's answer means nothing."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.data.labels.spelling import key_of
from khichdi.text.scans import Kind
from khichdi.text.tokens import tokenize_all
from khichdi.text.writing_systems import LANGUAGES, LATIN, scripts_of

# A script suggests a language and proves none: Hindi's serves Marathi and English loans too. This is set, not measured.
_CONFIDENCE = 0.75
_OTHER = ("other", "others", "oth", "o", "rest", "univ")
# A few stray words do not teach their script.
_LEAST_SHARE = 0.001
_ENOUGH_WORDS = 100


def scripts_learned(words: Sequence[str], text_rules: int) -> list[str]:
    counts: Counter[str] = Counter()
    written = Counter(words)
    for scripts, count in zip(_scripts(list(written), text_rules), written.values(), strict=True):
        counts.update(dict.fromkeys(scripts, count))
    return sorted(script for script, count in counts.items() if count > min(_LEAST_SHARE * len(words), _ENOUGH_WORDS))


def unseen_scripts(words: Sequence[str], learned: Collection[str], text_rules: int) -> dict[str, list[int]]:
    """By script, the places of the words that have no letter of a learned one."""
    distinct = list(set(words))
    unseen = {}
    for word, scripts in zip(distinct, _scripts(distinct, text_rules), strict=True):
        if scripts and not any(script in learned for script in scripts):
            unseen[word] = scripts[0]
    if not unseen:
        return {}
    places: dict[str, list[int]] = {}
    for at, word in enumerate(words):
        if word in unseen:
            places.setdefault(unseen[word], []).append(at)
    return places


def by_script(probabilities: NDArray, tags: Sequence[Any], places: dict[str, list[int]]) -> tuple[list[Any], NDArray]:
    """The tags and then any new ones; and (words, those), with the rows at these places replaced."""
    chosen = {script: _tags_for(script, tags) for script in places}
    all_tags = list(dict.fromkeys(chain(tags, *chosen.values())))
    learned = probabilities.shape[1]
    widened = np.pad(probabilities, [(0, 0), (0, len(all_tags) - learned)])
    for script, rows in places.items():
        is_chosen = np.array([tag in chosen[script] for tag in all_tags])
        is_other = ~is_chosen & (np.arange(len(all_tags)) < learned)
        shares = is_chosen * _CONFIDENCE / is_chosen.sum() + is_other * (1 - _CONFIDENCE) / max(is_other.sum(), 1)
        widened[rows] = shares / shares.sum()
    return all_tags, widened


def _tags_for(script: str, tags: Sequence[Any]) -> list[Any]:
    """Those of the script's languages, if there are any. Else the tag for others, or a new one."""
    languages = LANGUAGES.get(script, [])
    spellings = {spelling for language in languages for spelling in language}
    matching = [tag for tag in tags if key_of(tag) in spellings]
    if matching:
        return matching[:2]  # more would each be no likelier than the rest
    others = [tag for tag in tags if key_of(tag) in _OTHER]
    if others:
        return others[:1]
    if languages and script != LATIN:
        return [languages[0][0]]
    return [_OTHER[0]]


def _scripts(words: Sequence[str], text_rules: int) -> list[list[str]]:
    return [scripts_of("".join(tokens)) for tokens in tokenize_all(words, [Kind.WORD], text_rules)]
