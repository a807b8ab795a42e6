"""Labels as people type them: which spellings are one class."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")
_FULL_STOP = re.compile(r"(?<=[^\d.])[.।]$")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


@lru_cache(4096)
def label_key(label: str) -> str:
    """Equal for labels that differ in letter case, spacing, Unicode form or a full stop, or as 1 and 1.0 do."""
    key = " ".join(unicodedata.normalize("NFKC", label.translate(_INVISIBLE)).casefold().split())
    return whole[1] if (whole := _WHOLE_FLOAT.fullmatch(key)) else _FULL_STOP.sub("", key)


def spellings_by_class(labels: Iterable[str]) -> dict[str, list[str]]:
    """Each class's key, and its spellings from the commonest down."""
    spellings = defaultdict(list)
    for label, _ in Counter(labels).most_common():
        if key := label_key(label):
            spellings[key].append(label)
    return dict(spellings)
