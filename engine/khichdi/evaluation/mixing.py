"""How much of each language a tagged text has, and how mixed its sentences are."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from khichdi.tables import spell
from khichdi.tagging.languages import NEUTRAL_TAGS


def mixing(sentences: Iterable[Sequence[Any]], neutral: Collection[str] = NEUTRAL_TAGS) -> dict[str, Any]:
    """From each sentence's tags. Shares and the code-mixing index (Das and Gambäck 2014) leave neutral tags out."""
    neutral = {tag.casefold() for tag in neutral}
    words: Counter[str] = Counter()
    shares: dict[str, float] = {}
    count = with_language = mixed = 0
    index = 0.0
    for tags in sentences:
        in_sentence = Counter(map(spell, tags))
        words += in_sentence
        count += 1
        languages = Counter({tag: size for tag, size in in_sentence.items() if tag.casefold() not in neutral})
        total = languages.total()
        if total:
            with_language += 1
            if len(languages) > 1:
                mixed += 1
            index += 100 * (1 - max(languages.values()) / total)
            shares |= {tag: shares.get(tag, 0) + size / total for tag, size in languages.items()}
    return {
        "sentences": count,
        "mixed_sentences": mixed,
        "code_mixing_index": index / max(count, 1),
        "code_mixing_index_of_mixed": index / max(mixed, 1),
        "tags": {
            tag: {
                "words": size,
                "words_per_sentence": size / count,
                "mean_share": shares[tag] / with_language if tag in shares else None,
            }
            for tag, size in words.most_common()
        },
    }
