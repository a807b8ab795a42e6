"""What another model's tokenizer loses of a user's words."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

_MOST_UNKNOWN = 0.1
_WORDS_TRIED = 5000


def coverage_warnings(
    sentences: Iterable[Sequence[str]], split: Callable[[list[str]], list[list[int]]], unknown: int | None
) -> Iterator[str]:
    """`split` gives each text's pieces."""
    counts = Counter(word for word in chain.from_iterable(sentences) if word[0].isalpha())
    pieces = dict(zip(counts, split(list(counts)), strict=True))
    lost = Counter({word: count for word, count in counts.items() if unknown in pieces[word] or not pieces[word]})
    if lost.total() > _MOST_UNKNOWN * counts.total():
        yield (
            f"The backbone's tokenizer turns {lost.total() / counts.total():.0%} of the words into unknown pieces, "
            f"such as {lost.most_common(1)[0][0]!r}: a multilingual backbone would read more"
        )
    pairs = [
        (word, word.replace(sign, ""))
        for word, _ in (counts - lost).most_common(_WORDS_TRIED)
        for sign in dict.fromkeys(word)
        if "VOWEL SIGN" in unicodedata.name(sign, "")
    ]
    for (word, bare), bare_pieces in zip(pairs, split([bare for _, bare in pairs]), strict=True):
        if bare_pieces == pieces[word]:
            yield (
                f"The backbone's tokenizer drops vowel signs, so {word!r} reads as {bare!r}: "
                "a cased multilingual backbone keeps them"
            )
            return
