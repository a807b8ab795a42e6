"""Lines that show the mean and the range of several runs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from khichdi.evaluation.reports.plots import new_figure


def draw_runs(axes: Axes, name: str, places: Sequence[int], scores: Sequence[Sequence[float]]) -> None:
    """`scores` has every run's score at each place on the x-axis."""
    (drawn,) = axes.plot(places, list(map(np.mean, scores)), marker="o", markersize=4, label=name)
    axes.fill_between(places, list(map(min, scores)), list(map(max, scores)), color=drawn.get_color(), alpha=0.15, lw=0)
    axes.grid(axis="y", alpha=0.3)


def curves(panels: Mapping[str, Mapping[str, Sequence[Sequence[float]]]]) -> Figure:
    """One panel for each score, and one line for each model. A line's scores are (runs, epochs)."""
    figure, all_axes = new_figure(5 * len(panels), 3.2, len(panels), sharey=True)
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for name, runs in lines.items():
            draw_runs(axes, name, range(1, len(runs[0]) + 1), list(zip(*runs, strict=True)))
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure
