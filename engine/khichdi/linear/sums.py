"""From the rows of some tokens' features to the scores of passages: whole texts, or any other runs of their tokens."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.features import Terms
from khichdi.linear.grams import KnownGrams
from khichdi.linear.index import ABSENT, AHEAD
from khichdi.text.words import Words
from khichdi_kernels.compiling import helper, text_kernel
from khichdi_kernels.memory import aligned_zeros, load_eight, prefetch, store

_GROUP = 8  # columns that are summed at once


class Weights(NamedTuple):
    table: NDArray[np.float32]  # as `padded` gives it, and flat
    width: int
    bias: NDArray[np.float32]
    term_square: np.float32  # the squared length of an unknown word or pair
    gram_square: np.float32


def padded(table: NDArray) -> NDArray[np.float32]:
    """With a first row of zeros for ABSENT, and a last one, as a group may reach past its row."""
    half_group = _GROUP // 2
    width = math.ceil(table.shape[1] / half_group) * half_group
    result = aligned_zeros(len(table) + 2, width)
    result[1:-1, : table.shape[1]] = table
    return result


def new_words(words: Words, terms: Terms, rows: NDArray[np.int32]) -> tuple[Words, NDArray[np.int32]]:
    """The words that have no row, once for each text. And each token's number among them, from 1, or else zero."""
    starts = np.empty(len(words.starts) + 1, np.int64)
    numbers = np.zeros(len(words.starts) + 1, np.int32)
    count = _number_new_words(words.starts, terms.earlier, rows, starts, numbers)
    return Words(words.characters, starts[:count]), numbers[1:]


def scores_of(
    passages: NDArray[np.int64], terms: Terms, rows: NDArray, numbers: NDArray, grams: KnownGrams, weights: Weights
) -> NDArray[np.float32]:
    """(passages, scores). `rows` are the terms'. `numbers` and `grams` are the new words'."""
    word_sums = np.zeros(len(grams.offsets) * _GROUP, np.float32)
    sums = np.empty((len(passages), weights.width + _GROUP), np.float32)
    scores = np.empty((len(passages), len(weights.bias)), np.float32)
    _score(passages, terms.earlier, rows, numbers, grams, weights, word_sums, sums, scores)
    return scores


@text_kernel
def _number_new_words(token_starts: NDArray, earlier: NDArray, rows: NDArray, starts: NDArray, numbers: NDArray) -> int:
    """`numbers` opens with a zero, which a known word takes for want of an earlier one."""
    count = 0
    for token in range(len(token_starts)):
        before = earlier[2 * token]
        is_new = (rows[2 * token] == ABSENT) & (before < 0)
        starts[np.uint64(count)] = token_starts[token]  # it is overwritten unless it is counted, which needs no branch
        count += int(is_new)
        numbers[token + 1] = count * is_new + numbers[np.uint64((before >> 1) + 1)]
    return count


@text_kernel
def _score(
    passages: NDArray, earlier: NDArray, rows: NDArray, numbers: NDArray, grams: KnownGrams, weights: Weights,
    word_sums: NDArray, sums: NDArray, scores: NDArray,
) -> None:  # fmt: skip
    square = len(weights.bias)  # the column of the squared lengths, after the scores
    for column in range(0, square + 1, _GROUP):
        _sum_new_words(grams, weights, column, word_sums)
        for passage in range(len(passages)):
            first, end = passages[passage, 0], passages[passage, 1]
            edges = len(earlier) + 2 * passage
            group, absentees = _sum_terms(first, end, edges, earlier, rows, numbers, weights, column, word_sums)
            store(sums[passage], column, group)
            if square < column + _GROUP:
                sums[passage, square] += np.float32(absentees) * weights.term_square
    for passage in range(len(passages)):
        length = np.sqrt(sums[passage, square])
        for column in range(square):
            scores[passage, column] = sums[passage, column] / length + weights.bias[column]


@helper
def _sum_new_words(grams: KnownGrams, weights: Weights, column: int, word_sums: NDArray) -> None:
    """A group of columns for each. The first group stays zero."""
    square = len(weights.bias) - column
    for word in range(1, len(grams.offsets)):
        group = load_eight(word_sums, 0)
        unknown = np.int64(0)
        for at in range(grams.offsets[word - 1], grams.offsets[word]):
            group = group + _row_of(grams.rows, at, True, weights, column)
            unknown += grams.unknown[np.uint64(at)]
        store(word_sums, word * _GROUP, group)
        if square < _GROUP:
            word_sums[word * _GROUP + square] += np.float32(unknown) * weights.gram_square


@helper
def _sum_terms(
    first: int, end: int, edges: int, earlier: NDArray, rows: NDArray, numbers: NDArray,
    weights: Weights, column: int, word_sums: NDArray,
) -> tuple[Any, int]:  # fmt: skip
    """A group of columns summed over a passage's distinct terms, and how many of those have no row."""
    has_words = end > first
    words = load_eight(word_sums, 0)
    pairs = _row_of(rows, edges, True, weights, column) + _row_of(rows, edges + 1, has_words, weights, column)
    absentees = int(rows[edges] == ABSENT) + int((rows[edges + 1] == ABSENT) & has_words)
    for token in range(first, end):
        word, pair = np.uint64(2 * token), np.uint64(2 * token + 1)
        word_counts = earlier[word] < 2 * first
        pair_counts = (earlier[pair] < 2 * first + 2) & (token > first)  # the first token's reaches outside
        from_grams = load_eight(word_sums, np.int64(numbers[np.uint64(token)]) * word_counts * _GROUP)
        words = words + (_row_of(rows, 2 * token, word_counts, weights, column) + from_grams)
        pairs = pairs + _row_of(rows, 2 * token + 1, pair_counts, weights, column)
        absentees += int((rows[word] == ABSENT) & word_counts) + int((rows[pair] == ABSENT) & pair_counts)
    return words + pairs, absentees


@helper
def _row_of(rows: NDArray, at: int, counts: bool, weights: Weights, column: int) -> Any:
    """A group of columns of the table's row. They are zero if it is ABSENT or does not count."""
    later = np.int64(rows[np.uint64(min(at + AHEAD, len(rows) - 1))])
    prefetch(weights.table, (later + 1) * weights.width + column)
    row = (np.int64(rows[np.uint64(at)]) + 1) * counts
    return load_eight(weights.table, row * weights.width + column)
