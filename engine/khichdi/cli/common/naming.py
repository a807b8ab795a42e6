"""How a report names the model that it is about."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from khichdi.model.model import Model


def name_model(folder: Path, model: "Model") -> str:
    """With all that was set after training and changes its answers."""
    thresholds = [
        f"a threshold of {own.least:.3f} for {output.task.labels[own.label]!r} of {output.task.group}"
        for output in model.outputs
        if (own := output.threshold)
    ]
    return f"Model: {folder}, with {' and '.join(thresholds) or 'no threshold'}."
