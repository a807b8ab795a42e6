"""Repairing mojibake: UTF-8 that was read as cp1252, Latin-1 or Mac Roman, once or twice, in all of a text or a part.

It comes before the text rules, and so holds for every version of them. Honest text can be valid UTF-8 by chance, as
the end of «été » is. So a run of garbled characters is repaired only if no language would write it, or if all else in
its text is garbled too.
"""

import re
from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from khichdi.text.words import Batch, end_to_end, once_a_batch
from khichdi_kernels.compiling import helper, text_kernel

GUESSED = "\u2065"  # stands after a letter that lost a byte. All text rules drop it, and `damage_of` finds it
_MOST_ROUNDS = 3
_FIRST_LEAD, _LAST_LEAD, _MAC_LEAD = map(ord, "Âô‡")
_SUSPECT = re.compile("[Â-ô‡][^\0-\x7f]")
_MAC_ROMAN = re.compile("(?:‡[§•¶ß®©™´¨≠ÆØ∞±≤≥¥µ].){2}|‚Ä[^\0-\x7f]|\uf8ffü")  # Indic letters, quotes, emoji

# These tables turn each character back into its byte. The patterns below are of such bytes.
_HIGH_BYTES = range(0x80, 0x100)
_FROM_CP1252 = {ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in _HIGH_BYTES}
_FROM_MAC_ROMAN = dict.fromkeys(_HIGH_BYTES, 0xFFFF) | {ord(bytes([b]).decode("mac-roman")): b for b in _HIGH_BYTES}

_LATER, _INDIC = r"[\x80-\xbf]", r"\xe0[\xa4-\xb7]"
_WHOLE = rf"[\xc2-\xdf]{_LATER}|[\xe0-\xef]{_LATER}{{2}}|[\xf0-\xf4]{_LATER}{{3}}"
# cp1252 lacks five bytes, which get dropped or replaced. And A0 is a kind of space, which gets made plain or stripped.
_SIGN = r"\xe0(?:[\xa4-\xb4][\xbe\xbf]|[\xa5\xa7\xa9\xab\xad\xb1\xb3\xb5][\x80-\x8d])"  # which opens no word
_LOST_A0 = rf"\xc3 (?=\xc2)|{_INDIC} (?={_SIGN})"
_CUT = rf"{_INDIC}(?:\ufffd|\?(?=\xe0))?|\xf0\x9f[\x80-\xbf\ufffd]{{0,2}}|(?:\xe2\x80|\xef\xb8|[\xc2\xd9\xdb])\ufffd?"
_CHARACTER = re.compile(rf"(?P<whole>{_WHOLE})|(?P<spaced>{_LOST_A0})|(?P<cut>{_CUT})")
_RUN = re.compile(rf"(?:{_WHOLE}|{_LOST_A0}|{_CUT})++")
_NO_LANGUAGE_WRITES = re.compile(
    rf"{_INDIC}.?{_INDIC}|(?<![A-Za-z]){_INDIC}{_LATER}"
    # Punctuation, symbols and emoji
    rf"|\xe2[\x80-\x82\x84\x86\x96-\x9f\xac\xad]{_LATER}|\xe3\x80{_LATER}|\xef[\xb7-\xbf]{_LATER}|\xf0[\x9d\x9f]"
    rf"|(?:[\xce-\xdb]{_LATER}){{2}}"  # Greek, Russian, Urdu
    rf"|[\xd8-\xdb]{_LATER}[\xd9\xdb]|[\xd9\xdb]\ufffd?[\xd8-\xdb]{_LATER}"  # Urdu that lost a byte
    rf"|(?:[\xe0\xe1\xe3-\xed]{_LATER}{{2}}){{2}}"  # Thai, Chinese
    rf"|(?<=[a-z])[\xc2-\xc5]{_LATER}|\xc3[\xa1-\xad\xaf-\xba\xbc]|\xc3[ \xa0]\xc2"  # accents
    rf"|(?<![^\W\d])(?:\xc2[\xa0-\xba]|\xc3{_LATER}(?=[a-z\xc2]))"
)
_LIKELIEST = {"\xd9": "ف", "\xdb": "ہ", "\xe2\x80": "”"}  # by what is left of them
_BLOCK, _CONSONANTS, _SIGN_U, _VIRAMA = 0x80, range(0x15, 0x3A), 0x41, 0x4D  # places in any Indic block
_SEMIVOWELS = 0x2F, 0x30, 0x35  # y, r and v
_ENDS_WORDS_IN_VIRAMA = 0xB80, 0xD00  # the blocks of Tamil and Malayalam


class Settled(str):
    """A text that is not to be repaired: it has been already, or its user said not to."""

    written: str
    places: Sequence[int]  # for each character and for the end, where that is in the written text

    @classmethod
    def of(cls, text: str, written: str, places: Sequence[int]) -> "Settled":
        settled = cls(text)
        settled.written, settled.places = written, places
        return settled


class _Edit(NamedTuple):
    start: int
    end: int
    meant: str


def repaired(text: str) -> str:
    """With its mojibake undone. A text that has none is returned as it is."""
    if text.isascii() or isinstance(text, Settled) or not _SUSPECT.search(text):
        return text
    mended, places = text, array("i", range(len(text) + 1))
    for _ in range(_MOST_ROUNDS):
        if not (edits := list(_edits(mended))):
            break
        mended, places = _edited(mended, places, edits)
    return text if mended is text else Settled.of(mended, text, places)


def unrepaired(text: str) -> str:
    """The same text, which `repaired` will leave alone."""
    return Settled.of(text, text, range(len(text) + 1)) if _SUSPECT.search(text) else text


@overload
def repaired_all(texts: Batch) -> Batch: ...
@overload
def repaired_all(texts: Sequence[str]) -> Sequence[str]: ...
def repaired_all(texts: Sequence[str]) -> Sequence[str]:
    """A clean `Batch` is returned as it is, which costs next to nothing."""
    if not isinstance(texts, Batch):
        return list(map(repaired, texts))
    return _repaired_batch(texts) or texts


def as_written(text: str) -> str:
    return text.written if isinstance(text, Settled) else text


def written_span(text: str, start: int, end: int) -> tuple[str, int, int]:
    """For a part of a repaired text: that part as it was written, and its start and end there."""
    if isinstance(text, Settled):
        start, end = text.places[start], text.places[end + text.startswith(GUESSED, end)]
    return as_written(text)[start:end], start, end


@once_a_batch
def _repaired_batch(texts: Sequence[str]) -> Batch | None:
    """None if they are clean, as a batch that held itself would be freed late."""
    is_suspect = np.zeros(len(texts), np.bool_)
    _find_suspects(*end_to_end(texts), is_suspect)
    if not (suspects := is_suspect.nonzero()[0].tolist()):
        return None
    mended = list(texts)
    for row in suspects:
        mended[row] = repaired(texts[row])
    return None if all(mended[row] is texts[row] for row in suspects) else Batch(mended)


@text_kernel
def _find_suspects(code_points: NDArray, lengths: NDArray, is_suspect: NDArray) -> None:
    if not _has_lead(code_points):  # one long pass is quicker than many short ones
        return
    read = 0
    for text, length in enumerate(lengths):
        is_suspect[text] = _has_lead(code_points[read : read + length])
        read += length


@helper
def _has_lead(codes: NDArray) -> bool:
    """As `_SUSPECT` does."""
    found = False
    for at in range(len(codes) - 1):  # by index, which the compiler turns into vector code
        is_lead = ((codes[at] >= _FIRST_LEAD) & (codes[at] <= _LAST_LEAD)) | (codes[at] == _MAC_LEAD)
        found |= is_lead & (codes[at + 1] > 0x7F)
    return found


def _edits(text: str) -> Iterator[_Edit]:
    raw = text.translate(_FROM_MAC_ROMAN if _MAC_ROMAN.search(text) else _FROM_CP1252)
    runs = list(_RUN.finditer(raw))
    are_sure = [bool(_NO_LANGUAGE_WRITES.search(raw, run.start(), run.end() + 1)) for run in runs]
    if not any(are_sure):
        return
    is_all_garbled = _RUN.sub("", raw).isascii()
    for run, is_sure in zip(runs, are_sure, strict=True):
        # A lone Â or Û is no run of bytes, but a letter.
        if is_sure or (is_all_garbled and len(run[0]) > 1):
            yield from _decoded(raw, *run.span())


def _decoded(raw: str, start: int, end: int) -> Iterator[_Edit]:
    """An edit for each character of a run."""
    characters = list(_CHARACTER.finditer(raw, start, end))
    letters = list(map(_letter, characters))
    for at, (character, letter) in enumerate(zip(characters, letters, strict=True)):
        if character.lastgroup == "cut":
            left, after = character[0].rstrip("?\ufffd"), "".join(letters[at + 1 : at + 2])
            yield _Edit(*character.span(), _guess(left, after, opens_word=at <= 1))
        elif letter:
            yield _Edit(*character.span(), letter)


def _letter(character: re.Match[str]) -> str:
    """Empty if a byte is lost, or if these bytes are no UTF-8 after all."""
    if character.lastgroup == "cut":
        return ""
    return character[0].replace(" ", "\xa0").encode("latin-1").decode(errors="ignore")


def _guess(left: str, after: str, *, opens_word: bool) -> str:
    """For a character of which only some bytes are left. `after` is the next letter in its word, if there is one."""
    if left[0] != "\xe0":
        return _LIKELIEST.get(left, "")  # half of an emoji hides no word
    block, place = divmod(ord((left + "\x80").encode("latin-1").decode()), _BLOCK)
    if not place:  # one of several rare letters
        return GUESSED
    # In the second half of a block, the lost bytes are those of the sign u and of the virama.
    block *= _BLOCK
    sign = _VIRAMA if _lost_virama(block, after, opens_word) else _SIGN_U
    return chr(block + sign) + GUESSED


def _lost_virama(block: int, after: str, opens_word: bool) -> bool:
    following = ord(after or " ") - block
    if following not in _CONSONANTS:
        return block in _ENDS_WORDS_IN_VIRAMA
    return not opens_word or following in _SEMIVOWELS  # few other pairs of consonants open a word


def _edited(text: str, places: "array[int]", edits: Sequence[_Edit]) -> tuple[str, "array[int]"]:
    parts, new_places, read = list[str](), array("i"), 0
    for start, end, meant in edits:
        parts += text[read:start], meant
        new_places += places[read:start] + places[start : start + 1] * len(meant)
        read = end
    return "".join(parts) + text[read:], new_places + places[read:]
