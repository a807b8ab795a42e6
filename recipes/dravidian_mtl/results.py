"""What a study shows and writes: the tables, results.json and report.html."""

from collections.abc import Sequence

from khichdi.reports.document import print_as
from khichdi.reports.report import Report, write_results
from khichdi.reports.sections import Page, show_classes
from khichdi.runtime.console import note
from khichdi.settings import TableStyle
from khichdi.storage.progress import Progress
from recipes.common import plots
from recipes.common.cells import Study
from recipes.common.groups import Comparison, Group, Key, against, group_records, mean_and_spread
from recipes.common.names import TEXT_RULES
from recipes.common.svm import Rows, score, train_svm
from recipes.common.verdicts import judge_gains
from recipes.dravidian_mtl import paper
from recipes.dravidian_mtl.paper import TASKS


def publish(study: Study, failures: Sequence[str], tables: TableStyle) -> None:
    groups = group_records(study)
    if not groups:
        return
    comparisons = list(against(groups, sharing="single"))
    svm = {name: _svm_scores(study, name) for name in dict.fromkeys(group.key.data for group in groups)}
    stuck = ((group.key, task) for group in groups for task in group.one_class_tasks())
    warnings = [*failures, *(f"{_title(key)} predicts one class only for {task}" for key, task in stuck)]
    gains = {_title(comparison.key): comparison.differences[-1] for comparison in comparisons}
    verdict = judge_gains("sharing", gains, warnings, "Add single to --sharing, to compare with.")
    results = {
        "data": "real",
        "scored_on": study.scored_on,
        **verdict.as_json(),
        "svm_weighted_f1": svm,
        "cells": [group.as_json() for group in groups],
        "sharing_minus_single": [comparison.as_json(TASKS) for comparison in comparisons],
    }

    def show(page: Page) -> None:
        page.verdict(verdict)
        _show_scores(page, groups, svm, study.scored_on)
        _show_comparisons(page, comparisons)

    print_as(tables, show)
    report = Report("Multi-task learning on Dravidian comments")
    report.paragraph("The comments and their labels are DravidianCodeMix, by Chakravarthi et al.")
    show(report)
    report.heading("Each cell")
    report.paragraph("Curves are on dev, with a band over the seeds. Tables are of the first seed's last epoch.")
    for group in groups:
        with report.folded(_title(group.key)):
            _show_cell(report, group)
    write_results(study.out, results, report)


def _svm_scores(study: Study, language: str) -> dict[str, float]:
    """By task, of a TF-IDF SVM that is trained, tuned and scored on the same rows as the cells."""
    parts, digest = study.corpora[language]

    def run() -> dict[str, float]:
        note(f"Training the SVM on {language}")
        train, dev, scored = (
            Rows(parts[name].texts, dict(zip(TASKS, parts[name].targets.T.tolist(), strict=True)))
            for name in ("train", "dev", study.scored_on)
        )
        svm = train_svm(train, dev, study.metric, threads=1, text_rules=TEXT_RULES)
        return {task: score(scored.labels[task], svm.predict(task, scored.texts), study.metric) for task in TASKS}

    return Progress(study.out / "svm" / f"{language}-{study.scored_on}.json", digest, {}).load_or_run(run)


def _show_scores(page: Page, groups: Sequence[Group], svm: dict[str, dict[str, float]], scored_on: str) -> None:
    page.heading(f"Weighted F1 on {scored_on}, sentiment / offence")
    page.paragraph(
        "The likeliest class after the last epoch, as in the paper; mean ± standard deviation over seeds. Tuned: the "
        "answers of khichdi train, calibrated on dev. The paper's test rows are not quite these."
    )
    for language, scores in svm.items():
        page.heading("{}: a TF-IDF SVM tuned on dev has {:.3f} / {:.3f}".format(language.title(), *scores.values()), 3)
        rows = (_score_row(group) for group in groups if group.key.data == language)
        page.table(["backbone", "sharing", "loss", "seeds", "likeliest", "tuned", "Hande et al."], rows)


def _score_row(group: Group) -> list[str]:
    key = group.key
    likeliest = group.scores()
    tuned = group.scores("tuned").mean(1, keepdims=True)
    measured = (" / ".join(map(mean_and_spread, by_task)) for by_task in (likeliest, tuned))
    published = paper.figure(key.data, key.backbone, key.sharing, key.loss)
    return [key.backbone_title, key.sharing, key.loss, str(len(group.seeds)), *measured, published]


def _show_comparisons(page: Page, comparisons: Sequence[Comparison]) -> None:
    if not comparisons:
        return
    page.heading("Does sharing help?")
    page.paragraph(
        "Weighted F1 minus that of single-task training, with a 95% paired bootstrap interval over rows and seeds. "
        "With one seed, it leaves out the luck of training."
    )
    rows = (
        [key.data, key.backbone_title, key.sharing, key.loss, str(seeds), *map(str, differences)]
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
    plots.show_curves(report, panels)
    for at, task in enumerate(group.rows.tasks):
        report.heading(task.name.title(), 3)
        show_classes(report, task.labels, group.confusions(at)[0])


def _title(key: Key) -> str:
    return f"{key.data}, {key.backbone_title}, {key.sharing}, {key.loss}"
