"""Each change's effect on dev accuracy, beside the paper's claim."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from khichdi.data.public.splits import HATE_LABELS
from khichdi.evaluation.paired import paired_difference, resampled_scores
from khichdi.evaluation.reports.plots import new_figure
from khichdi.evaluation.reports.report import Report, write_results
from khichdi.evaluation.reports.sections import Terminal
from recipes.common.groups import mean_and_spread
from recipes.hindi_ablations.ablations import ABLATIONS, REFERENCE
from recipes.hindi_bengali_transfer.languages import SAMPLE_WARNING, Languages


def publish(runs: Mapping[str, Sequence[dict[str, Any]]], languages: Languages, out: Path) -> None:
    """runs: by ablation, then by seed."""
    truth = np.array([HATE_LABELS.index(each.label) for each in languages.hindi.held_out])
    resampled = {
        name: np.array([resampled_scores(truth, np.array(run["answers"]), "accuracy") for run in own])
        for name, own in runs.items()
    }
    effects = {
        name: paired_difference([resampled[name] - resampled[ABLATIONS[name].against]])
        for name in runs
        if name != REFERENCE
    }
    results, rows = {}, []
    for name, own in runs.items():
        ablation, by_epoch = ABLATIONS[name], np.array([run["accuracy"] for run in own])
        decay, seconds = np.mean(by_epoch.max(1) - by_epoch[:, -1]), np.mean([run["seconds"] for run in own])
        results[name] = {
            "accuracy": by_epoch[:, -1].mean(),
            "decay": decay,
            "seconds": seconds,
            "runs": by_epoch.tolist(),
        }
        rows.append([ablation.about, mean_and_spread(by_epoch[:, -1]), f"{decay:.3f}", f"{seconds:.0f}"])
        if name in effects:
            results[name] |= {"against": ablation.against, "effect": effects[name]._asdict(), "claim": ablation.claim}
            rows[-1] += [ablation.against, str(effects[name]), ablation.claim]
        else:
            rows[-1] += ["-"] * 3

    report, warnings = Report("Hindi ablations"), [] if languages.is_real else [SAMPLE_WARNING]
    for page in (report, Terminal()):
        for warning in warnings:
            page.warning(warning)
        page.heading("Accuracy on the Hindi dev rows")
        page.paragraph(
            f"After the last epoch; mean ± standard deviation over {len(runs[REFERENCE])} seeds. Decay is the best "
            "epoch minus the last. An effect has a 95% paired bootstrap interval over rows and seeds."
        )
        page.table(["change", "accuracy", "decay", "seconds", "against", "effect", "Phung and Cloos"], rows)
    if effects:
        named = {ABLATIONS[name].about: effect for name, effect in effects.items()}
        report.figure(_plot_effects(named, "change in accuracy"), "Each effect with its interval")
    summary = {"data": "real" if languages.is_real else "sample", "scored_on": "dev", "warnings": warnings}
    write_results(out, summary | {"ablations": results}, report)


def _plot_effects(differences: Mapping[str, tuple[float, float, float]], title: str) -> Figure:
    """Each is a mean, and the ends of its interval."""
    figure, (axes,) = new_figure(7, 1 + 0.3 * len(differences))
    means, lows, highs = np.transpose(list(differences.values()))
    axes.axvline(0, color="grey", linewidth=1, linestyle="--")
    axes.hlines(list(differences), lows, highs)
    axes.plot(means, list(differences), "o")
    axes.set(xlabel=title)
    axes.invert_yaxis()
    return figure
