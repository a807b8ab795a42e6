"""Dropout that needs no stored mask.

Whether a value is kept is a hash of the seed, its row and its column: in attention, the token and head, and the key's
place in the sequence. Backward draws the same mask again, and all backends draw the same one, so
they can be compared with dropout on.
"""

# Chris Wellons' public-domain "lowbias32" constants: shift 16, multiply, shift 15, multiply, shift 16.
FIRST_MULTIPLIER = 0x7FEB352D
SECOND_MULTIPLIER = 0x846CA68B
DRAW_BITS = 24


def threshold(dropout: float) -> int:
    """A weight is kept if the top DRAW_BITS bits of its hash reach this."""
    return round(dropout * 2**DRAW_BITS)
