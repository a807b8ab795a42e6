"""One word that matches by sound may match far more than was meant. Several in a row seldom do."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from numpy.typing import NDArray

from khichdi.rules.editing import quoted, warning
from khichdi.rules.rule import Rule, words_of
from khichdi.text.sounds import sound_keys

_SHORTEST_SOUND = 3  # `gu` would match ko, ku and go
_COMMON_SHARE = 0.01
_COMMON_COUNT = 20

# For each word, how many training texts held one that sounds like it, and their share.
CountSounds = Callable[[list[str]], tuple[NDArray, NDArray]]


def checked_sounds(rules: Sequence[Rule], count_sounds: CountSounds) -> tuple[list[Rule], list[str]]:
    """The rules, of which those with too short a sound now match as written; and warnings."""
    heard = [rule.phrase for rule in rules if rule.across_scripts]
    lone_words = {phrase: words[0] for phrase, words in zip(heard, words_of(heard), strict=True) if len(words) == 1}
    if not lone_words:
        return list(rules), []
    keys = sound_keys(list(lone_words.values()))
    short = {phrase: key for phrase, key in zip(lone_words, keys, strict=True) if 0 < len(key) < _SHORTEST_SOUND}
    still_heard = {phrase: word for phrase, word in lone_words.items() if phrase not in short}
    common = _common(still_heard, count_sounds)
    warnings = [
        *warning("Too short to match by sound, so add each spelling that should match", quoted(short)),
        *warning("These sound like a common word, and will match it too (see --on)", common),
    ]
    return [replace(rule, across_scripts=False) if rule.phrase in short else rule for rule in rules], warnings


def _common(words: dict[str, str], count_sounds: CountSounds) -> list[str]:
    """Of these phrases, each with its word, those whose sound many training texts held. The commonest first."""
    if not words:
        return []
    counts, shares = count_sounds(list(words.values()))
    ranked = sorted(zip(shares.tolist(), counts.tolist(), words, strict=True), reverse=True)
    return [
        f"{phrase!r} ({share:.0%} of training texts)"
        for share, count, phrase in ranked
        if share >= _COMMON_SHARE and count >= _COMMON_COUNT
    ]
