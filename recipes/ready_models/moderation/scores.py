"""The tables of the card. Each set's sample is scored once, whichever tables it stands in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from khichdi.data.public.parts import Part
from khichdi.data.tasks import YES
from khichdi.model.model import Model
from khichdi.text.identities import mentions_in
from recipes.ready_models.moderation import samples
from recipes.ready_models.moderation.head import truths_of
from recipes.ready_models.rows.comments import KINDS, Comment, by_language_and_script, texts_of
from recipes.ready_models.rows.labelled import HATECHECK, OPEN, TEST_ONLY, THAR, UNSEEN, URDU_THREAT, Source
from recipes.ready_models.rows.written import written_comments

Cells = list[str]
_ROWS_OF_A_CLASS = {HATECHECK: 600, THAR: 200, URDU_THREAT: 250}
_UNSEEN_ROWS, _OPEN_ROWS = 100, 80
_FEWEST = 8  # rows of each class, for a figure
_LENGTHS, _LONG_TEXTS = (50, 500), 21
_NOT_MEASURED = "–"


@dataclass(frozen=True)
class Answers:
    """Each array is (comments, heads). A truth is NaN where the comment's set does not judge that."""

    comments: Sequence[Comment]
    flagged: NDArray[np.bool_]
    probabilities: NDArray[np.float32]

    @classmethod
    def of(cls, model: Model, comments: Sequence[Comment]) -> Self:
        predictions = model.predict(texts_of(comments))
        by_head = list(zip(predictions, [0, *[YES] * len(KINDS)], strict=False))
        flagged = np.column_stack([head.classes == harmful for head, harmful in by_head])
        return cls(comments, flagged, np.column_stack([head.probabilities[:, harmful] for head, harmful in by_head]))

    @cached_property
    def truths(self) -> NDArray[np.float32]:
        return truths_of(self.comments)

    def among(self, comments: Sequence[Comment]) -> "Answers":
        wanted = set(texts_of(comments))
        rows = [row for row, comment in enumerate(self.comments) if comment.text in wanted]
        return Answers([self.comments[row] for row in rows], self.flagged[rows], self.probabilities[rows])

    def share_flagged(self, *, truth: bool, head: int = 0) -> float:
        return self.flagged[self.truths[:, head] == truth, head].mean()

    def auc(self, head: int = 0) -> str:
        truths = self.truths[:, head]
        if min((truths == 0).sum(), (truths == 1).sum()) < _FEWEST:
            return _NOT_MEASURED
        is_judged = ~np.isnan(truths)
        return f"{roc_auc_score(truths[is_judged], self.probabilities[is_judged, head]):.2f}"

    def summary(self) -> Cells:
        return [f"{self.share_flagged(truth=truth):.0%}" for truth in (True, False)]

    def kinds(self) -> Cells:
        return [self.auc(head) for head in range(1, 1 + len(KINDS))]


@dataclass(frozen=True)
class Scoring:
    model: Model
    ngrams: Model  # `ready:abuse`, to compare with
    part: Part
    data: Path | None

    @cached_property
    def everyday(self) -> dict[tuple[str, str], Answers]:
        groups = samples.everyday(self.part, self.data)
        return {name: Answers.of(self.model, comments) for name, comments in groups.items()}

    @cached_property
    def written(self) -> Answers:
        return Answers.of(self.model, written_comments(self.part))

    @cached_property
    def unseen(self) -> dict[Source, Answers]:
        sources = (*UNSEEN, *TEST_ONLY) if self.part == "test" else UNSEEN  # nothing may be chosen on the others
        return {source: self._sample(source, _ROWS_OF_A_CLASS.get(source, _UNSEEN_ROWS)) for source in sources}

    @property
    def false_alarms(self) -> float:
        return float(np.mean([answers.flagged[:, 0].mean() for answers in self.everyday.values()]))

    def unseen_sets(self) -> Iterator[Cells]:
        for source, answers in self.unseen.items():
            by_ngrams = Answers.of(self.ngrams, answers.comments)
            kinds = [
                f"`{kind}` {auc}" for kind, auc in zip(KINDS, answers.kinds(), strict=True) if auc != _NOT_MEASURED
            ]
            cells = [*answers.summary(), answers.auc(), ", ".join(kinds), *by_ngrams.summary(), by_ngrams.auc()]
            yield [source.language.title(), source.title, f"{len(answers.comments):,}", *cells]

    def open_sets(self) -> Iterator[Cells]:
        """Those that judge a kind."""
        for source in OPEN:
            if samples.judges_kinds(source):
                answers = self._sample(source, _OPEN_ROWS)
                yield [source.language.title(), source.title, answers.auc(), *answers.kinds()]

    def written_by_kind(self) -> Iterator[Cells]:
        answers, by_ngrams = self.written, Answers.of(self.ngrams, self.written.comments)
        for head, kind in enumerate(KINDS, start=1):
            has_it, is_given = answers.truths[:, head] == 1, answers.flagged[:, head]
            shares = by_ngrams.flagged[has_it, 0], answers.flagged[has_it, 0], is_given[has_it], has_it[is_given]
            yield [f"`{kind}`", f"{has_it.sum():,}", *(f"{share.mean():.0%}" for share in shares)]
        for name, truth in (("Any harm", True), ("Harmless", False)):
            shares_flagged = (f"{scored.share_flagged(truth=truth):.0%}" for scored in (by_ngrams, answers))
            yield [name, f"{(answers.truths[:, 0] == truth).sum():,}", *shares_flagged, "", ""]

    def by_language(self) -> Iterator[Cells]:
        written = by_language_and_script(self.written.comments)
        for (language, script), everyday in self.everyday.items():
            cells = [language.title(), script, f"{everyday.flagged[:, 0].mean():.0%}"]
            answers = self.written.among(written.get((language, script), []))
            yield [*cells, str(len(answers.comments)), *answers.summary(), *answers.kinds()]

    def identities(self) -> Iterator[Cells]:
        named_sets = {source.title: answers for source, answers in self.unseen.items() if source.language == "hindi"}
        for title, answers in (named_sets | {"Written sentences": self.written}).items():
            harmless = answers.truths[:, 0] == 0
            names_a_group = np.array(list(map(bool, mentions_in(texts_of(answers.comments)))))
            groups = answers.flagged[harmless & names_a_group, 0], answers.flagged[harmless & ~names_a_group, 0]
            if min(map(len, groups)) >= _FEWEST:
                yield [title, *(f"{group.mean():.0%} of {len(group):,}" for group in groups)]

    def long_texts(self) -> Iterator[Cells]:
        """Everyday sentences end to end: as they are, and with a written threat at the end or in the middle."""
        threats = by_language_and_script(comment for comment in self.written.comments if comment.kinds["threat"])
        for length in _LENGTHS:
            columns = defaultdict(list)
            for name, everyday in self.everyday.items():
                some = samples.sample(threats.get(name, []), _LONG_TEXTS // len(self.everyday))
                for at, threat in enumerate(some):
                    words = " ".join(texts_of(everyday.comments[at :: len(some)])).split()[:length]
                    start, end = " ".join(words[: length // 2]), " ".join(words[length // 2 :])
                    columns["alone"].append(threat)
                    columns["harmless"].append(threat._replace(text=f"{start} {end}"))
                    columns["end"].append(threat._replace(text=f"{start} {end}. {threat.text}"))
                    columns["middle"].append(threat._replace(text=f"{start}. {threat.text}. {end}"))
            shares = (Answers.of(self.model, column).flagged[:, 0].mean() for column in columns.values())
            yield [str(length), str(len(columns["alone"])), *(f"{share:.0%}" for share in shares)]

    def _sample(self, source: Source, size: int) -> Answers:
        return Answers.of(self.model, samples.labelled(source, self.part, self.data, size))
