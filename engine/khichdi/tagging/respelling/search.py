"""A beam search for the native word that best suits both the Latin letters and the lexicon."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.tagging.respelling.alphabet import BOUNDARY, LONGEST_PIECE, LONGEST_WORD
from khichdi.tagging.respelling.letters import (
    CHAINED_FEATURES,
    SLOTS,
    STEP,
    Letters,
    features_of,
    letter_numbers,
    may_be_silent,
)
from khichdi.tagging.respelling.lexicon import Lexicon, chance_of, extended, is_listed
from khichdi_kernels.compiling import compiled, helper

_BEAM = 16
_LEAST_LOG_CHANCE = -8.0  # of a piece that is worth trying
_WORDS_AT_ONCE = 5_000
_RECENT, _WHOLE, _PARENT, _SLOT = range(4)  # the columns of a guess


class Balance(NamedTuple):
    """What is added to the letters' log-likelihood."""

    lexicon: float  # times the word's log-likelihood
    character: float  # for each one, or the shortest word would win
    listed: float  # for a word of the lexicon


def likeliest(words: Sequence[str], language: int, letters: Letters, lexicon: Lexicon, balance: Balance) -> list[bytes]:
    """For words of small ASCII letters, each one's characters as places in their block."""
    found = []
    for start in range(0, len(words), _WORDS_AT_ONCE):
        some = words[start : start + _WORDS_AT_ONCE]
        numbers = letter_numbers(some)
        features = features_of(some, language, len(letters.weights))
        is_sounded = letters.pieces[numbers, :, 0] != BOUNDARY
        is_allowed = letters.is_used[language, numbers] & (is_sounded | may_be_silent(some)[:, None])
        ends = np.cumsum([len(word) for word in some])
        slots = _search(numbers, features, ends, letters.pieces, is_allowed, letters.weights, *lexicon, *balance)
        found += [
            pieces.tobytes().replace(b"\0", b"") for pieces in np.split(letters.pieces[numbers, slots], ends[:-1])
        ]
    return found


@compiled(nogil=True)
def _search(
    letters: NDArray,
    features: NDArray,
    ends: NDArray,
    pieces: NDArray,
    is_allowed: NDArray,
    weights: NDArray,
    keys: NDArray,
    counts: NDArray,
    lexicon_weight: float,
    character_bonus: float,
    listed_bonus: float,
) -> NDArray:
    """The slot of each letter's piece."""
    chosen = np.zeros(len(letters), np.int64)
    guesses = np.zeros((LONGEST_WORD + 1, _BEAM, 4), np.int64)  # after so many letters
    scores = np.zeros((LONGEST_WORD + 1, _BEAM))
    unchained, log_chances = np.zeros(SLOTS, np.int32), np.zeros(SLOTS)
    start = 0
    for end in ends:
        for step in range(end - start):
            at, letter = start + step, letters[start + step]
            _add_up(weights, features[at], unchained)
            for rank in range(_BEAM):
                scores[step + 1, rank] = -np.inf
            for parent in range(_BEAM if step else 1):
                if scores[step, parent] == -np.inf:
                    break
                guess = guesses[step, parent]
                _weigh_pieces(weights, features[at], unchained, guess[_SLOT], is_allowed[at], log_chances)
                for slot in range(SLOTS):
                    if log_chances[slot] < _LEAST_LOG_CHANCE:
                        continue
                    score, chance = scores[step, parent] + log_chances[slot], 1.0
                    recent, whole = guess[_RECENT], guess[_WHOLE]
                    for place in range(LONGEST_PIECE):
                        character = np.int64(pieces[letter, slot, place])
                        if character != BOUNDARY:
                            chance *= chance_of(keys, counts, recent, whole, character)
                            recent, whole = extended(recent, whole, character)
                            score += character_bonus
                    if at == end - 1:
                        chance *= chance_of(keys, counts, recent, whole, BOUNDARY)
                        score += listed_bonus if is_listed(keys, whole) else 0.0
                    score += lexicon_weight * np.log(chance)
                    _keep(scores[step + 1], guesses[step + 1], score, (recent, whole, parent, slot))
        rank = 0
        for step in range(end - start, 0, -1):
            chosen[start + step - 1] = guesses[step, rank, _SLOT]
            rank = guesses[step, rank, _PARENT]
        start = end
    return chosen


@helper
def _add_up(weights: NDArray, features: NDArray, sums: NDArray) -> None:
    """The weights that do not depend on the previous piece."""
    for slot in range(SLOTS):
        sums[slot] = 0
    for feature in features[CHAINED_FEATURES:]:
        run = weights[feature : feature + SLOTS]
        for slot in range(SLOTS):
            sums[slot] += run[slot]


@helper
def _weigh_pieces(
    weights: NDArray, features: NDArray, unchained: NDArray, previous: int, is_allowed: NDArray, log_chances: NDArray
) -> None:
    total = 0.0
    for slot in range(SLOTS):
        log_chances[slot] = -np.inf
        if is_allowed[slot]:
            steps = np.int64(unchained[slot])
            for feature in range(CHAINED_FEATURES):
                steps += weights[features[feature] + previous * SLOTS + slot]
            log_chances[slot] = steps * STEP
            total += np.exp(log_chances[slot])
    log_total = np.log(total)
    for slot in range(SLOTS):
        log_chances[slot] -= log_total


@helper
def _keep(scores: NDArray, guesses: NDArray, score: float, guess: tuple[int, int, int, int]) -> None:
    """Put a guess in its place among the best, which are in falling order."""
    rank = _BEAM - 1
    if score <= scores[rank]:
        return
    while rank and score > scores[rank - 1]:
        scores[rank] = scores[rank - 1]
        for column in range(len(guess)):
            guesses[rank, column] = guesses[rank - 1, column]
        rank -= 1
    scores[rank] = score
    for column in range(len(guess)):
        guesses[rank, column] = guess[column]
