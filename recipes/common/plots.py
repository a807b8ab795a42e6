"""Scores by epoch."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from khichdi.evaluation.reports.plots import new_figure


def curves(panels: Mapping[str, Mapping[str, ArrayLike]]) -> Figure:
    """One panel per score and one line per model. A line is (runs, epochs): its mean, shaded to its range."""
    figure, all_axes = new_figure(5 * len(panels), 3.2, len(panels), sharey=True)
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for name, line in lines.items():
            runs = np.asarray(line)
            epochs = np.arange(1, runs.shape[1] + 1)
            (drawn,) = axes.plot(epochs, runs.mean(0), marker="o", markersize=4, label=name)
            axes.fill_between(epochs, runs.min(0), runs.max(0), color=drawn.get_color(), alpha=0.15, linewidth=0)
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y", alpha=0.3)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure
