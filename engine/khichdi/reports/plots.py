"""Matplotlib figures, for the reports of recipes and benchmarks."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def new_figure(width: float, height: float, panels: int = 1, **layout: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    all_axes = list(figure.subplots(1, panels, squeeze=False, **layout)[0])
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, all_axes
