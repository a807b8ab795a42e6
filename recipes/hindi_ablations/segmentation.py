"""Other ways to cut a sentence, learned from the text: pieces of words, and phrases of two."""

import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Literal

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

Rewrite = Callable[[Sequence[str]], list[str]]
_LEAST_PAIR_COUNT = 5


def learn_byte_pairs(sentences: Sequence[Sequence[str]], size: int) -> Rewrite:
    """SentencePiece's BPE, with about this many pieces."""
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=map(" ".join, sentences),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",  # the text rules have run
        num_threads=1,
        minloglevel=2,
    )
    pieces = SentencePieceProcessor(model_proto=model.getvalue())
    return lambda words: pieces.encode(" ".join(words), out_type=str)


def learn_phrases(sentences: Sequence[Sequence[str]], score: Literal["mikolov", "count"], most: int) -> Rewrite:
    """Joins the best pairs with "_": by count, or by (count - 5) over the words' counts (Mikolov et al. 2013)."""
    words, pairs = Counter(chain.from_iterable(sentences)), Counter(chain.from_iterable(map(pairwise, sentences)))
    scores = {
        (first, second): count if score == "count" else (count - _LEAST_PAIR_COUNT) / (words[first] * words[second])
        for (first, second), count in pairs.items()
        if count > _LEAST_PAIR_COUNT
    }
    phrases = set(sorted(scores, key=scores.__getitem__, reverse=True)[:most])

    def joined(sentence: Sequence[str]) -> Iterator[str]:
        at = 0
        while at < len(sentence):
            size = 2 if tuple(sentence[at : at + 2]) in phrases else 1
            yield "_".join(sentence[at : at + size])
            at += size

    return lambda sentence: list(joined(sentence))
