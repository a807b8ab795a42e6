"""How a report names the model that it is about, and what was changed in it after training."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from khichdi.model.model import Model


def name_model(folder: Path, model: "Model") -> str:
    """With all that was set after training and changes its answers."""
    thresholds = []
    for at, threshold in sorted(model.thresholds.items()):
        head = model.heads[at]
        thresholds.append(f"a threshold of {threshold.least:.3f} for {head.labels[threshold.label]!r} of {head.task}")
    rules = [_count_rules(model)] if model.rules else []
    return f"Model: {folder}, with {' and '.join([*(thresholds or ['no threshold']), *rules])}."


def report_rules(folder: Path, model: "Model") -> None:
    """Keep the folder's own report current, once a change to the rules has been saved."""
    from khichdi.evaluation.verdict import Verdict
    from khichdi.reports.report import Report, amend_report

    change = Report("Rules")
    text = f"The model now has {_count_rules(model)}, which `khichdi rules` lists."
    change.verdict(Verdict(text, "Score it again with `khichdi evaluate`, which counts them."), "the rules")
    amend_report(folder, "rules", change if model.rules else None)


def _count_rules(model: "Model") -> str:
    return f"{len(model.rules):,} rule" + "s" * (len(model.rules) > 1)
