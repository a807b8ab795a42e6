"""The measured test: how high each method ranks a right translation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.evaluation.verdict import Verdict
from khichdi.reports.sections import Page
from khichdi.text.spelling import spelling_similarities
from recipes.translation_probe.methods import best_first
from recipes.translation_probe.words import LEAST_COUNT, Answers

_ALIKE = 0.6
_EXAMPLES, _SHOWN = 12, 3
_ABOUT = {
    "chance": "a random order",
    "paper": "the frozen Hindi-Bengali embedding",
    "spelling": "bridged spelling and word frequency",
    "aligned": "vectors aligned on pairs that spelling finds",
    "combined": "spelling and aligned together",
}


@dataclass(frozen=True)
class Results:
    hindi: Sequence[str]
    bengali: Sequence[str]
    answers: Answers
    scores: Mapping[str, NDArray]
    scored_on: str

    @cached_property
    def ranks(self) -> dict[str, dict[int, float]]:
        """By method and query: the best right answer's place, or infinity."""
        return {
            method: {query: _first_hit(scores[query], right) for query, right in self.answers.items()}
            for method, scores in self.scores.items()
        }

    @cached_property
    def unlike(self) -> list[int]:
        """The queries that are not spelled like any of their translations."""
        alike = spelling_similarities([self.hindi[query] for query in self.answers], self.bengali)
        pairs = zip(alike, self.answers.items(), strict=True)
        return [query for row, (query, right) in pairs if row[right].max() < _ALIKE]

    def table(self, queries: Iterable[int]) -> dict[str, dict[str, Any]]:
        queries = list(queries)
        places = np.arange(1, len(self.bengali) + 1)
        by_chance = np.mean([_first_hit_chances(len(self.answers[query]), len(places)) for query in queries], axis=0)
        return {"chance": _means(places, by_chance)} | {
            method: _means(np.array([ranks[query] for query in queries])) for method, ranks in self.ranks.items()
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "scored_on": self.scored_on,
            "candidates": len(self.bengali),
            "queries": len(self.answers),
            "methods": self.table(self.answers),
            "not_spelled_alike": {"queries": len(self.unlike), "methods": self.table(self.unlike)},
        }

    def show(self, page: Page) -> None:
        page.heading(f"Translation of {len(self.answers):,} {self.scored_on} queries")
        page.paragraph(
            f"Each chooses among {len(self.bengali):,} Bengali words seen {LEAST_COUNT} times or more. The right "
            "answers are IndoWordNet's (CFILT, IIT Bombay), and no method learns from them."
        )
        self._show_table(page, self.answers)
        page.heading(f"The {len(self.unlike):,} that are not spelled like a translation", 3)
        self._show_table(page, self.unlike)

    def show_examples(self, page: Page) -> None:
        combined, spelling = self.ranks["combined"], self.ranks["spelling"]
        helped = [query for query in self.answers if combined[query] == 1 < spelling[query]]
        groups = {"The first queries": list(self.answers), "Right with vectors, and wrong by spelling alone": helped}
        for title, queries in groups.items():
            page.heading(title, 3)
            page.table(["Hindi", "right", *self.scores], map(self._example, queries[:_EXAMPLES]))

    def _show_table(self, page: Page, queries: Iterable[int]) -> None:
        rows = (
            [method, *(f"{means[name]:.3f}" for name in ("p_at_1", "p_at_10", "mrr")), _ABOUT[method]]
            for method, means in self.table(queries).items()
        )
        page.table(["method", "P@1", "P@10", "MRR", ""], rows)

    def _example(self, query: int) -> list[str]:
        ranked = [self.answers[query], *(best_first(scores[query]).tolist() for scores in self.scores.values())]
        spelled = (", ".join(self.bengali[at] for at in words[:_SHOWN]) or "no vector" for words in ranked)
        return [self.hindi[query], *spelled]


def judge_translation(results: Results | None, warnings: Sequence[str]) -> Verdict:
    if not results:
        return Verdict(
            "Ten words are too few to judge an embedding by.", "Fetch the dictionary, and run again.", warnings
        )
    first = {method: means["p_at_1"] for method, means in results.table(results.answers).items()}
    best = max(first, key=first.__getitem__)
    return Verdict(
        f"The paper's embedding puts a right translation first for {first['paper']:.1%} of the queries, and a random "
        f"order for {first['chance']:.1%}. The best method is {best}, with {first[best]:.1%}.",
        "See the queries that are not spelled like a translation: only they show what the vectors know.",
        warnings,
    )


def _first_hit(scores: NDArray, right: Sequence[int]) -> float:
    return float(1 + np.flatnonzero(np.isin(best_first(scores), right)).astype(float).min(initial=np.inf))


def _first_hit_chances(right: int, candidates: int) -> NDArray:
    """(candidates,): the chance that a random order has its first right answer at each place."""
    hits = np.minimum(right / np.arange(candidates, 0, -1), 1)
    return hits * np.cumprod([1, *(1 - hits[:-1])])


def _means(ranks: NDArray, weights: NDArray | None = None) -> dict[str, Any]:
    values = {"p_at_1": ranks == 1, "p_at_10": ranks <= 10, "mrr": 1 / ranks}
    return {name: float(np.average(hits, weights=weights)) for name, hits in values.items()} | {"pretrained": False}
