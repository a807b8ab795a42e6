"""The text that the methods learn from, the words that they choose among, and the right answers."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from khichdi.data.public import splits
from khichdi.data.public.catalogue import public_set
from khichdi.tables import read_columns
from khichdi.tables.files import read_text
from khichdi.text.tokens import tokenize_all
from khichdi.vectors.corpus import Corpus
from recipes.common.names import TEXT_RULES
from recipes.hindi_bengali_transfer.languages import read_languages

SETS = ["hasoc2019_hi", "romim_bn", "macd_hi", "blp25_bn_text", "iwn_hi_bn"]
LEAST_COUNT = 10
_LEAST_CONTEXT_COUNT = 3
Answers = dict[int, list[int]]  # for a Hindi word's number, those of its translations


class Side(NamedTuple):
    """A language's text, and its frequent words in its own script, the most frequent first."""

    corpus: Corpus
    rows: NDArray[np.int64]  # in the corpus's vocabulary
    words: list[str]

    @classmethod
    def of(cls, texts: Sequence[str], script: str) -> "Side":
        corpus = Corpus.build(tokenize_all(texts, text_rules=TEXT_RULES), _LEAST_CONTEXT_COUNT)
        frequent = np.flatnonzero(corpus.counts >= LEAST_COUNT)
        rows = [row for row in frequent if regex.fullmatch(rf"\p{{{script}}}+", corpus.vocabulary[row])]
        return cls(corpus, np.array(rows), [corpus.vocabulary[row] for row in rows])

    @property
    def log_frequencies(self) -> NDArray[np.float32]:
        return np.log(self.corpus.counts[self.rows] / self.corpus.counts.sum(), dtype=np.float32)


def read_sides(folder: Path) -> list[Side]:
    """Hindi and Bengali: the task's text outside test, and the extra text."""
    hindi, bengali, *_ = read_languages(folder, None, on_dev=False)
    sides = []
    for language, name, script in (hindi, "macd_hi", "Devanagari"), (bengali, "blp25_bn_text", "Bengali"):
        extra = [row.cells[0] for path in public_set(name).paths(folder) for row in read_columns(path, ["text"])]
        sides.append(Side.of([*(comment.text for comment in language.labelled), *language.unlabelled, *extra], script))
    return sides


def read_answers(folder: Path, hindi: Sequence[str], bengali: Sequence[str], *, on_dev: bool) -> Answers:
    """One-word translations, for scoring only. A fixed fifth of the queries is dev."""
    queries, candidates = ({(word,): at for at, word in enumerate(words)} for words in (hindi, bengali))
    answers: dict[int, set[int]] = defaultdict(set)
    for path in public_set("iwn_hi_bn").paths(folder):
        for line in read_text(path).splitlines():
            word, _, translations = line.partition(":")
            query, *others = map(tuple, tokenize_all([word, *translations.split()], text_rules=TEXT_RULES))
            found = {candidates[other] for other in others if other in candidates}
            if query in queries and found:
                answers[queries[query]] |= found
    dev, rest = splits.cut(splits.shuffled(sorted(answers, key=hindi.__getitem__)), 0.2)
    return {query: sorted(answers[query]) for query in (dev if on_dev else rest)}
