"""A scorecard as people read it, the same on a terminal and in a report."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from khichdi.errors import list_some
from khichdi.evaluation.metrics import HEADLINES, Confusion, SetConfusion, TradeOff
from khichdi.evaluation.scorecard import Mistake, Scorecard
from khichdi.evaluation.verdict import Verdict, rate_calibration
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
        warnings = (f"Warning: {each}" for each in verdict.warnings)
        print("", *map(printable, [f"Verdict: {verdict.text}", f"Next: {verdict.next_step}", *warnings]), sep="\n")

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
        rows = ([f"{at + 1}. {label}", *map(str, counts[at])] for at, label in enumerate(labels))
        self.table(["true \\ predicted", *(str(at + 1) for at in range(len(labels)))], rows)


def show_summary(page: Page, card: Scorecard) -> None:
    page.heading(f"{card.task}: {len(card.targets):,} {card.source} {card.unit}")
    page.verdict(card.verdict, card.task)
    means, baseline = card.confusion.means(), card.baseline.means()
    rows, titles = [], {name: title for name, title in HEADLINES.items() if name in means}
    for name, title in titles.items():
        interval = "{:.3f} to {:.3f}".format(*card.intervals[name])
        rows.append([title, f"{means[name]:.4f}", interval, f"{baseline[name]:.4f}"])
    page.table(["", "model", "95% interval", f"majority baseline ({card.baseline_label})"], rows)
    kind = "labels" if isinstance(card.confusion, SetConfusion) else "classes"
    covered = f"both {kind}" if len(card.labels) == 2 else f"all {kind}"
    if absent := [repr(label) for label, occurs in zip(card.labels, card.confusion.occurs, strict=True) if not occurs]:
        covered = f"all {kind} but {list_some(absent)}, which no row has or is predicted to have"
    calibration = f"{rate_calibration(card.reliability.error)} " if card.has_probabilities else ""
    page.paragraph(f"{calibration}F1 is averaged over {covered}.")
    if card.by_source:
        header = ["source", "rows", "macro F1", "95% interval", *list(titles.values())[1:]]
        page.table(header, (_source_row(name, confusion) for name, confusion in card.by_source.items()))
    if card.disguised:
        rows = [[name, f"{f1:.4f}", f"{f1 - means['macro_f1']:+.4f}"] for name, f1 in card.disguised.items()]
        page.table(["disguise", "macro F1", "change"], rows)


def show_unscored(pages: Iterable[Page]) -> None:
    for page in pages:
        page.verdict(Verdict("No labelled row was left to score this model on.", "Label some, and give them as --dev."))


def _source_row(name: str, confusion: Confusion | SetConfusion) -> list[str]:
    means = confusion.means()
    macro, *others = (f"{means[mean]:.4f}" for mean in HEADLINES if mean in means)
    interval = "{:.3f} to {:.3f}".format(*confusion.intervals()["macro_f1"])
    return [name, f"{confusion.counts.sum():,}", macro, interval, *others]


def place(source: str | None, line: int) -> str:
    return f"{source} {line}" if source else str(line)


def show_classes(page: Page, labels: Sequence[str], confusion: Confusion | SetConfusion) -> None:
    by_class, means = confusion.by_class(), confusion.means()
    rows = [
        [label, *(f"{values[at]:.3f}" for values in by_class.values()), f"{confusion.support[at]:,}"]
        for at, label in enumerate(labels)
    ]
    for mean in (each for each in ("micro", "macro", "weighted") if f"{each}_f1" in means):
        rows.append([f"{mean} mean", *(f"{means[f'{mean}_{name}']:.3f}" for name in by_class), ""])
    page.table(["label" if isinstance(confusion, SetConfusion) else "class", "precision", "recall", "F1", "rows"], rows)
    if isinstance(confusion, Confusion):
        _show_errors(page, labels, confusion)


def _show_errors(page: Page, labels: Sequence[str], confusion: Confusion) -> None:
    if len(labels) <= _LARGEST_MATRIX:
        page.matrix(labels, confusion.counts)
        return
    errors = confusion.counts * ~np.eye(len(labels), dtype=bool)
    worst = zip(*np.unravel_index(np.argsort(-errors, axis=None)[:_LARGEST_MATRIX], errors.shape), strict=True)
    rows = [[labels[true], labels[answer], str(errors[true, answer])] for true, answer in worst if errors[true, answer]]
    page.table(["true", "most often mistaken for", "rows"], rows)


def show_mistakes(page: Page, mistakes: Sequence[Mistake], total: int = 0, has_probabilities: bool = True) -> None:
    """`total` is the number that they were cut from."""
    rows = (
        [place(each.source, each.line), each.label, each.answer, f"{each.probability:.3f}", quote(each.text)]
        for each in mistakes
    )
    if mistakes:
        table = [["line", "label", "predicted", "probability", "text"], *rows]
        header, *body = (row if has_probabilities else [*row[:3], row[4]] for row in table)
        page.table(header, body)
    elif not total:
        page.paragraph("There are none.")
    note_cut(page, len(mistakes), total)


def note_cut(page: Page, shown: int, total: int) -> None:
    if shown < total:
        page.paragraph(f"That is {shown:,} of {total:,}: --most {total} lists them all.")


def report_card(report: "Report", card: Scorecard) -> None:
    from khichdi.reports import plots

    show_summary(report, card)
    show_classes(report, card.labels, card.confusion)
    if not card.has_probabilities:
        return
    if lines := _trade_offs(card):
        report.heading("Precision against recall", 3)
        report.paragraph("A line shows a class at every threshold. Its dot shows the model's own predictions.")
        report.figure(plots.precision_against_recall(lines.values()), "Each class's precision against its recall")
        report.legend(dict(zip(lines, plots.COLOURS, strict=False)))
    report.heading("Calibration", 3)
    report.paragraph("On the dashed line, a probability of 0.8 is right 80% of the time. A larger dot holds more rows.")
    bins = card.reliability
    report.figure(plots.reliability(bins.confidence, bins.accuracy, bins.rows), "Accuracy against stated probability")


def _trade_offs(card: Scorecard) -> dict[str, tuple[TradeOff, float, float]]:
    """For the largest classes: the curve, and the recall and precision of the model's own predictions."""
    support, by_class, lines = card.confusion.support[: card.probabilities.shape[1]], card.confusion.by_class(), {}
    for at in sorted(np.argsort(-support, kind="stable")[: min(_MOST_CURVES, np.count_nonzero(support))]):
        curve = TradeOff.of(card.probabilities[:, at], card.is_member(at))
        lines[card.labels[at]] = curve, by_class["recall"][at], by_class["precision"][at]
    return lines


def quote(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"


def show_mixing(page: Page, found: dict[str, Any]) -> None:
    rows = (
        [tag, f"{words:,}", f"{per_sentence:.2f}", "no language" if share is None else f"{share:.3f}"]
        for tag, (words, per_sentence, share) in ((tag, own.values()) for tag, own in found["tags"].items())
    )
    page.table(["tag", "words", "per sentence", "mean share of a sentence"], rows)
    page.paragraph(
        "{mixed_sentences:,} of {sentences:,} sentences mix languages. The code-mixing index is "
        "{code_mixing_index:.1f} over all, and {code_mixing_index_of_mixed:.1f} over those.".format(**found)
    )
