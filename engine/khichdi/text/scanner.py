"""Compiled code that runs the text rules over many texts at once.

Each text is folded, respelled and cut into tokens. Every character carries the span of the
original that it came from, which is how tokens keep their offsets.

Two habits of all the compiled code are for speed. An index is cast to `np.uint64`, which spares Numba's test for a
negative one. Conditions are joined by `&` and `|`, or added up, where a branch would be hard to foresee.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from khichdi.text import Switches, switches_of
from khichdi.text.character_tables import INNER_CAPITAL, OTHER_ALPHABET, LazyTables, Tables
from khichdi.text.characters import LONGEST_FOLD, Role
from khichdi.text.compounds import first_part, has_inner_capital, is_small, past_underscores
from khichdi.text.folding import Line, folded, is_emoji
from khichdi.text.markup import without_markup
from khichdi.text.scans import NO_ROOM, Kind, Scan, has_room, note_token
from khichdi.text.short_cut import cut_plain_tokens
from khichdi.text.unmasking import has_look_alikes, is_wordlike, spelled_out_end, to_latin
from khichdi.text.words import DOT, LAST_ASCII, NINE, SPACE, ZERO, end_to_end, once_a_batch
from khichdi_kernels.compiling import helper, routine, text_kernel
from khichdi_kernels.memory import keep_freed_memory

_AT, _UNDERSCORE, _APOSTROPHE, _COMMA, _HASH = map(ord, "@_',#")
_VOWELS = tuple(b"aeiouy")
_OFTEN_DOUBLE = tuple(b"eo")
_HTTP = tuple(b"http://")
_HTTPS = tuple(b"https://")
_WWW = tuple(b"www.")
_PICTURE = tuple(b"pic.twitter.com/")
_LINK_INITIALS = _HTTP[0], _WWW[0], _PICTURE[0]
_SHORTEST_STRETCH = 3
_USUAL_TOKEN_SIZE = 3  # characters; nearly all batches have longer ones

_lazy_tables = cache(LazyTables)


@once_a_batch
def scan(texts: Sequence[str], text_rules: int) -> Scan:
    keep_freed_memory()
    switches = switches_of(text_rules)
    if switches.undoes_markup:
        code_points, lengths = without_markup(texts, switches.undoes_spoilers)
    else:
        code_points, lengths = end_to_end(texts)
    tables = _lazy_tables(switches).covering(code_points)

    longest = LONGEST_FOLD * int(lengths.max(initial=0)) + 1
    room = Line(np.empty(longest, np.uint32), starts=np.empty(longest, np.int32), ends=np.empty(longest, np.int32))
    places = np.arange(longest + 1, dtype=np.int32)
    # Arrays for the worst case would spread over far more pages than they fill, and each new page costs a fault.
    usual_tokens = len(code_points) // _USUAL_TOKEN_SIZE
    count = NO_ROOM
    while count == NO_ROOM:
        tokens = usual_tokens + longest
        found = Scan.empty(texts=len(lengths), tokens=tokens, characters=len(code_points) + tokens + longest)
        count = _cut_all(code_points, lengths, tables, switches, room, places, found)
        usual_tokens = 4 * usual_tokens + 1
    return found.first_tokens(count)


@text_kernel
def _cut_all(
    code_points: NDArray, lengths: NDArray, tables: Tables, switches: Switches, room: Line, places: NDArray, found: Scan
) -> int:
    """Fill `found`, and return the number of tokens or else NO_ROOM."""
    roles = tables.roles
    read = found.starts[0] = tokens = 0
    for text, length in enumerate(lengths):
        if not has_room(found, tokens, LONGEST_FOLD * length):
            return NO_ROOM
        original = code_points[read : read + length]
        line, suspicions = folded(original, room, places, tables)
        codes, starts = line.codes[:-1], line.starts
        found.is_read_as_one[text] = has_other_alphabet = suspicions & OTHER_ALPHABET > 0
        is_suspect = has_other_alphabet and has_look_alikes(codes, starts, original, tables, switches)
        may_have_names = switches.splits_names and suspicions & INNER_CAPITAL > 0 and has_inner_capital(original)
        start = compound_end = 0
        is_in_hashtag = False
        while start < len(codes):
            if roles[codes[np.uint64(start)]] in (Role.SPACE.value, Role.JOINER.value):
                start += 1
                continue
            is_hashtag = start > 0 and codes[np.uint64(start - 1)] == _HASH and switches.splits_hashtags
            end = start
            if not (is_suspect or is_hashtag) and start >= compound_end:
                end, tokens = cut_plain_tokens(line, start, original, may_have_names, roles, found, tokens)

            if end == start:
                kind = Kind.WORD.value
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
                    # The short cut might have kept this one whole, had other words been round it.
                    found.is_read_as_one[text] |= end < compound_end and not _looks_ascii(line, start, compound_end)
                if kind == Kind.WORD.value and is_suspect:
                    to_latin(codes[start:end], starts[start:end], original, tables)
                written = found.starts[tokens]
                size, stretch = _write(codes[start:end], kind, roles, switches, found.characters[written:])
                span = starts[start], line.ends[end - 1]
                note_token(found, tokens, kind, span, written + size, False)
                found.stretches[tokens] = stretch
                tokens += 1

            start = end
            may_be_tied = line.codes[np.uint64(end)] == _UNDERSCORE and switches.splits_names
            if may_be_tied and found.kinds[tokens - 1] <= Kind.NUMBER.value:
                start = past_underscores(codes, end, roles)
                found.is_tied[tokens - 1] = start > end
                found.is_plain[tokens - 1] = False
        read += length
        found.offsets[text + 1] = tokens
    return tokens


@helper
def _looks_ascii(line: Line, start: int, end: int) -> bool:
    """Whether this word ends in ASCII, and was written with no hidden character."""
    return bool(line.codes[end - 1] < LAST_ASCII and line.ends[end - 1] - line.starts[start] == end - start)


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


@helper
def _opens_link(codes: NDArray, start: int) -> bool:
    return codes[np.uint64(start)] in _LINK_INITIALS and _has_link_prefix(codes, start)


@routine
def _has_link_prefix(codes: NDArray, start: int) -> bool:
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
