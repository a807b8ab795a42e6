"""The figures that reports show."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike


def curves(panels: Mapping[str, Mapping[str, ArrayLike]]) -> Figure:
    """One panel per score and one line per model. A line is (runs, epochs): its mean, shaded to its range."""
    figure = Figure(figsize=(5 * len(panels), 3.2), layout="constrained")
    all_axes = figure.subplots(1, len(panels), squeeze=False, sharey=True)[0]
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for name, line in lines.items():
            runs = np.asarray(line)
            epochs = np.arange(1, runs.shape[1] + 1)
            (drawn,) = axes.plot(epochs, runs.mean(0), marker="o", markersize=4, label=name)
            axes.fill_between(epochs, runs.min(0), runs.max(0), color=drawn.get_color(), alpha=0.15, linewidth=0)
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def by_labels(lines: Mapping[str, Mapping[int, Sequence[float]]], score: str) -> Figure:
    """A line has some draws' scores for each number of labels: their mean, shaded to their range."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes, sizes = figure.subplots(), sorted({size for line in lines.values() for size in line})
    for name, line in lines.items():
        places, draws = list(map(sizes.index, line)), line.values()
        (drawn,) = axes.plot(places, list(map(np.mean, draws)), marker="o", markersize=4, label=name)
        axes.fill_between(
            places, list(map(min, draws)), list(map(max, draws)), color=drawn.get_color(), alpha=0.15, linewidth=0
        )
    axes.set(xlabel="labels", ylabel=score)
    axes.set_xticks(range(len(sizes)), [f"{size:,}" for size in sizes])
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    return figure


def effects(differences: Mapping[str, tuple[float, float, float]], title: str) -> Figure:
    """Each is a mean, and the ends of its interval."""
    figure = Figure(figsize=(7, 1 + 0.3 * len(differences)), layout="constrained")
    axes, (means, lows, highs) = figure.subplots(), np.transpose(list(differences.values()))
    axes.axvline(0, color="grey", linewidth=1, linestyle="--")
    axes.hlines(list(differences), lows, highs)
    axes.plot(means, list(differences), "o")
    axes.set(xlabel=title)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def confusion_matrices(matrices: Mapping[str, ArrayLike], labels: Sequence[str]) -> Figure:
    """Side by side. Each is (true, predicted) counts, shaded by the share of its row."""
    figure = Figure(figsize=(3.3 * len(matrices), 2.9), layout="constrained")
    all_axes = figure.subplots(1, len(matrices), squeeze=False)[0]
    for axes, (title, matrix) in zip(all_axes, matrices.items(), strict=True):
        counts = np.asarray(matrix)
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
        axes.set(title=title, xlabel="predicted", ylabel="true")
        axes.set_xticks(range(len(labels)), labels)
        axes.set_yticks(range(len(labels)), labels)
    return figure


def precision_against_recall(lines: Mapping[str, tuple[ArrayLike, ArrayLike, float, float]]) -> Figure:
    """Each is the recalls and precisions at all thresholds, then the pair that the model's answers have."""
    figure = Figure(figsize=(5.2, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, (recalls, precisions, recall, precision) in lines.items():
        (drawn,) = axes.plot(recalls, precisions, linewidth=1.2, label=name)
        axes.plot(recall, precision, "o", color=drawn.get_color(), markeredgecolor="black", clip_on=False, zorder=3)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def reliability(confidence: ArrayLike, accuracy: ArrayLike, rows: ArrayLike) -> Figure:
    """A dot for each bin of answers, whose area shows its share of the rows."""
    figure = Figure(figsize=(3.8, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="grey", linewidth=1, linestyle="--")
    axes.scatter(confidence, accuracy, s=8 + 400 * np.asarray(rows) / np.sum(rows), alpha=0.8, clip_on=False)
    axes.set(xlabel="probability given to the answer", ylabel="share that is right", xlim=(0, 1), ylim=(0, 1))
    axes.spines[["top", "right"]].set_visible(False)
    return figure
