"""What a study shows and writes: the tables, results.json and report.html."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from khichdi.data.files import write_text
from khichdi.evaluation import plots
from khichdi.evaluation.report import Report
from khichdi.evaluation.sections import Page, Terminal, show_classes
from recipes.dravidian_mtl import paper
from recipes.dravidian_mtl.cells import TASKS, Record, Study
from recipes.dravidian_mtl.groups import Comparison, Group, against_single_task, backbone_title, group_records


def publish(records: Sequence[Record], study: Study, failures: Sequence[str]) -> None:
    groups = group_records(records, study)
    comparisons = list(against_single_task(groups))
    warnings = [*failures, *_one_class_warnings(groups)]
    results = {
        "data": "real",
        "scored_on": study.scored_on,
        "warnings": warnings,
        "cells": list(map(_as_json, groups)),
        "sharing_minus_single": [each.as_json() for each in comparisons],
    }
    write_text(study.out / "results.json", json.dumps(results, indent=1) + "\n")

    report = Report("Multi-task learning on Dravidian comments")
    report.paragraph("The comments and their labels are DravidianCodeMix, by Chakravarthi et al.")
    for page in (report, Terminal()):
        for warning in warnings:
            page.warning(warning)
        _show_scores(page, groups, study.scored_on)
        _show_comparisons(page, comparisons)
    report.heading("Each cell")
    report.paragraph("Curves are on dev, with a band over the seeds. Tables are of the first seed's last epoch.")
    for group in groups:
        with report.folded(group.title):
            _show_cell(report, group)
    report.save(study.out / "report.html")
    print(f"\nresults.json and report.html are in {study.out}")


def _show_scores(page: Page, groups: Sequence[Group], scored_on: str) -> None:
    page.heading(f"Weighted F1 on {scored_on}, sentiment / offence")
    page.paragraph(
        "The likeliest class after the last epoch, as in the paper; mean ± standard deviation over seeds. Tuned: the "
        "answers of khichdi train, calibrated on dev. The paper's test rows are not quite these."
    )
    for language in dict.fromkeys(group.key.language for group in groups):
        page.heading("{}: a TF-IDF SVM has {:.3f} / {:.3f} on test".format(language.title(), *paper.SVM[language]), 3)
        rows = (
            [
                backbone_title(group.key),
                group.key.sharing,
                group.key.loss,
                str(len(group.seeds)),
                _pair(group.scores()),
                _pair(group.scores("tuned").mean(1, keepdims=True)),
                paper.figure(language, group.key.backbone, group.key.sharing, group.key.loss),
            ]
            for group in groups
            if group.key.language == language
        )
        page.table(["backbone", "sharing", "loss", "seeds", "likeliest", "tuned", "Hande et al."], rows)


def _show_comparisons(page: Page, comparisons: Sequence[Comparison]) -> None:
    if not comparisons:
        return
    page.heading("Does sharing help?")
    page.paragraph(
        "Weighted F1 minus that of single-task training, with a 95% paired bootstrap interval over rows and seeds. "
        "With one seed, it leaves out the luck of training."
    )
    rows = (
        [key.language, backbone_title(key), key.sharing, key.loss, str(seeds), *map(str, differences)]
        for key, seeds, differences in comparisons
    )
    page.table(["language", "backbone", "sharing", "loss", "seeds", *TASKS, "both"], rows)


def _show_cell(report: Report, group: Group) -> None:
    panels = {
        f"dev {metric}": {
            task: [[epoch[f"{task} {metric}"] for epoch in record.epochs] for record in group.records] for task in TASKS
        }
        for metric in ("accuracy", "weighted F1")
    }
    report.figure(plots.curves(panels), "Accuracy and weighted F1 of each task after each epoch")
    for at, task in enumerate(group.rows.tasks):
        report.heading(task.name.title(), 3)
        show_classes(report, task.labels, group.confusions(at)[0])


def _pair(scores: NDArray) -> str:
    """scores: (tasks, seeds)"""
    return " / ".join(f"{own.mean():.3f}" + (f" ± {own.std(ddof=1):.3f}" if len(own) > 1 else "") for own in scores)


def _one_class_warnings(groups: Sequence[Group]) -> Iterator[str]:
    for group in groups:
        for at, task in enumerate(TASKS):
            if any(confusion.predicts_one_class for confusion in group.confusions(at)):
                yield f"{group.title} predicts one class only for {task}"


def _as_json(group: Group) -> dict[str, Any]:
    tasks = {
        task.name: {
            "weighted_f1": float(group.scores()[at].mean()),
            "tuned_weighted_f1": float(group.scores("tuned")[at].mean()),
            "labels": task.labels,
            "runs": [each.means() | {"confusion": each.counts.tolist()} for each in group.confusions(at)],
        }
        for at, task in enumerate(group.rows.tasks)
    }
    runs = [{"seed": each.cell.seed, "seconds": each.seconds, "epochs": each.epochs} for each in group.records]
    return group.key._asdict() | {"tasks": tasks, "runs": runs}
