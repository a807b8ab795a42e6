"""From the rows of each text's features to its scores."""

import math

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.features import PAIR, Terms
from khichdi.linear.grams import KnownGrams
from khichdi.linear.index import ABSENT, AHEAD
from khichdi_kernels.compiling import helper, text_kernel
from khichdi_kernels.memory import aligned_zeros, load_eight, prefetch, store

_GROUP = 8  # columns that are summed at once


def padded(table: NDArray) -> NDArray[np.float32]:
    """For `scores_of`: with a first row of zeros for ABSENT, and a last one, as a group may reach past its row."""
    half_group = _GROUP // 2
    width = math.ceil(table.shape[1] / half_group) * half_group
    result = aligned_zeros(len(table) + 2, width)
    result[1:-1, : table.shape[1]] = table
    return result


def absent_words(terms: Terms, rows: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each word that has no row starts, and each text's first such word."""
    starts = np.empty(len(rows) + 1, np.int64)
    offsets = np.empty_like(terms.offsets)
    _gather_absent(terms.starts, terms.offsets, rows, starts, offsets)
    return starts[: offsets[-1]], offsets


def scores_of(
    table: NDArray, absent: NDArray, bias: NDArray, rows: NDArray, offsets: NDArray, grams: KnownGrams
) -> NDArray[np.float32]:
    """(texts, scores). `rows` and `offsets` are the terms'. absent: an unknown term's and n-gram's squared length."""
    texts = len(offsets) - 1
    width = table.shape[1]
    scores = np.empty((texts, len(bias)), np.float32)
    sums = np.zeros((texts, width + _GROUP), np.float32)
    _score(table.ravel(), width, *absent, bias, rows, offsets, *grams, sums, scores)
    return scores


@text_kernel
def _gather_absent(
    term_starts: NDArray, term_offsets: NDArray, rows: NDArray, starts: NDArray, offsets: NDArray
) -> None:
    offsets[0] = count = 0
    for text in range(1, len(offsets)):
        for at in range(term_offsets[text - 1], term_offsets[text]):
            start = term_starts[np.uint64(at)]
            starts[np.uint64(count)] = start  # it is overwritten unless it is counted, which needs no branch
            count += (rows[np.uint64(at)] == ABSENT) & (start != PAIR)
        offsets[text] = count


@text_kernel
def _score(
    table: NDArray, width: int, term_square: np.float32, gram_square: np.float32, bias: NDArray,
    term_rows: NDArray, term_offsets: NDArray, gram_rows: NDArray, unknown: NDArray, gram_offsets: NDArray,
    all_sums: NDArray, scores: NDArray,
) -> None:  # fmt: skip
    square = len(bias)  # the column of the squared lengths, after the scores
    for text in range(len(scores)):
        sums = all_sums[text]
        unknown_terms = _add_rows(table, width, term_rows, term_offsets[text], term_offsets[text + 1], sums)
        _add_rows(table, width, gram_rows, gram_offsets[text], gram_offsets[text + 1], sums)
        unknown_grams = np.int64(0)
        for at in range(gram_offsets[text], gram_offsets[text + 1]):
            unknown_grams += unknown[np.uint64(at)]
        unknown_square = np.float32(unknown_terms) * term_square + np.float32(unknown_grams) * gram_square
        length = np.sqrt(sums[square] + unknown_square)
        for column in range(square):
            scores[text, column] = sums[column] / length + bias[column]


@helper
def _add_rows(table: NDArray, width: int, rows: NDArray, start: int, end: int, sums: NDArray) -> int:
    """Returns how many were ABSENT."""
    later = rows[AHEAD:]
    absentees = 0
    for column in range(0, width, _GROUP):
        group_sums = load_eight(sums, column)
        absentees = 0
        for at in range(start, end):
            if at < len(later):
                prefetch(table, (np.int64(later[np.uint64(at)]) + 1) * width + column)
            row = np.int64(rows[np.uint64(at)])
            group_sums = group_sums + load_eight(table, (row + 1) * width + column)
            absentees += int(row == ABSENT)
        store(sums, column, group_sums)
    return absentees
