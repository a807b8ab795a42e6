"""A scorecard as people read it, the same on a terminal and in a report."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from khichdi.errors import list_some
from khichdi.evaluation.metrics import HEADLINES, Confusion, SetConfusion, TradeOff
from khichdi.evaluation.scorecard import Mistake, Scorecard
from khichdi.evaluation.verdict import Verdict, rate_calibration
from khichdi.reports import charts
from khichdi.runtime.console import print_table, printable

if TYPE_CHECKING:
    from khichdi.reports.report import Report

_LARGEST_MATRIX = 20
_MOST_CURVES = 10
_LONGEST_QUOTE = 300


class Page(Protocol):
    def verdict(self, verdict: Verdict, subject: str = "") -> None: ...
    def heading(self, text: str, level: int = 2) -> None: ...
    def paragraph(self, text: str) -> None: ...
    def warning(self, text: str) -> None: ...
    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None: ...
    def matrix(self, labels: Sequence[str], counts: NDArray) -> None: ...


class Terminal:
    """A page on standard output."""

    def verdict(self, verdict: Verdict, subject: str = "") -> None:
        """The heading above it has named the subject."""
        print(f"\nVerdict: {printable(verdict.text)}")
        print(f"Next: {printable(verdict.next_step)}")
        for warning in verdict.warnings:
            print(f"Warning: {printable(warning)}")

    def heading(self, text: str, level: int = 2) -> None:
        print(f"\n{'#' * level} {printable(text)}")

    def paragraph(self, text: str) -> None:
        print(f"\n{printable(text)}")

    def warning(self, text: str) -> None:
        self.paragraph(f"Warning: {text}")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        print()
        print_table(header, rows)

    def matrix(self, labels: Sequence[str], counts: NDArray) -> None:
        """The columns go by number, as their names would not fit."""
        numbers = [str(at + 1) for at in range(len(labels))]
        rows = [
            [f"{number}. {label}", *map(str, row)] for number, label, row in zip(numbers, labels, counts, strict=True)
        ]
        self.table(["true \\ predicted", *numbers], rows)


def show_summary(page: Page, card: Scorecard) -> None:
    page.heading(f"{card.task}: {len(card.targets):,} {card.source} {card.unit}")
    page.verdict(card.verdict, card.task)
    means = card.confusion.means()
    baseline = card.baseline.means()
    titles = {name: title for name, title in HEADLINES.items() if name in means}
    rows = [
        [title, f"{means[name]:.4f}", spell_interval(card.intervals[name]), f"{baseline[name]:.4f}"]
        for name, title in titles.items()
    ]
    page.table(["", "model", "95% interval", f"majority baseline ({card.baseline_label})"], rows)
    averaging = f"F1 is averaged over {_averaged_labels(card)}."
    page.paragraph(f"{rate_calibration(card.reliability.error)} {averaging}" if card.has_probabilities else averaging)
    if card.weights is not None:
        page.paragraph("The scores are for the whole stream that these rows were queued from. Counts are of the rows.")
    if card.by_source:
        macro_f1, *other_titles = titles.values()
        header = ["source", "rows", macro_f1, "95% interval", *other_titles]
        page.table(header, [_source_row(name, confusion) for name, confusion in card.by_source.items()])
    if card.disguised:
        rows = [[name, f"{f1:.4f}", f"{f1 - means['macro_f1']:+.4f}"] for name, f1 in card.disguised.items()]
        page.table(["disguise", "macro F1", "change"], rows)


def _averaged_labels(card: Scorecard) -> str:
    kind = "labels" if card.is_multi else "classes"
    absent = [repr(label) for label, occurs in zip(card.labels, card.confusion.occurs, strict=True) if not occurs]
    if absent:
        return f"all {kind} but {list_some(absent)}, which no row has or is predicted to have"
    return f"both {kind}" if len(card.labels) == 2 else f"all {kind}"


def _source_row(name: str, confusion: Confusion | SetConfusion) -> list[str]:
    means = confusion.means()
    macro_f1, *others = (f"{means[score]:.4f}" for score in HEADLINES if score in means)
    return [name, f"{confusion.counts.sum():,}", macro_f1, spell_interval(confusion.intervals()["macro_f1"]), *others]


def show_unscored(pages: Iterable[Page]) -> None:
    for page in pages:
        page.verdict(Verdict("No labelled row was left to score this model on.", "Label some, and give them as --dev."))


def show_classes(page: Page, labels: Sequence[str], confusion: Confusion | SetConfusion) -> None:
    by_class = confusion.by_class()
    means = confusion.means()
    rows = []
    for at, label in enumerate(labels):
        rows.append([label, *(f"{scores[at]:.3f}" for scores in by_class.values()), f"{confusion.support[at]:,}"])
    for kind in ("micro", "macro", "weighted"):
        if f"{kind}_f1" in means:
            rows.append([f"{kind} mean", *(f"{means[f'{kind}_{name}']:.3f}" for name in by_class), ""])
    page.table(["label" if isinstance(confusion, SetConfusion) else "class", "precision", "recall", "F1", "rows"], rows)
    if isinstance(confusion, Confusion):
        _show_confusion(page, labels, confusion.counts)


def _show_confusion(page: Page, labels: Sequence[str], counts: NDArray) -> None:
    """The matrix or, if it is too large to read, its largest errors."""
    if len(labels) <= _LARGEST_MATRIX:
        page.matrix(labels, counts)
        return
    errors = counts.copy()
    np.fill_diagonal(errors, 0)
    rows = []
    for cell in np.argsort(-errors, axis=None)[:_LARGEST_MATRIX]:
        true, predicted = divmod(cell, len(labels))
        if errors[true, predicted]:
            rows.append([labels[true], labels[predicted], str(errors[true, predicted])])
    page.table(["true", "most often mistaken for", "rows"], rows)


def show_mistakes(page: Page, mistakes: Sequence[Mistake], total: int = 0, has_probabilities: bool = True) -> None:
    """`total` is the number that they were cut from."""
    if mistakes:
        columns = {
            "line": [place(mistake.source, mistake.line) for mistake in mistakes],
            "label": [mistake.label for mistake in mistakes],
            "predicted": [mistake.answer for mistake in mistakes],
            "probability": [f"{mistake.probability:.3f}" for mistake in mistakes],
            "text": [quote(mistake.text) for mistake in mistakes],
        }
        if not has_probabilities:
            del columns["probability"]
        page.table(list(columns), zip(*columns.values(), strict=True))
    elif not total:
        page.paragraph("There are none.")
    note_cut(page, shown=len(mistakes), total=total)


def note_cut(page: Page, shown: int, total: int) -> None:
    if shown < total:
        page.paragraph(f"That is {shown:,} of {total:,}: --most {total} lists them all.")


def report_card(report: "Report", card: Scorecard) -> None:
    show_summary(report, card)
    show_classes(report, card.labels, card.confusion)
    if not card.has_probabilities:
        return
    lines = _trade_offs(card)
    if lines:
        report.heading("Precision against recall", level=3)
        report.paragraph("A line shows a class at every threshold. Its dot shows the model's own predictions.")
        report.chart(charts.precision_against_recall(lines.values()), "Each class's precision against its recall")
        report.legend(dict(zip(lines, charts.COLOURS, strict=False)))
    report.heading("Calibration", level=3)
    report.paragraph("On the dashed line, a probability of 0.8 is right 80% of the time. A larger dot holds more rows.")
    bins = card.reliability
    report.chart(charts.reliability(bins.confidence, bins.accuracy, bins.rows), "Accuracy against stated probability")


def _trade_offs(card: Scorecard) -> dict[str, tuple[TradeOff, float, float]]:
    """For the largest classes: the curve, and the recall and precision of the model's own predictions."""
    known_classes = card.probabilities.shape[1]  # the rows may have others
    support = card.confusion.support[:known_classes]
    curve_count = min(_MOST_CURVES, np.count_nonzero(support))
    largest = np.argsort(-support, kind="stable")[:curve_count]
    by_class = card.confusion.by_class()
    lines = {}
    for at in sorted(largest):
        curve = TradeOff.of(card.probabilities[:, at], card.is_member(at), card.weights)
        lines[card.labels[at]] = curve, by_class["recall"][at], by_class["precision"][at]
    return lines


def show_mixing(page: Page, mixing: dict[str, Any]) -> None:
    rows = []
    for tag, counts in mixing["tags"].items():
        share = "no language" if counts["mean_share"] is None else f"{counts['mean_share']:.3f}"
        rows.append([tag, f"{counts['words']:,}", f"{counts['words_per_sentence']:.2f}", share])
    page.table(["tag", "words", "per sentence", "mean share of a sentence"], rows)
    page.paragraph(
        f"{mixing['mixed_sentences']:,} of {mixing['sentences']:,} sentences mix languages. The code-mixing index is "
        f"{mixing['code_mixing_index']:.1f} over all, and {mixing['code_mixing_index_of_mixed']:.1f} over those."
    )


def place(source: str | None, line: int) -> str:
    return f"{source} {line}" if source else str(line)


def quote(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"


def spell_interval(interval: Sequence[float]) -> str:
    low, high = interval
    return f"{low:.3f} to {high:.3f}"
