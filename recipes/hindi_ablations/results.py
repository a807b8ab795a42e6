"""Each change's effect on dev accuracy, beside the paper's claim."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from khichdi.data.public.splits import HATE_LABELS
from khichdi.evaluation.paired import Difference, paired_difference, resampled_scores
from khichdi.reports.document import print_as
from khichdi.reports.plots import new_figure
from khichdi.reports.report import Report, write_results
from khichdi.reports.sections import Page
from khichdi.settings import TableStyle
from recipes.common.groups import mean_and_spread
from recipes.common.verdicts import judge_gains, judge_sample
from recipes.hindi_ablations.ablations import ABLATIONS, REFERENCE
from recipes.hindi_bengali_transfer.languages import SAMPLE_WARNING, Languages


def publish(runs: Mapping[str, Sequence[dict[str, Any]]], languages: Languages, out: Path, tables: TableStyle) -> None:
    """runs: by ablation, then by seed."""
    truth = np.array([HATE_LABELS.index(comment.label) for comment in languages.hindi.held_out])
    resampled = {
        name: np.array([resampled_scores(truth, np.array(run["answers"]), "accuracy") for run in outcomes])
        for name, outcomes in runs.items()
    }
    results, rows, effects = {}, [], {}
    for name, outcomes in runs.items():
        ablation = ABLATIONS[name]
        by_epoch = np.array([run["accuracy"] for run in outcomes])
        last = by_epoch[:, -1]
        seconds = np.mean([run["seconds"] for run in outcomes])
        decay = np.mean(by_epoch.max(1) - last)
        compared = ["-", "-", "-"]
        results[name] = {"accuracy": last.mean(), "decay": decay, "seconds": seconds, "runs": by_epoch.tolist()}
        if name != REFERENCE:
            effect = paired_difference([resampled[name] - resampled[ablation.against]])
            effects[ablation.about] = effect
            results[name] |= {"against": ablation.against, "effect": effect._asdict(), "claim": ablation.claim}
            compared = [ablation.against, str(effect), ablation.claim]
        rows.append([ablation.about, mean_and_spread(last), f"{decay:.3f}", f"{seconds:.0f}", *compared])

    warnings = [] if languages.is_real else [SAMPLE_WARNING]
    verdict = judge_gains("the change", effects, warnings, "Run an ablation beside the reference.")
    verdict = verdict if languages.is_real else judge_sample(warnings)

    def show(page: Page) -> None:
        page.verdict(verdict)
        page.heading("Accuracy on the Hindi dev rows")
        page.paragraph(
            f"After the last epoch; mean ± standard deviation over {len(runs[REFERENCE])} seeds. Decay is the best "
            "epoch minus the last. An effect has a 95% paired bootstrap interval over rows and seeds."
        )
        page.table(["change", "accuracy", "decay", "seconds", "against", "effect", "Phung and Cloos"], rows)

    print_as(tables, show)
    report = Report("Hindi ablations")
    show(report)
    if effects:
        report.figure(_plot_effects(effects), "Each effect with its interval")
    summary = {"data": "real" if languages.is_real else "sample", "scored_on": "dev", **verdict.as_json()}
    write_results(out, summary | {"ablations": results}, report)


def _plot_effects(effects: Mapping[str, Difference]) -> Figure:
    figure, (axes,) = new_figure(4.6, 1 + 0.4 * len(effects))
    means, lows, highs = np.transpose(list(effects.values()))
    axes.axvline(0, color="grey", linewidth=1, linestyle="--")
    names = [fill(name, 28) for name in effects]  # so that it fits a phone
    axes.hlines(names, lows, highs)
    axes.plot(means, names, "o")
    axes.set(xlabel="change in accuracy")
    axes.invert_yaxis()
    return figure
