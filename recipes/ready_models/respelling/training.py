"""Fitting the speller: what letters stand for, how common words are, and the usual forms of chat words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.tagging.respelling.alphabet import LONGEST_PIECE
from khichdi.tagging.respelling.letters import CHAINED_FEATURES, SLOTS, STEP, Letters, features_of, letter_numbers
from khichdi.tagging.respelling.search import Balance
from khichdi.tagging.respelling.speller import Speller, Vocabulary, phrases_of
from khichdi_kernels.compiling import compiled
from recipes.ready_models.respelling.aligning import aligned
from recipes.ready_models.respelling.sources import Language, Pair

BALANCE = Balance(lexicon=0.45, character=0.85, listed=1.0)  # chosen on dev words
_WEIGHTS = 2_400_000
_RATES = (0.08, 0.05, 0.025, 0.01)  # by epoch
_DROPOUT = 0.2
_ENCODER_TEXT = 10_000  # its commonest word counts so many times, and the rest by Zipf's law
_LEAST_LEAD = 2  # by which a form must beat the usual one beside some neighbour

Alignments = dict[tuple[str, str], list[bytes]]  # by the romanised and the native word


class Material(NamedTuple):
    """For one language."""

    language: Language
    lexicon_pairs: list[Pair]
    chat_pairs: list[Pair]
    word_counts: Counter[str]
    encoder_words: list[str]


def train_speller(materials: Sequence[Material], seed: int) -> Speller:
    alignments = align(materials)
    vocabularies = {
        material.language.code: Vocabulary.of(frequencies(material), usual_forms(material, spellings))
        for material, spellings in zip(materials, alignments, strict=True)
    }
    blocks = {material.language.code: material.language.block for material in materials}
    return Speller(blocks=blocks, vocabularies=vocabularies, letters=train_letters(alignments, seed), balance=BALANCE)


def align(materials: Sequence[Material]) -> list[Alignments]:
    """All languages at once, so that a letter stands for the same pieces in each."""
    distinct = [
        sorted({Pair(pair.latin, pair.native) for pair in material.lexicon_pairs + material.chat_pairs})
        for material in materials
    ]
    found = iter(aligned([pair for pairs in distinct for pair in pairs]))
    return [
        {(pair.latin, pair.native): pieces for pair, pieces in zip(pairs, found, strict=False) if pieces}
        for pairs in distinct
    ]


def frequencies(material: Material) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float, material.word_counts)
    for rank, word in enumerate(material.encoder_words):
        counts[word] += _ENCODER_TEXT / (rank + 100)
    for pair in material.lexicon_pairs + material.chat_pairs:
        counts.setdefault(pair.native, 1)
    return {word: max(count, 1) for word, count in counts.items()}


def usual_forms(material: Material, alignments: Alignments) -> dict[str, str]:
    """Each chat word's commonest form, and the neighbours beside which it has another."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    phrase_votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for pair in material.chat_pairs:
        if pair.before is None or pair.after is None:
            votes[pair.latin][pair.native] += pair.count
        elif (pair.latin, pair.native) in alignments:
            votes[pair.latin][pair.native] += pair.count
            for phrase in phrases_of(pair.before, pair.latin, pair.after)[:-1]:
                phrase_votes[pair.latin, phrase][pair.native] += pair.count
    usual = {latin: forms.most_common(1)[0][0] for latin, forms in votes.items()}
    for (latin, phrase), forms in phrase_votes.items():
        native, count = forms.most_common(1)[0]
        if count - 2 * forms[usual[latin]] >= _LEAST_LEAD:
            usual[phrase] = native
    return usual


def train_letters(alignments: Sequence[Alignments], seed: int) -> Letters:
    slots = _slots(pair for spellings in alignments for pair in spellings.items())
    pieces = np.zeros((26, SLOTS, LONGEST_PIECE), np.uint8)
    for (letter, piece), slot in slots.items():
        pieces[ord(letter) - ord("a"), slot, : len(piece)] = list(piece)
    is_used = np.zeros((len(alignments), 26, SLOTS), np.bool_)
    examples = []
    for language, spellings in enumerate(alignments):
        words, targets, previous = [], [], []
        for (latin, _), word_pieces in spellings.items():
            word_slots = [slots.get(choice, -1) for choice in zip(latin, word_pieces, strict=True)]
            if -1 not in word_slots:
                words.append(latin)
                targets += word_slots
                previous += [0, *word_slots[:-1]]
        features, letters = features_of(words, language, _WEIGHTS), letter_numbers(words)
        features[:, :CHAINED_FEATURES] += SLOTS * np.array(previous, np.int32)[:, None]
        is_used[language, letters, targets] = True
        examples.append((features, letters.astype(np.int64) + 26 * language, np.array(targets)))
    is_used[:, :, 0] = True  # so that a letter that a language never showed has a piece
    features, menus, slot_targets = map(np.concatenate, zip(*examples, strict=True))
    weights, random = np.zeros(_WEIGHTS, np.float32), np.random.default_rng(seed)
    for rate in _RATES:
        is_kept = random.random(features.shape, np.float32) >= _DROPOUT
        order = random.permutation(len(features))
        _descend(weights, features, is_kept, is_used.reshape(-1, SLOTS)[menus], slot_targets, order, rate)
    steps = np.clip(np.round(weights * (1 - _DROPOUT) / STEP), -127, 127).astype(np.int8)
    return Letters(pieces=pieces, is_used=is_used, weights=steps)


def _slots(alignments: Iterable[tuple[tuple[str, str], list[bytes]]]) -> dict[tuple[str, bytes], int]:
    """By letter and piece, for each letter's commonest pieces."""
    counts: dict[str, Counter[bytes]] = defaultdict(Counter)
    for (latin, _), pieces in alignments:
        for letter, piece in zip(latin, pieces, strict=True):
            counts[letter][piece] += 1
    return {
        (letter, piece): slot
        for letter, pieces in counts.items()
        for slot, (piece, _) in enumerate(pieces.most_common(SLOTS))
    }


@compiled(fastmath=True)
def _descend(
    weights: NDArray,
    features: NDArray,
    is_kept: NDArray,
    is_used: NDArray,
    targets: NDArray,
    order: NDArray,
    rate: float,
) -> None:
    """One epoch of stochastic gradient descent on the softmax's loss."""
    scores = np.zeros(SLOTS, np.float32)
    for example in order:
        scores[:] = 0
        for number, feature in enumerate(features[example]):
            if is_kept[example, number]:
                run = weights[feature : feature + SLOTS]
                for slot in range(SLOTS):
                    scores[slot] += run[slot]
        total = 0.0
        for slot in range(SLOTS):
            scores[slot] = np.exp(scores[slot]) if is_used[example, slot] else 0
            total += scores[slot]
        for slot in range(SLOTS):
            scores[slot] = rate * ((slot == targets[example]) - scores[slot] / total)
        for number, feature in enumerate(features[example]):
            if is_kept[example, number]:
                run = weights[feature : feature + SLOTS]
                for slot in range(SLOTS):
                    run[slot] += scores[slot]
