"""Compiled code that runs the text rules over many texts at once.

Each text is folded, respelled and cut into tokens. Every character carries the span of the
original that it came from, which is how tokens keep their offsets.

Two habits of all the compiled code are for speed. An index is cast to `np.uint64`, which spares Numba's test for a
negative one. Conditions are joined by `&` and `|`, or added up, where a branch would be hard to foresee.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.text import Switches, switches_of
from khichdi.text.character_tables import LazyTables, Tables
from khichdi.text.characters import LONGEST_FOLD, Role
from khichdi.text.compounds import first_part, has_inner_capital, has_later_capital, is_small, past_underscores
from khichdi.text.folding import Line, fill, fill_plainly, is_emoji
from khichdi.text.markup import without_markup
from khichdi.text.unmasking import has_look_alikes, is_wordlike, spelled_out_end, to_latin
from khichdi.text.words import DOT, LAST_ASCII, NINE, SPACE, ZERO, Words, end_to_end, once_a_batch
from khichdi_kernels.compiling import helper, routine, text_kernel


class Kind(IntEnum):
    WORD = 0
    NUMBER = 1
    EMOJI = 2
    MENTION = 3
    LINK = 4
    PUNCTUATION = 5


class Scan(NamedTuple):
    """The tokens of many texts, end to end."""

    characters: NDArray[np.uint32]  # every token's code points, and a space after each token
    starts: NDArray[np.int64]  # (tokens + 1,): in `characters`
    kinds: NDArray[np.uint8]  # (tokens,)
    spans: NDArray[np.int32]  # (tokens, 2): start and end in the token's own text
    stretches: NDArray[np.uint8]  # (tokens,): the place of a stretched Latin letter, counting from 1, or zero
    is_plain: NDArray[np.bool_]  # (tokens,): whether it took the short cut, and so has no digit, stretch or tie
    is_tied: NDArray[np.bool_]  # (tokens,): whether underscores that are no tokens join it to the next
    offsets: NDArray[np.int64]  # (texts + 1,): each text's first token

    @property
    def words(self) -> Words:
        return Words(self.characters, self.starts[:-1])


_AT, _UNDERSCORE, _APOSTROPHE, _COMMA, _COLON, _HASH = map(ord, "@_',:#")
_VOWELS = tuple(b"aeiouy")
_OFTEN_DOUBLE = tuple(b"eo")
_HTTP = tuple(b"http://")
_HTTPS = tuple(b"https://")
_WWW = tuple(b"www.")
_PICTURE = tuple(b"pic.twitter.com/")
_SHORTEST_STRETCH = 3
_LONGEST_OPENING = len("pic")  # of a link, before its first dot

_lazy_tables = cache(LazyTables)


@once_a_batch
def scan(texts: Sequence[str], text_rules: int) -> Scan:
    switches = switches_of(text_rules)
    if switches.undoes_markup:
        code_points, lengths = without_markup(texts, switches.undoes_spoilers)
    else:
        code_points, lengths = end_to_end(texts)
    tables = _lazy_tables(switches).covering(code_points)

    room = LONGEST_FOLD * int(lengths.max(initial=0))
    line = Line(codes=np.empty(room, np.uint32), starts=np.empty(room, np.int32), ends=np.empty(room, np.int32))
    places = np.arange(room + 1, dtype=np.int32)
    found = _empty_scan(texts=len(lengths), tokens=LONGEST_FOLD * len(code_points))  # only the used part takes memory
    count = _cut_all(code_points, lengths, tables, switches, line, places, found)
    return _first_tokens(found, count)


def _empty_scan(*, texts: int, tokens: int) -> Scan:
    return Scan(
        characters=np.empty(2 * tokens, np.uint32),
        starts=np.empty(tokens + 1, np.int64),
        kinds=np.empty(tokens, np.uint8),
        spans=np.empty((tokens, 2), np.int32),
        stretches=np.empty(tokens, np.uint8),
        is_plain=np.empty(tokens, np.bool_),
        is_tied=np.empty(tokens, np.bool_),
        offsets=np.zeros(texts + 1, np.int64),
    )


def _first_tokens(found: Scan, count: int) -> Scan:
    return Scan(
        characters=found.characters[: found.starts[count]],
        starts=found.starts[: count + 1],
        kinds=found.kinds[:count],
        spans=found.spans[:count],
        stretches=found.stretches[:count],
        is_plain=found.is_plain[:count],
        is_tied=found.is_tied[:count],
        offsets=found.offsets,
    )


@text_kernel
def _cut_all(
    code_points: NDArray, lengths: NDArray, tables: Tables, switches: Switches, line: Line, places: NDArray, found: Scan
) -> int:
    """Fill `found`, and return the number of tokens. `places` counts from zero, as a plain text's characters do."""
    roles = tables.roles
    read = found.starts[0] = tokens = 0
    for text, length in enumerate(lengths):
        original = code_points[read : read + length]
        codes, starts, ends = line.codes[:length], places, places[1:]
        if not fill_plainly(codes, original, tables):
            codes, starts, ends = line.codes[: fill(line, original, tables)], line.starts, line.ends
        is_suspect = has_look_alikes(codes, starts, original, tables, switches)
        may_have_names = switches.splits_names and has_inner_capital(original)
        start = compound_end = 0
        is_in_hashtag = False
        while start < len(codes):
            role = roles[codes[np.uint64(start)]]
            if role in (Role.SPACE.value, Role.JOINER.value):
                start += 1
                continue
            is_hashtag = start > 0 and codes[np.uint64(start - 1)] == _HASH and switches.splits_hashtags
            kind = Kind.PUNCTUATION.value if role == Role.PUNCTUATION.value else Kind.WORD.value
            end = start
            stretch = 0
            written = found.starts[np.uint64(tokens)]

            # Most tokens take the short cut.
            if not (is_suspect or is_hashtag) and start >= compound_end:
                end = _copy_plain(codes, start, roles, found.characters, written)
            if may_have_names and end > start and codes[np.uint64(end - 1)] < LAST_ASCII:
                may_be_name = has_later_capital(original, starts[np.uint64(start)], ends[np.uint64(end - 1)])
                end = start if may_be_name else end
            size = end - start + 1
            found.is_plain[np.uint64(tokens)] = end > start

            if end == start:
                # To seek a compound's end again for each of its parts would take quadratic time.
                if start >= compound_end or _opens_link(codes, start):
                    kind, end = _token_at(codes, start, roles, switches)
                    may_have_parts = kind == Kind.WORD.value and (is_hashtag or switches.splits_names)
                    compound_end = end if may_have_parts else 0
                    is_in_hashtag = is_hashtag
                if start < compound_end:
                    rest = slice(start, compound_end)
                    size, is_number = first_part(codes[rest], starts[rest], original, roles, is_in_hashtag, switches)
                    kind = Kind.NUMBER.value if is_number else Kind.WORD.value
                    end = start + size
                if kind == Kind.WORD.value and is_suspect:
                    to_latin(codes[start:end], starts[start:end], original, tables)
                size, stretch = _write(codes[start:end], kind, roles, switches, found.characters[written:])

            at = np.uint64(tokens)
            tokens += 1
            found.kinds[at] = kind
            found.stretches[at] = stretch
            found.starts[np.uint64(tokens)] = written + size
            found.spans[at, 0], found.spans[at, 1] = starts[np.uint64(start)], ends[np.uint64(end - 1)]
            following = codes[np.uint64(end)] if end < len(codes) else np.uint32(0)
            start = end + (following == SPACE)
            found.is_tied[at] = False
            if following == _UNDERSCORE and switches.splits_names and kind <= Kind.NUMBER.value:
                start = past_underscores(codes, end, roles)
                found.is_tied[at] = start > end
                found.is_plain[at] = False
        read += length
        found.offsets[text + 1] = tokens
    return tokens


@helper
def _copy_plain(codes: NDArray, start: int, roles: NDArray, characters: NDArray, written: int) -> int:
    """A short cut for the many tokens that no rule touches: plain words, and punctuation.

    Writes the token as `_write` would and returns its end. For any other token, returns its start.
    """
    code = codes[np.uint64(start)]
    if roles[code] == Role.PUNCTUATION.value and code != _AT:
        characters[np.uint64(written)], characters[np.uint64(written + 1)] = code, SPACE
        return start + 1
    end = start
    shift = written - start
    before = before_that = np.uint32(0)
    while end < len(codes):
        code = codes[np.uint64(end)]
        if roles[code] > Role.SIGN.value or ((code ^ before) | (code ^ before_that)) == 0:  # or the third in a row
            break
        characters[np.uint64(shift + end)] = code
        before, before_that = code, before
        end += 1
    characters[np.uint64(shift + end)] = SPACE
    role = roles[code]
    if end == len(codes) or role == Role.SPACE.value:
        return end if end > start + 1 else start
    letters = 0
    for at in range(start, end):
        letters += roles[codes[np.uint64(at)]] == Role.LETTER.value
    # A lone letter may open a word that is spelled out, and a short word a link.
    is_closed = role > Role.DIGIT.value and code != _APOSTROPHE and code != _COLON
    return end if is_closed and letters > (_LONGEST_OPENING if code == DOT else 1) else start


@routine
def _token_at(codes: NDArray, start: int, roles: NDArray, switches: Switches) -> tuple[int, int]:
    """The kind and the end of the token that starts here."""
    role = roles[codes[start]]
    end = start + 1
    if _opens_link(codes, start):
        # Comments often run a link straight into Indic text or an emoji.
        while end < len(codes) and SPACE < codes[end] < LAST_ASCII:
            end += 1
        return Kind.LINK.value, end
    spelled = spelled_out_end(codes, start, roles, switches)
    if spelled > 0:
        return Kind.WORD.value, spelled
    if is_wordlike(role):
        return _word_at(codes, start, roles)
    if is_emoji(role):
        return Kind.EMOJI.value, _emoji_end(codes, start, roles)
    if role == Role.FLAG_HALF.value:
        return Kind.EMOJI.value, end + (end < len(codes) and roles[codes[end]] == role)
    if codes[start] == _AT:
        end = _mention_end(codes, start, roles)
    return Kind.MENTION.value if end > start + 1 else Kind.PUNCTUATION.value, end


@routine
def _opens_link(codes: NDArray, start: int) -> bool:
    is_web = _opens_with(codes, start, _HTTP) or _opens_with(codes, start, _HTTPS)
    return is_web or _opens_with(codes, start, _WWW) or _opens_with(codes, start, _PICTURE)


@routine
def _mention_end(codes: NDArray, start: int, roles: NDArray) -> int:
    """An ASCII name stops where another script starts. After an ASCII word, @ is part of an address."""
    end = start + 1
    is_address = start > 0 and codes[start - 1] < LAST_ASCII and is_wordlike(roles[codes[start - 1]])
    if is_address or end == len(codes) or codes[end] == _AT:
        return end
    is_ascii = codes[end] < LAST_ASCII
    while end < len(codes) and (is_wordlike(roles[codes[end]]) or codes[end] in (_UNDERSCORE, _AT)):
        if is_ascii and codes[end] > LAST_ASCII:
            break
        end += 1
    return end


@routine
def _word_at(codes: NDArray, start: int, roles: NDArray) -> tuple[int, int]:
    """A word may hold an apostrophe between letters, and a number a dot or comma between digits."""
    is_number = True
    for end in range(start, len(codes)):
        code = codes[end]
        if is_wordlike(roles[code]):
            is_number &= roles[code] == Role.DIGIT.value
            continue
        after = roles[codes[end + 1]] if end + 1 < len(codes) else Role.SPACE.value
        if is_number and not (code in (DOT, _COMMA) and after == Role.DIGIT.value):
            return Kind.NUMBER.value, end
        if not is_number and not (code == _APOSTROPHE and after == Role.LETTER.value):
            return Kind.WORD.value, end
    return Kind.NUMBER.value if is_number else Kind.WORD.value, len(codes)


@routine
def _emoji_end(codes: NDArray, start: int, roles: NDArray) -> int:
    end = start + 1
    while end < len(codes):
        role = roles[codes[end]]
        if role == Role.SKIN_TONE.value:
            end += 1
        elif role == Role.JOINER.value and end + 1 < len(codes) and is_emoji(roles[codes[end + 1]]):
            end += 2
        else:
            break
    return end


@routine
def _write(token: NDArray, kind: int, roles: NDArray, switches: Switches, characters: NDArray) -> tuple[int, int]:
    """Write the token and a space. Returns their length, and the token's entry in `Scan.stretches`.

    A word's stretched letter is written once; digits all count.
    """
    run = written = stretch = 0
    is_word = kind == Kind.WORD.value
    is_spelled_out = is_word and spelled_out_end(token, 0, roles, switches) > 0
    for code in token:
        if is_spelled_out and roles[code] in (Role.PUNCTUATION.value, Role.SPACE.value):
            continue
        run = run + 1 if run and code == characters[written - 1] else 1
        if run < _SHORTEST_STRETCH or not is_word or ZERO <= code <= NINE:
            characters[written] = code
            written += 1
        elif run == _SHORTEST_STRETCH:
            written -= _SHORTEST_STRETCH - 2
            if switches.notes_stretches and is_small(code) and written < 0x100:
                stretch = written
                written += _is_double_vowel(token, code)
    characters[written] = SPACE
    return written + 1, stretch


@routine
def _is_double_vowel(word: NDArray, letter: int) -> bool:
    """Whether this stretched letter is an e or an o, the word's one vowel, and not its end: goood, not looove."""
    found = letter in _OFTEN_DOUBLE and letter != word[0] and letter != word[-1]
    for code in word:
        found &= code == letter or code not in _VOWELS
    return found


@routine
def _opens_with(codes: NDArray, start: int, prefix: tuple[int, ...]) -> bool:
    end = start + len(prefix)
    if end >= len(codes):
        return False
    at = start
    while at < end and codes[at] == prefix[at - start]:
        at += 1
    return at == end
