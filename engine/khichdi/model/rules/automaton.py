"""The sieve's logic, as a table of steps, so that its compiled loop has no branch to mispredict.

A piece is a run of letters, or an emoji. A chain is pieces joined by a dot or the like, with no letter repeated.
"""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Part(IntEnum):
    """What a character does."""

    UNMET = 0
    LETTER = 1
    SIGN = 2
    EMOJI = 3
    NOTHING = 4
    SPACE = 5
    DOT = 6  # it joins two pieces, as GLUE does, unless it follows other punctuation
    GLUE = 7
    SYMBOL = 8  # between two pieces it may stand for a letter
    BREAK = 9
    ODD = 10  # it may be markup, a mask, a hashtag or a look-alike


# A step is these bits, and above them the place of the next state's steps.
GIVE_PIECE, GIVE_CHAIN, START_PIECE, START_CHAIN, IS_ODD, IS_UNMET = (1 << bit for bit in range(6))
STATE_AT = 8
_FEWEST_SPACED = 3  # lone letters, for a word that is spelled out


class _State(NamedTuple):
    within: Part | None = None  # LETTER or EMOJI, inside a piece
    letters: int = 0  # of this piece, up to 2
    repeats: int = 0  # of its last letter; 2 for good, once it is stretched
    pieces: int = 0  # of this chain, up to 2
    has_symbol: bool = False
    lone: int = 0  # pieces of one letter in a row
    is_spaced: bool = True  # whether a space came before this piece


@cache
def steps(*, all_chains: bool) -> NDArray[np.uint64]:
    """By state, part, and whether the character repeats the last letter. The first state is a text's start."""
    places, states, table = {_State(): 0}, [_State()], []
    for state in states:  # it grows as states are found
        for part in Part:
            for is_repeat in (False, True):
                following, actions = _step(state, part, is_repeat, all_chains)
                if following not in places:
                    places[following] = 2 * len(Part) * len(states)
                    states.append(following)
                table.append(places[following] << STATE_AT | actions)
    return np.array(table, np.uint64)


def _step(state: _State, part: Part, is_repeat: bool, all_chains: bool) -> tuple[_State, int]:
    if part == Part.NOTHING:
        return state, 0
    if part in (Part.LETTER, Part.SIGN) and state.within == Part.LETTER:
        # The text rules drop a sign's second copy, and a letter's third.
        repeats = 2 if state.repeats == 2 else is_repeat * (state.repeats + 1 if part == Part.LETTER else 2)
        return state._replace(letters=min(state.letters + (part == Part.LETTER), 2), repeats=repeats), 0
    may_join = part in (Part.GLUE, Part.SYMBOL) or (part == Part.DOT and state.within)
    state, actions = _closed(state, all_chains) if state.within else (state, 0)
    if part == Part.EMOJI:
        return _State(Part.EMOJI), actions | START_PIECE
    if part in (Part.LETTER, Part.SIGN):
        actions |= START_PIECE | START_CHAIN * (not state.pieces) | IS_ODD * (state.pieces > 1 or state.has_symbol)
        letters, pieces = int(part == Part.LETTER), min(state.pieces + 1, 2)
        return _State(Part.LETTER, letters, 0, pieces, False, state.lone, state.is_spaced), actions
    pieces, is_spaced = state.pieces if may_join else 0, state.is_spaced or part == Part.SPACE
    has_symbol = bool(pieces) and (state.has_symbol or part == Part.SYMBOL)
    actions |= IS_ODD * (part == Part.ODD) | IS_UNMET * (part == Part.UNMET)
    return _State(None, 0, 0, pieces, has_symbol, state.lone, is_spaced), actions


def _closed(state: _State, all_chains: bool) -> tuple[_State, int]:
    """At a piece's end. The chain counts only where it may differ from the piece in a way that matters."""
    lone = min(state.lone + 1, _FEWEST_SPACED) if state.letters == 1 else 0
    has_chain = state.within == Part.LETTER and (all_chains or state.repeats == 2 or state.pieces > 1)
    is_spelled_out = lone >= (_FEWEST_SPACED if state.is_spaced else 2)
    actions = GIVE_PIECE | GIVE_CHAIN * has_chain | IS_ODD * is_spelled_out
    return _State(pieces=state.pieces, lone=lone, is_spaced=False), actions
