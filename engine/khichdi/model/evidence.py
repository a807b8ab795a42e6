"""The texts that give a model no evidence, so that its answer is a guess; and the likely cause."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.model.scorer import Scorer
from khichdi.text.damage import Damage, damage_of
from khichdi.text.mojibake import repaired_all
from khichdi.text.scans import Kind
from khichdi.text.screening import PAST_LATIN, screen
from khichdi.text.tokens import tokenize_all
from khichdi.text.writing_systems import LATIN, scripts_of

_PAST_LATIN = re.compile(f"[{''.join(PAST_LATIN)}]")
_SLOT_BITS = 18
_MOST_SCRIPTS = 3
_LEAST_KNOWN = 0.2


class Unread(NamedTuple):
    script: str | None  # None: there is no word at all, or no known one in the Latin script


Gap = Damage | Unread
_CAUSES: dict[Gap, str] = {
    Damage.MOJIBAKE: "mojibake, which is UTF-8 read in another encoding",
    Damage.ESCAPES: r"escaped bytes such as \xe0, \u0924 or %E0 (export them as plain text)",
    Damage.BYTES: "mojibake that has lost bytes (export them again as UTF-8)",
    Damage.LOST: "letters lost to ? or \ufffd (export them again as UTF-8)",
    Damage.MASK: "a masked word",
    Unread(None): "no word that the model knows",
}


def knows_nothing(scorer: Scorer, texts: Sequence[str]) -> list[bool]:
    """For each text, whether all of its words and emoji are unknown."""
    sentences, known = _read(scorer, texts)
    return list(map(known.isdisjoint, sentences))


@dataclass
class Evidence:
    """Checks a stream of texts, and keeps count in constant memory."""

    scorer: Scorer
    rows: int = 0
    counts: Counter[Gap] = field(default_factory=Counter)
    # The hashes of written words, each in the slot that its upper bits name, until another takes that.
    _known: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(2**_SLOT_BITS, np.uint64))

    def __reduce__(self) -> tuple:
        return Evidence, (self.scorer,)  # a pickled model must not carry the words that it was asked about

    def gaps(self, texts: Sequence[str]) -> dict[int, Gap]:
        """By number, the texts that lack evidence."""
        texts = repaired_all(texts)
        suspects, spans, hashes = screen(texts)
        gaps: dict[int, Gap] = {at: damage for at in suspects if (damage := damage_of(texts[at]))}
        # One known word clears a text, so few need to be cut into tokens, which would cost more than scoring them.
        slots = hashes >> np.uint64(64 - _SLOT_BITS)
        new = np.flatnonzero(self._known[slots] != hashes)
        samples = [texts[at][start:end] for at, start, end in zip(new.tolist(), *spans[new].T.tolist(), strict=True)]
        is_unknown = np.array(knows_nothing(self.scorer, samples), np.bool_)
        self._known[slots[new[~is_unknown]]] = hashes[new[~is_unknown]]
        unsure = [at for at in new[is_unknown].tolist() if at not in gaps]
        sentences, known = _read(self.scorer, [texts[at] for at in unsure])
        gaps |= {at: gap for at, words in zip(unsure, sentences, strict=True) if (gap := _unread(words, known))}
        return gaps

    def count(self, rows: int, gaps: Iterable[Gap]) -> None:
        """For the notes."""
        self.rows += rows
        self.counts.update(gaps)

    def notes(self, *, repaired: bool) -> list[str]:
        """One line on all the texts so far, or none."""
        if not self.counts:
            return []
        mend = "export them again as UTF-8" if repaired else "leave out --no-repair"
        causes = _CAUSES | {Damage.MOJIBAKE: f"{_CAUSES[Damage.MOJIBAKE]} ({mend})"}
        scripts = [gap.script for gap, _ in self.counts.most_common() if isinstance(gap, Unread) and gap.script]
        unreadable = f"a script that the model cannot read ({', '.join(scripts[:_MOST_SCRIPTS])})"
        found: Counter[str] = Counter()
        for gap, count in self.counts.items():
            found[causes.get(gap, unreadable)] += count
        listed = "; ".join(f"{count:,} with {cause}" for cause, count in found.most_common())
        return [f"The answer is a guess for {found.total():,} of {self.rows:,} rows: {listed}"]


def _read(scorer: Scorer, texts: Sequence[str]) -> tuple[list[list[str]], set[str]]:
    """Each text's words and emoji, and those of them that are known."""
    if not texts:
        return [], set()
    sentences = list(tokenize_all(texts, (Kind.WORD, Kind.EMOJI), scorer.text_rules))
    distinct = list(set(chain.from_iterable(sentences)))
    return sentences, set(compress(distinct, scorer.knows(distinct)))


def _unread(words: Sequence[str], known: set[str]) -> Unread | None:
    """A word or two of English do not make a text readable whose greater part is in an unknown script."""
    foreign = [word for word in words if _PAST_LATIN.search(word)]
    # In a language that the model never saw, some short words have a known sound key by chance.
    if sum(len(word) for word in foreign if word in known) > _LEAST_KNOWN * len("".join(foreign)):
        return None
    # By bytes, as a letter of most other scripts says more than a Latin one.
    latin = [word for word in words if word.isascii()]
    if foreign and len("".join(foreign).encode()) >= len("".join(latin)):
        return Unread(next((script for script in scripts_of(max(foreign, key=len)) if script != LATIN), None))
    return Unread(None) if known.isdisjoint(words) else None
