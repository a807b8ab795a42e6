"""What the study shows and writes: the tables, results.json and report.html."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from khichdi.evaluation.mixing import mixing
from khichdi.reports.document import print_as
from khichdi.reports.report import Report, write_results
from khichdi.reports.sections import Page, show_classes, show_mixing
from khichdi.settings import TableStyle
from khichdi.tagging.tagger import WordTagger
from recipes.common import plots
from recipes.common.cells import Corpus, Study
from recipes.common.groups import Comparison, Group, Key, against, group_records, mean_and_spread
from recipes.common.names import NO_TAGS
from recipes.common.verdicts import judge_gains
from recipes.lid_augmentation import paper

_MEANS = ["accuracy", "macro_precision", "macro_recall", "macro_f1"]


def publish(study: Study, tagger: WordTagger, failures: Sequence[str], tables: TableStyle) -> None:
    groups = group_records(study)
    if not groups:
        return
    languages = {name: _languages(corpus, tagger) for name, corpus in study.corpora.items()}
    comparisons = {
        "no tags": list(against(groups, tags=NO_TAGS)),
        "shuffled tags": [gain for gain in against(groups, tags="shuffled") if gain.key.tags == "interleaved"],
    }
    stuck = (f"{_title(group.key)} predicts one class only" for group in groups if group.one_class_tasks())
    warnings = [*failures, *stuck]
    gains = {_title(gain.key): gain.differences[0] for gain in comparisons["no tags"] if gain.key.tags != "shuffled"}
    verdict = judge_gains("tagging", gains, warnings, f"Give --tags both {NO_TAGS} and another way, to compare them.")
    results = {
        "data": "real",
        "scored_on": study.scored_on,
        **verdict.as_json(),
        "languages": languages,
        "cells": [group.as_json() | {"dev_macro_f1": _on_dev(group)} for group in groups],
        "minus": {name: [gain.as_json([paper.TASK]) for gain in listed] for name, listed in comparisons.items()},
    }

    def show(page: Page) -> None:
        page.verdict(verdict)
        for name, found in languages.items():
            _show_set(page, name, [group for group in groups if group.key.data == name], found, study.scored_on)
        _show_comparisons(page, comparisons)

    print_as(tables, show)
    report = Report("Language tags for code-mixed classification")
    show(report)
    report.heading("Each cell")
    report.paragraph("Curves are on dev, with a band over the seeds. Tables are of the first seed's last epoch.")
    for group in groups:
        with report.folded(_title(group.key)):
            _show_cell(report, group)
    write_results(study.out, results, report)


def _languages(corpus: Corpus, tagger: WordTagger) -> dict[str, Any]:
    tagged = tagger.tag_texts([text for part in corpus.parts.values() for text in part.texts])
    return mixing([word.tag for word in words] for words in tagged)


def _show_set(page: Page, name: str, groups: Sequence[Group], languages: dict[str, Any], scored_on: str) -> None:
    page.heading(f"{name}: scores on {scored_on}")
    page.paragraph(
        "The likeliest class after the last epoch; mean ± standard deviation over seeds. Precision, recall and F1 "
        "are macro means. A star marks a backbone's best tags on dev."
    )
    rows = (
        [
            group.key.backbone_title,
            f"{group.key.tags} *" if _is_best_on_dev(group, groups) else group.key.tags,
            str(len(group.seeds)),
            f"{_on_dev(group):.3f}",
            *(mean_and_spread(np.array([run.means()[mean] for run in group.confusions(0)])) for mean in _MEANS),
            paper.figure(name, group.key.backbone, group.key.tags),
        ]
        for group in groups
    )
    header = ["backbone", "tags", "seeds", "dev F1", "accuracy", "precision", "recall", "F1", "Takawane et al."]
    page.table(header, rows)
    page.heading("Its languages, by the tagger", 3)
    show_mixing(page, languages)
    if name == "joshi":
        page.paragraph(f"The paper counts {paper.JOSHI_COUNTS}. {paper.JOSHI_CAUTION}")


def _show_comparisons(page: Page, comparisons: Mapping[str, Sequence[Comparison]]) -> None:
    rows = [
        [key.data, key.backbone_title, key.tags, baseline, str(seeds), str(differences[0])]
        for baseline, listed in comparisons.items()
        for key, seeds, differences in listed
    ]
    if rows:
        page.heading("Do tags help?")
        page.paragraph(
            "Differences in macro F1, with a 95% paired bootstrap interval over rows and seeds. With one seed, it "
            "leaves out the luck of training. Shuffled tags make a text as long as interleaved ones, and say nothing."
        )
        page.table(["set", "backbone", "tags", "minus", "seeds", "difference"], rows)


def _show_cell(report: Report, group: Group) -> None:
    lines = {
        metric: [[epoch[f"{paper.TASK} {metric}"] for epoch in record.epochs] for record in group.records]
        for metric in ("accuracy", "macro F1")
    }
    plots.show_curves(report, {"dev scores": lines})
    show_classes(report, group.rows.tasks[0].labels, group.confusions(0)[0])


def _on_dev(group: Group) -> float:
    return float(np.mean([record.epochs[-1][f"{paper.TASK} macro F1"] for record in group.records]))


def _is_best_on_dev(group: Group, groups: Sequence[Group]) -> bool:
    rivals = [rival for rival in groups if rival.key._replace(tags=group.key.tags) == group.key]
    rivals = [rival for rival in rivals if rival.key.tags not in (NO_TAGS, "shuffled")]
    return len(rivals) > 1 and max(rivals, key=_on_dev) is group


def _title(key: Key) -> str:
    return f"{key.data}, {key.backbone_title}, tags {key.tags}"
