"""Disguises that only a vocabulary can tell from honest text, as ghat.iya from film.bakwas, or b4kw4s from b4.

Each suspect run of tokens gets other readings. The first one that a model knows takes the run's place.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text import LATEST_TEXT_RULES, Switches, switches_of
from khichdi.text.scanner import scan
from khichdi.text.scans import NO_ROOM, Kind, Scan
from khichdi.text.words import DOT, NINE, SPACE, ZERO, Words, once_a_batch
from khichdi.text.writing_systems import BLOCK_SIZE, INDIC_CODE_POINTS
from khichdi_kernels.compiling import helper, routine, text_kernel

KNOWN_BY_SOUND, KNOWN_AS_WRITTEN = 1, 2  # how a word is known
_SHORTEST, _LONGEST = 4, 24  # a shorter word is too often spelled by chance
_FEWEST_SYLLABLES, _MOST_SYLLABLES = 3, 6
_LONGEST_SYLLABLE = 2  # a letter and its sign
_DROPPED, _MASK, _BREAKS = 0, 1, 2
_VOWELS = tuple(b"auioe")  # what a mask may hide, the likeliest first
_MOST_OF_A_TOKEN = len(_VOWELS) ** 2 + _MOST_SYLLABLES  # readings
_NO_VOWELS = _DROPPED, _DROPPED
_MEANT = np.full(0x80, _BREAKS, np.uint32)  # by ASCII code
_MEANT[list(b"abcdefghijklmnopqrstuvwxyz")] = list(b"abcdefghijklmnopqrstuvwxyz")
_MEANT[list(b"@4$5!1037+")] = list(b"aassiioett")
_MEANT[list(b".-_~^'")] = _DROPPED
_MEANT[list(b"*#")] = _MASK
_ENDING_SYMBOLS = tuple(b"@$*")
_DOLLAR = ord("$")
_INDIC_START, _INDIC_END = INDIC_CODE_POINTS.start, INDIC_CODE_POINTS.stop
_FIRST_SIGN = 0x3C  # its place in any Indic block
_URDU_START, _URDU_END = 0x620, 0x700


class Readings(NamedTuple):
    characters: NDArray[np.uint32]
    starts: NDArray[np.int64]  # (readings + 1,)
    runs: NDArray[np.int64]  # (readings, 2): the first and the last token that each stands for
    is_joined: NDArray[np.bool_]  # (tokens,): whether it was tried as one word with the token before


def as_meant(
    texts: Sequence[str], text_rules: int, knows: Callable[[Words], NDArray]
) -> tuple[Words, NDArray[np.int64]]:
    """The tokens with the best known reading in place of each run, and each text's first token.

    `knows` gives each reading KNOWN_AS_WRITTEN, KNOWN_BY_SOUND or zero.
    """
    found, readings = with_readings(texts, text_rules)
    words, places = with_best_readings(found, readings, knows)
    return words, places[found.offsets]


def with_best_readings(
    found: Scan, readings: Readings, knows: Callable[[Words], NDArray]
) -> tuple[Words, NDArray[np.int64]]:
    """The tokens as they are meant. And (the scan's tokens + 1,): how many of them start before each of those."""
    if not len(readings.starts):
        return found.words, np.arange(len(found.starts))
    ranks = knows(Words(readings.characters, readings.starts)).astype(np.int64, copy=False)
    starts = np.empty_like(found.starts)
    places = np.empty_like(found.starts)
    _replace(found, readings, ranks, starts, places)
    return Words(np.concatenate([found.characters, readings.characters]), starts[: places[-1]]), places


@once_a_batch
def with_readings(texts: Sequence[str], text_rules: int) -> tuple[Scan, Readings]:
    found = scan(texts, text_rules)
    return found, readings_of(found, text_rules)


def readings_of(scan: Scan, text_rules: int = LATEST_TEXT_RULES) -> Readings:
    """In the order of their first tokens, and the best of each token first. Here `starts` has no closing entry."""
    room = len(scan.kinds) // 16 + _MOST_OF_A_TOKEN
    count = NO_ROOM
    while count == NO_ROOM:
        room *= 4
        found = Readings(
            characters=np.empty((_LONGEST + 2) * room, np.uint32),
            starts=np.empty(room + 1, np.int64),
            runs=np.empty((room, 2), np.int64),
            is_joined=np.zeros(len(scan.kinds), np.bool_),
        )
        count = _add_all(scan, switches_of(text_rules), found)
    return Readings(found.characters[: found.starts[count]], found.starts[:count], found.runs[:count], found.is_joined)


@text_kernel
def _add_all(scan: Scan, switches: Switches, found: Readings) -> int:
    """Like the other `_add`s, it returns the new count of readings; or else NO_ROOM."""
    found.starts[0] = count = 0
    for text in range(len(scan.offsets) - 1):
        last, end = -1, scan.offsets[text + 1]
        for first in range(scan.offsets[text], end):
            if _is_ordinary(scan, np.uint64(first), np.uint64(end)):
                continue
            if count + _MOST_OF_A_TOKEN > len(found.runs):
                return NO_ROOM
            if first > last and _may_open(scan, first):
                last = _last_glued(scan, first, end)
                _join(first, last, found)
                if last > first or _has_digit(scan, first):
                    count = _add_glued(scan, first, last, found, count)
            if scan.stretches[first]:
                count = _add_unstretched(scan, first, found, count)
            elif _is_syllable(scan, first, switches):
                count = _add_syllables(scan, first, min(end, first + _MOST_SYLLABLES), switches, found, count)
    return count


@routine
def _add_glued(scan: Scan, first: int, last: int, found: Readings, count: int) -> int:
    masks = _count_masks(scan, first, last)
    for later in _VOWELS:
        for vowel in _VOWELS:
            if masks > 1 or (masks and vowel == later):
                count = _add_joined(scan, first, last, (vowel, later), found, count)
    return _add_joined(scan, first, last, _NO_VOWELS, found, count)


@routine
def _add_syllables(scan: Scan, first: int, limit: int, switches: Switches, found: Readings, count: int) -> int:
    """An Indic or Urdu word spelled out with spaces, the longest first."""
    end = first + 1
    while end < limit and _is_syllable(scan, end, switches):
        end += 1
    for last in range(end - 1, first + _FEWEST_SYLLABLES - 2, -1):
        count = _add_joined(scan, first, last, _NO_VOWELS, found, count)
    return count


@routine
def _add_joined(scan: Scan, first: int, last: int, vowels: tuple[int, int], found: Readings, count: int) -> int:
    """These tokens as one word, if most of its letters were written as letters. `vowels`: the first mask, the rest."""
    reading = found.characters[found.starts[count] :]
    size = letters = 0
    vowel = vowels[0]
    for code in scan.characters[scan.starts[first] : scan.starts[last + 1]]:
        meant = _DROPPED if code == SPACE else _MEANT[code] if code < len(_MEANT) else code
        if meant == _BREAKS or size == _LONGEST:
            return count
        reading[size] = vowel if meant == _MASK else meant
        vowel = vowels[1] if meant == _MASK else vowel
        letters += meant == code
        size += reading[size] != _DROPPED
    shortest = _SHORTEST if vowels == _NO_VOWELS else _SHORTEST - 1
    return _add(size, first, last, found, count) if shortest <= size <= 2 * letters else count


@routine
def _add_unstretched(scan: Scan, token: int, found: Readings, count: int) -> int:
    """The word with two of its stretched letter, then with one."""
    word = scan.characters[scan.starts[token] : scan.starts[token + 1] - 1]
    if len(word) >= _LONGEST:
        return count
    place = scan.stretches[token] - 1
    for copies in range(2, 0, -1):
        reading = found.characters[found.starts[count] :]
        size = 0
        for at, code in enumerate(word):
            if at == place + 1 and code == word[place]:  # the scanner kept two of it
                continue
            for _ in range(copies if at == place else 1):
                reading[size] = code
                size += 1
        count = _add(size, token, token, found, count)
    return count


@routine
def _add(size: int, first: int, last: int, found: Readings, count: int) -> int:
    """Close the reading that was just written."""
    end = found.starts[count] + size
    found.characters[end] = SPACE
    found.starts[count + 1] = end + 1
    found.runs[count, 0], found.runs[count, 1] = first, last
    _join(first, last, found)
    return count + 1


@helper
def _join(first: int, last: int, found: Readings) -> None:
    for token in range(first + 1, last + 1):
        found.is_joined[token] = True


@helper
def _is_ordinary(scan: Scan, token: np.uint64, end: np.uint64) -> bool:
    """A quick test that clears most tokens: plain, and neither glued to a later word nor one of several syllables."""
    one = np.uint64(1)
    kind, code = scan.kinds[token], scan.characters[np.uint64(scan.starts[token])]
    if not scan.is_plain[token]:
        return kind == Kind.EMOJI.value
    second = min(token + one, end - one)
    has_second = (second > token) & (scan.spans[second, 0] <= scan.spans[token, 1])
    is_mark = (kind == Kind.PUNCTUATION.value) & (code != _DOLLAR)
    if is_mark | ((not has_second) & (code < _URDU_START)):
        return True

    third = min(second + one, end - one)
    second_code = scan.characters[np.uint64(scan.starts[second])]
    has_third = (third > second) & (scan.spans[third, 0] <= scan.spans[second, 1])
    is_closing = (scan.kinds[second] == Kind.PUNCTUATION.value) & (second_code not in _ENDING_SYMBOLS)
    may_be_glued = has_second & (has_third | (not is_closing))
    are_short = scan.starts[third + one] - scan.starts[token] <= _FEWEST_SYLLABLES * (_LONGEST_SYLLABLE + 1)
    may_be_spaced = are_short & (third > second) & (min(code, second_code) >= _URDU_START)
    return not (may_be_glued | may_be_spaced)


@helper
def _may_open(scan: Scan, token: int) -> bool:
    is_symbol = scan.kinds[token] == Kind.PUNCTUATION.value and scan.characters[scan.starts[token]] == _DOLLAR
    return is_symbol or scan.kinds[token] in (Kind.WORD.value, Kind.NUMBER.value, Kind.MENTION.value)


@helper
def _last_glued(scan: Scan, first: int, end: int) -> int:
    """The last token that follows with no space between, leaving out closing punctuation."""
    last = first
    for token in range(first + 1, end):
        code, kind = scan.characters[scan.starts[token]], scan.kinds[token]
        if _follows_space(scan, token) or kind in (Kind.EMOJI.value, Kind.LINK.value):
            break
        if kind == Kind.PUNCTUATION.value and (code >= len(_MEANT) or _MEANT[code] == _BREAKS):
            break
        if kind == Kind.PUNCTUATION.value == scan.kinds[token - 1] and code == DOT:
            break  # an ellipsis parts two words
        if kind != Kind.PUNCTUATION.value or code in _ENDING_SYMBOLS:
            last = token
    return last


@helper
def _follows_space(scan: Scan, token: int) -> bool:
    return scan.spans[token, 0] > scan.spans[token - 1, 1] and not scan.is_tied[token - 1]


@helper
def _has_digit(scan: Scan, token: int) -> bool:
    found = False
    for at in range(np.uint64(scan.starts[token]), np.uint64(scan.starts[token + 1])):
        found |= (scan.characters[at] >= ZERO) & (scan.characters[at] <= NINE)
    return found


@routine
def _count_masks(scan: Scan, first: int, last: int) -> int:
    found = 0
    for code in scan.characters[scan.starts[first] : scan.starts[last + 1]]:
        found += code < len(_MEANT) and _MEANT[code] == _MASK
    return found


@helper
def _is_syllable(scan: Scan, token: int, switches: Switches) -> bool:
    """Whether it is one Urdu letter, or one Indic letter with at most one sign."""
    start = scan.starts[token]
    size = scan.starts[token + 1] - start - 1
    if size > _LONGEST_SYLLABLE or scan.kinds[token] != Kind.WORD.value:
        return False
    if _URDU_START <= scan.characters[start] < _URDU_END:
        return switches.joins_spaced_urdu and size == 1
    if not _INDIC_START <= scan.characters[start] < _INDIC_END:
        return False
    return size == 1 or scan.characters[start + 1] % BLOCK_SIZE >= _FIRST_SIGN


@text_kernel
def _replace(scan: Scan, readings: Readings, ranks: NDArray, starts: NDArray, places: NDArray) -> None:
    """Fill the last two. A reading's characters will follow the scan's."""
    runs = readings.runs
    token = count = reading = 0
    while reading < len(runs):
        first = last = runs[reading, 0]
        start = scan.starts[first]
        best_rank = 0
        while reading < len(runs) and runs[reading, 0] == first:
            end = runs[reading, 1]
            # Short words in a row are common in honest text, and would often sound like another word.
            is_spaced = end > first and _follows_space(scan, end)
            rank = ranks[reading]
            if rank > best_rank and (rank == KNOWN_AS_WRITTEN or not is_spaced):
                start = len(scan.characters) + readings.starts[reading]
                last = end
                best_rank = rank
            reading += 1
        if best_rank and first >= token:
            count = _keep(scan, token, first + 1, starts, places, count)
            starts[count - 1] = start
            for token in range(first + 1, last + 1):
                places[token] = count
            token = last + 1
    _keep(scan, token, len(scan.starts), starts, places, count)


@helper
def _keep(scan: Scan, first: int, end: int, starts: NDArray, places: NDArray, count: int) -> int:
    """Append these tokens as they are. Returns the new count."""
    for at in range(end - first):
        starts[np.uint64(count + at)] = scan.starts[np.uint64(first + at)]
        places[np.uint64(first + at)] = count + at
    return count + end - first
