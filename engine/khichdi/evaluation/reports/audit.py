"""An audit's findings as people read them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from khichdi.errors import list_some
from khichdi.evaluation.reports.sections import Page, place, quote, show_mistakes
from khichdi.evaluation.scorecard import Mistake


def show_audit(page: Page, findings: Mapping[str, Any]) -> None:
    rows, words = findings["rows"], findings["words"]

    def shares(title: str, counts: Mapping[str, int]) -> None:
        ranked = Counter(counts).most_common()
        page.table([title, "rows", "share"], ([name, f"{count:,}", f"{count / rows:.1%}"] for name, count in ranked))

    def listing(examples: Sequence[Mapping[str, Any]]) -> None:
        if examples:
            page.table(["lines", "text"], ([_places(each), quote(each["text"])] for each in examples))

    page.heading(f"Texts: {rows:,} rows")
    page.paragraph(
        f"Length in words: median {words['median']:g}, 95% at most {words['95th_percentile']:g}, "
        f"longest {words['longest']:,}. Rows with no words: {words['rows_with_none']:,}."
    )
    shares("script", findings["scripts"])
    page.heading("Duplicates")
    page.paragraph(f"Rows with the same words as an earlier row: {findings['duplicates']['rows']:,}.")
    listing(findings["duplicates"]["examples"])
    if overlap := findings.get("overlap"):
        page.heading("Overlap with the test file")
        page.paragraph(f"Test rows that also occur in training: {overlap['rows']:,} of {overlap['test_rows']:,}.")
        listing(overlap["examples"])
    for name, task in findings["tasks"].items():
        page.heading(f"Labels: {name}")
        shares("class", task["classes"] | ({"(no label)": task["unlabelled"]} if task["unlabelled"] else {}))
        if sources := findings.get("sources"):
            counts = ([source, *(f"{n:,}" for n in own["classes"][name].values())] for source, own in sources.items())
            page.table(["source", *task["classes"]], counts)
        page.heading("Conflicting labels", 3)
        page.paragraph(f"Texts with more than one label: {task['conflicts']['texts']:,}.")
        if conflicts := task["conflicts"]["examples"]:
            votes = [", ".join(f"{label} ×{count}" for label, count in each["labels"].items()) for each in conflicts]
            cells = ([_places(each), vote, quote(each["text"])] for each, vote in zip(conflicts, votes, strict=True))
            page.table(["lines", "labels", "text"], cells)
        if task["suspects"]:
            page.heading("Most likely mislabelled", 3)
            page.paragraph("A model that never saw these rows is surest that they have another label. Check them.")
            show_mistakes(page, [Mistake(**each) for each in task["suspects"]])


def _places(example: Mapping[str, Any]) -> str:
    sources = example.get("sources") or [None] * len(example["lines"])
    return list_some(list(map(place, sources, example["lines"])), 3)
