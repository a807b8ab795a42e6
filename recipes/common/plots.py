"""Lines that show the mean and the range of several runs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from khichdi.reports.charts import COLOURS
from khichdi.reports.plots import new_figure
from khichdi.reports.report import Report


def draw_runs(axes: Axes, name: str, places: Sequence[int], scores: Sequence[Sequence[float]]) -> None:
    """`scores` has every run's score at each place on the x-axis."""
    (drawn,) = axes.plot(places, list(map(np.mean, scores)), marker="o", markersize=4, label=name)
    axes.fill_between(places, list(map(min, scores)), list(map(max, scores)), color=drawn.get_color(), alpha=0.15, lw=0)
    axes.grid(axis="y", alpha=0.3)


def show_curves(report: Report, panels: Mapping[str, Mapping[str, Sequence[Sequence[float]]]]) -> None:
    """One figure for each score, so that a phone can stack them. A model's line has scores of shape (runs, epochs)."""
    for title, lines in panels.items():
        figure, (axes,) = new_figure(4.6, 3.2)
        for name, runs in lines.items():
            draw_runs(axes, name, range(1, len(runs[0]) + 1), list(zip(*runs, strict=True)))
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        report.figure(figure, f"The {title} after each epoch")
    report.legend(dict(zip(lines, COLOURS, strict=False)))
