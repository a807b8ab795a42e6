"""The reports that are saved with a newly trained classifier or tagger."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from khichdi.data.examples import Examples
from khichdi.evaluation.metrics import METRIC_TITLES
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.slices import KnownCuts, Slices
from khichdi.model.model import Model
from khichdi.reports.report import Report
from khichdi.reports.sections import Page, report_card, show_unscored
from khichdi.reports.slices import show_slices
from khichdi.settings import Settings

History = Sequence[Mapping[str, float]]  # each epoch's loss and scores


def classifier_report(
    folder: Path, cards: Sequence[Scorecard], *, description: str, warnings: Sequence[str], history: History
) -> Report:
    report = Report("Training report", about=f"Model: {folder}, as it was trained.")
    report.paragraph(description)
    for warning in warnings:
        report.warning(warning)
    if history:
        _show_history(report, history)
    known: KnownCuts = {}
    for card in cards:
        report_card(report, card)
        show_slices(report, Slices.of(card).with_usual(known))
    if not cards:
        show_unscored([report])
    return report


def describe_training(model: Model, settings: Settings, examples: Examples, *, raw_text_count: int) -> str:
    """One sentence on what was trained, and how."""
    options = settings.overrides | settings.options()
    title = options.pop("backbone", f"The {settings.preset} preset")
    if model.origin.parameters["self_train"]:
        kind = "An adapted model" if model.ensemble.source else "A model"
        title = f"{kind} with {raw_text_count:,} raw texts"
    rows = "rows" if examples.weights is None else "weighted rows"
    choices = [f"seed {settings.seed}", *(f"{name.replace('_', ' ')} {value}" for name, value in options.items())]
    return (
        f"{title}, trained on {len(examples.texts):,} {rows} with {', '.join(choices)} "
        f"and tuned for {METRIC_TITLES[settings.metric]}."
    )


def _show_history(page: Page, history: History) -> None:
    page.heading("By epoch")
    page.paragraph("The training loss, and held-out scores of the likeliest class, before any tuning.")
    rows = []
    for epoch, scores in enumerate(history, start=1):
        rows.append([str(epoch), *(f"{score:.4f}" for score in scores.values())])
    page.table(["epoch", *history[0]], rows)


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
