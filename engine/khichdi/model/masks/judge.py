"""What masking asks of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.model.harm import Harm
from khichdi.model.model import Model

_MOST_SLOW_READINGS = 128  # of one comment's parts, in one step
_LEAST_PROBABILITY = 1e-30


class Verdict(NamedTuple):
    odds: float  # the log-odds of harm
    is_flagged: bool


_UNREAD = Verdict(float(np.log(_LEAST_PROBABILITY)), is_flagged=False)


@dataclass(frozen=True)
class Judge:
    model: Model
    harm: Harm

    @property
    def text_rules(self) -> int:
        return self.model.ensemble.text_rules

    @property
    def is_slow(self) -> bool:
        return not self.model.ensemble.is_linear

    def verdicts(self, texts: Sequence[str]) -> dict[str, Verdict]:
        """By text. Each is read once."""
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        predictions = self.model.predict(distinct)
        probabilities = predictions[self.harm.head].probabilities
        odds = self._odds(np.log(np.maximum(probabilities, _LEAST_PROBABILITY)))
        verdicts = map(Verdict, odds.tolist(), self.harm.is_flagged(predictions).tolist())
        return dict(zip(distinct, verdicts, strict=True))

    def verdicts_on_parts(self, by_comment: Sequence[Sequence[str]]) -> dict[str, Verdict]:
        """Of a long comment's parts, a slow model reads only those that look worst at a glance. The others pass."""
        chosen = [part for parts in by_comment for part in self._most_suspect(parts)]
        return dict.fromkeys(chain.from_iterable(by_comment), _UNREAD) | self.verdicts(chosen)

    def _most_suspect(self, parts: Sequence[str]) -> Sequence[str]:
        parts = list(dict.fromkeys(parts))
        if not self.is_slow or len(parts) <= _MOST_SLOW_READINGS:
            return parts
        first = sum(len(head.labels) for head in self.model.heads[: self.harm.head])
        classes = len(self.model.heads[self.harm.head].labels)
        scores = self.model.ensemble.quickest.rough_scores(parts)[:, first : first + classes]
        return [parts[at] for at in np.argsort(-self._odds(scores), kind="stable")[:_MOST_SLOW_READINGS]]

    def _odds(self, logits: NDArray) -> NDArray[np.float64]:
        """(texts, the head's classes) to (texts,)."""
        harmful = np.logaddexp.reduce(logits[:, self.harm.classes], 1, dtype=np.float64)
        harmless = np.logaddexp.reduce(np.delete(logits, self.harm.classes, 1), 1, dtype=np.float64)
        return harmful - harmless
