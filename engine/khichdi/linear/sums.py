"""From the rows of each text's features to its scores."""

import numpy as np
from numpy.typing import NDArray

from khichdi.linear.features import PAIR, Terms
from khichdi.linear.index import ABSENT, AHEAD, Chains
from khichdi_kernels.compiling import routine, text_kernel
from khichdi_kernels.memory import aligned_zeros, prefetch

_GROUP = 4


def padded(table: NDArray) -> NDArray[np.float32]:
    """For `scores_of`: with a first row of zeros for ABSENT, and whole groups of columns."""
    result = aligned_zeros(1 + len(table), table.shape[1] + -table.shape[1] % _GROUP)
    result[1:, : table.shape[1]] = table
    return result


def absent_words(terms: Terms, rows: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each word that has no row starts, and each text's first such word."""
    starts, offsets = np.empty(len(rows) + 1, np.int64), np.empty_like(terms.offsets)
    _gather_absent(terms.starts, terms.offsets, rows, starts, offsets)
    return starts[: offsets[-1]], offsets


def scores_of(
    table: NDArray, absent: NDArray, bias: NDArray, rows: NDArray, offsets: NDArray, chains: Chains
) -> NDArray[np.float32]:
    """(texts, scores). `rows` and `offsets` are the terms', and `chains` the n-grams'. See `NgramScorer`."""
    scores, sums = np.empty((len(offsets) - 1, len(bias)), np.float32), np.empty((2, table.shape[1]), np.float32)
    _score(table.ravel(), absent, bias, rows, offsets, *chains, sums, scores)
    return scores


@text_kernel
def _gather_absent(
    term_starts: NDArray, term_offsets: NDArray, rows: NDArray, starts: NDArray, offsets: NDArray
) -> None:
    offsets[0] = count = 0
    for text in range(1, len(offsets)):
        for at in range(term_offsets[text - 1], term_offsets[text]):
            starts[np.uint64(count)] = start = term_starts[np.uint64(at)]
            count += (rows[np.uint64(at)] == ABSENT) & (start != PAIR)
        offsets[text] = count


@text_kernel
def _score(
    table: NDArray, absent: NDArray, bias: NDArray, term_rows: NDArray, term_offsets: NDArray,
    gram_rows: NDArray, passed: NDArray, gram_offsets: NDArray, sums: NDArray, scores: NDArray,
) -> None:  # fmt: skip
    of_terms, of_grams, square = sums[0], sums[1], len(bias)
    for text in range(len(scores)):
        _sum_rows(table, term_rows, term_offsets[text], term_offsets[text + 1], absent[0], of_terms)
        _sum_rows(table, gram_rows, gram_offsets[text], gram_offsets[text + 1], absent[1], of_grams)
        unknown = np.int64(0)
        for at in range(gram_offsets[text], gram_offsets[text + 1]):
            unknown += passed[np.uint64(at)]
        length = np.sqrt(of_terms[square] + of_grams[square] + np.float32(unknown) * absent[1, square])
        for column in range(square):
            scores[text, column] = (of_terms[column] + of_grams[column]) / length + bias[column]


@routine
def _sum_rows(table: NDArray, rows: NDArray, start: int, end: int, absent: NDArray, sums: NDArray) -> None:
    width, absentees = len(sums), 0
    for column in range(0, width, _GROUP):
        # Four sums in registers, side by side, so that none waits for another.
        first = second = third = fourth = np.float32(0)
        absentees = 0
        for at in range(start, end):
            prefetch(table, (np.int64(rows[np.uint64(min(at + AHEAD, len(rows) - 1))]) + 1) * width + column)
            row = np.int64(rows[np.uint64(at)])
            place, absentees = (row + 1) * width + column, absentees + (row == ABSENT)
            first, second = first + table[np.uint64(place)], second + table[np.uint64(place + 1)]
            third, fourth = third + table[np.uint64(place + 2)], fourth + table[np.uint64(place + 3)]
        sums[column], sums[column + 1], sums[column + 2], sums[column + 3] = first, second, third, fourth
    for column in range(len(absent)):
        sums[column] += absentees * absent[column]
