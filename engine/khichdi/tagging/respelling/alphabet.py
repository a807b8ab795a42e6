"""Words as bytes. The Indic scripts' blocks run parallel, so a character's place in its block serves for them all."""

LONGEST_WORD = 30  # in Latin letters. Anything longer is no word
LONGEST_PIECE = 4  # the characters that one Latin letter can stand for
BOUNDARY = 0  # ends a word or a piece. No script needs the first place of its block
BLOCK_SIZE = 128


def places_of(word: str) -> bytes:
    return bytes(ord(character) % BLOCK_SIZE for character in word)


def word_of(places: bytes, block: int) -> str:
    return "".join(chr(block + place) for place in places)
