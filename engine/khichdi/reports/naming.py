"""How a report names the model that it is about."""

from pathlib import Path

from khichdi.model.model import Model


def name_model(folder: Path, model: Model) -> str:
    """With all that was set after training and changes its answers."""
    changes = []
    for at, threshold in sorted(model.thresholds.items()):
        head = model.heads[at]
        changes.append(f"a threshold of {threshold.least:.3f} for {head.labels[threshold.label]!r} of {head.task}")
    if not changes:
        changes.append("no threshold")
    for head in model.heads:
        if head.name in model.origin.rated_classes:
            number = model.origin.rated_classes[head.name]
            rate = model.origin.shares[head.name][number]
            changes.append(f"a base rate of {100 * rate:.3g}% for {head.labels[number]!r} of {head.task}")
    if model.rules:
        changes.append(count_rules(model))
    return f"Model: {folder}, with {' and '.join(changes)}."


def count_rules(model: Model) -> str:
    return "1 rule" if len(model.rules) == 1 else f"{len(model.rules):,} rules"
