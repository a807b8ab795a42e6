"""The report that is saved with a tagger."""

from pathlib import Path

from khichdi.evaluation.scorecard import Scorecard
from khichdi.reports.report import Report
from khichdi.reports.sections import report_card, show_unscored


def tagger_report(folder: Path, card: Scorecard | None, *, word_count: int, seed: int) -> Report:
    report = Report("Training report", about=f"Tagger: {folder}.")
    report.paragraph(f"A tagger, trained on {word_count:,} words with seed {seed}.")
    if not card:
        show_unscored([report])
        return report
    if card.source == "held-out":
        report.paragraph("The scores are of a second tagger, trained without a tenth of the sentences.")
    report_card(report, card)
    return report
