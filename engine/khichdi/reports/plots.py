"""The figures that reports show."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from khichdi.evaluation.metrics import TradeOff

COLOURS = list(map(str, TABLEAU_COLORS.values()))


def new_figure(width: float, height: float, panels: int = 1, **layout: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    all_axes = list(figure.subplots(1, panels, squeeze=False, **layout)[0])
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, all_axes


def precision_against_recall(lines: Iterable[tuple[TradeOff, float, float]]) -> Figure:
    """Each is a class's curve over all thresholds, then the recall and precision of the model's predictions."""
    figure, (axes,) = new_figure(4.4, 3.4)
    for colour, (curve, recall, precision) in zip(COLOURS, lines, strict=False):
        axes.plot(curve.recall, curve.precision, linewidth=1.2, color=colour)
        axes.plot(recall, precision, "o", color=colour, markeredgecolor="black", clip_on=False, zorder=3)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    return figure


def reliability(confidence: ArrayLike, accuracy: ArrayLike, rows: ArrayLike) -> Figure:
    """A dot for each bin of predictions, whose area shows its share of the rows."""
    figure, (axes,) = new_figure(3.8, 3.4)
    axes.plot([0, 1], [0, 1], color="grey", linewidth=1, linestyle="--")
    axes.scatter(confidence, accuracy, s=8 + 400 * np.asarray(rows) / np.sum(rows), alpha=0.8, clip_on=False)
    axes.set(xlabel="stated probability", ylabel="share that is right", xlim=(0, 1), ylim=(0, 1))
    return figure
