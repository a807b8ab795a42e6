"""Setting a threshold, and measuring on the same rows what it changes."""

from khichdi.data.examples import Examples
from khichdi.evaluation.systems import scorecards
from khichdi.fit.thresholds import Target, held_out_rows, set_threshold
from khichdi.model.model import Model
from khichdi.reports.threshold import ThresholdChange
from khichdi.runtime.console import note
from khichdi.tables import spell


def change_threshold(
    model: Model, labelled: Examples, *, head: int, label: int, target: Target
) -> tuple[Model, ThresholdChange]:
    rows = held_out_rows(model, labelled, head)
    left_out = labelled.counts(head).sum() - len(rows.texts)
    if left_out:
        note(f"Rows that training had too are left out: {left_out:,}")
    changed, choice = set_threshold(model, rows, head, label, target)

    models = {"before": model, "after": changed}
    if head in model.thresholds:
        models = {"no threshold": model.without_thresholds([head])} | models
    # The rows are called held-out only if the model remembers enough to tell.
    source = "held-out" if model.origin.rows else "labelled"
    task = model.heads[head].task
    cards = {}
    for title, version in models.items():
        cards[title] = next(card for card in scorecards(version, rows, source) if card.task == task)

    return changed, ThresholdChange(
        label=spell(model.heads[head].labels[label]),
        threshold=changed.thresholds[head],
        doubtful_share=choice.doubtful,
        promise=f"{target.measure} is at least {target.wanted:g}",
        doubt=choice.warning,
        cards=cards,
    )
