"""What a finished recipe shows and writes: the table, results.json and report.html."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from khichdi.console import print_table
from khichdi.data.public.splits import HATE_LABELS
from khichdi.evaluation.reports.plots import new_figure
from khichdi.evaluation.reports.report import Report, write_results
from khichdi.evaluation.reports.sections import Terminal
from khichdi.text.tokens import tokenize_all
from khichdi.workers import by_leader
from recipes.common import plots
from recipes.hindi_bengali_transfer.curve import Point, show_curve
from recipes.hindi_bengali_transfer.languages import SAMPLE_WARNING, Language, Languages
from recipes.hindi_bengali_transfer.settings import CONTROLS
from recipes.hindi_bengali_transfer.study import METRICS, Study

# By pipeline, model, and whether what the model took over stays fixed.
_PUBLISHED = {
    ("enhanced", "hindi-hindi", False): "macro F1 0.8057",
    ("baseline", "hindi-hindi", False): "accuracy about 0.10 under enhanced",
    ("enhanced", "bengali-bengali", False): "accuracy about 0.82",
    ("baseline", "bengali-bengali", False): "accuracy 0.782",
    ("enhanced", "hindi-bengali", True): "accuracy about 0.80",
    ("baseline", "hindi-bengali", True): "accuracy about 0.80",
}
_HEADER = ["pipeline", "model", "frozen", *METRICS.values(), "Phung and Cloos"]


def publish(studies: Sequence[Study], languages: Languages, seeds: range, curve: list[Point], out: Path) -> None:
    print(f"\n{_caption(studies, languages, seeds)}\n")
    print_table(_HEADER, _score_rows(studies))
    if curve:
        show_curve(Terminal(), curve)
    for warning in _warnings(studies, languages):
        print(f"\n{warning}")
    results = _as_json(studies, languages, seeds, out) | ({"curve": list(map(Point.as_json, curve))} if curve else {})
    write_results(out, results, _report(studies, languages, seeds, curve))


def _as_json(studies: Sequence[Study], languages: Languages, seeds: range, out: Path) -> dict[str, Any]:
    variants = {
        study.variant.name: {
            "folder": study.folder.relative_to(out).as_posix(),
            "settings": _settings(study.variant),
            "models": {model: study.summary(model) for model in study.variant.models},
        }
        for study in studies
    }
    return {
        "data": "real" if languages.is_real else "sample",
        "scored_on": languages.scored_on,
        "seeds": list(seeds),
        "labels": HATE_LABELS,
        "warnings": list(_warnings(studies, languages)),
        "models": {
            model: {metric: studies[0].score(model, metric)[0] for metric in METRICS}
            for model in studies[0].variant.models
        },
        "variants": variants,
    }


def _settings(value: Any) -> Any:
    if not is_dataclass(value):
        return value
    return {field.name: _settings(getattr(value, field.name)) for field in fields(value) if field.init}


def _report(studies: Sequence[Study], languages: Languages, seeds: range, curve: list[Point]) -> Report:
    report = Report("Hindi and Bengali hate speech, and transfer")
    for warning in _warnings(studies, languages):
        report.warning(warning)
    report.heading("Scores")
    report.paragraph(_caption(studies, languages, seeds))
    report.table(_HEADER, _score_rows(studies))
    if studies[0].variant.backbone:
        report.paragraph("hindi-bengali is the trained Hindi classifier, trained further on Bengali.")
    else:
        report.paragraph("hindi-bengali is the trained Hindi classifier under a new, untrained Bengali embedding.")
    if curve:
        show_curve(report, curve)

    report.heading("Data")
    header = ["language", "rows", "comments", "hateful (HOF)", "median words", "longest", "distinct words"]
    report.table(header, [row for each in (languages.hindi, languages.bengali) for row in _data_rows(each, languages)])
    if languages.is_real:
        report.paragraph("Hindi: HASOC 2019, Mandl et al. Bengali: Romim, Ahmed, Talukder and Islam 2021.")

    for study in studies:
        report.heading(f"By epoch: {study.variant.name}, {study.variant.encoder} encoder")
        panels = {
            f"{languages.scored_on} {title}": {model: study.by_epoch(model, metric) for model in study.variant.models}
            for metric, title in METRICS.items()
        }
        report.figure(plots.curves(panels), "Accuracy and macro F1 of each model after each epoch")
        several = "; the bands above span the runs" if len(seeds) > 1 else ""
        report.paragraph(f"The last epoch's predictions, with seed {seeds[0]}{several}.")
        matrices = {model: study.confusions(model)[0].counts for model in study.variant.models}
        report.figure(_plot_confusion_matrices(matrices, HATE_LABELS), "The confusion matrix of each model")
    return report


def _caption(studies: Sequence[Study], languages: Languages, seeds: range) -> str:
    runs = f"mean ± standard deviation of {len(seeds)} runs" if len(seeds) > 1 else "one run"
    variants = [study.variant for study in studies]
    encoders = " and ".join(dict.fromkeys(variant.encoder for variant in variants))
    caption = f"Scores on the {languages.scored_on} rows after the last epoch, {runs}. Encoder: {encoders}."
    if any(variant.pipeline.gram_sizes and not variant.backbone for variant in variants):
        caption += "\nUnlike the paper's, an enhanced embedding that learns has character n-grams (see --whole-words)."
    if variants[0].control:
        caption += (
            "\nrandom-bengali has layers that were never trained, and shuffled-bengali ones trained on shuffled Hindi "
            "labels. If they score as well as hindi-bengali, nothing was transferred."
        )
    return caption


@by_leader
def withdraw(out: Path) -> None:
    """Remove an earlier run's results, which would be taken for those of the models that are about to be saved."""
    for name in ("results.json", "report.html"):
        (out / name).unlink(missing_ok=True)


def _score_rows(studies: Sequence[Study]) -> Iterator[list[str]]:
    for study in studies:
        variant = study.variant
        for model in study.variant.models:
            is_transfer = model in ("hindi-bengali", *CONTROLS)
            is_frozen = variant.freeze if is_transfer else variant.freeze_embeddings
            frozen = "nothing" if not is_frozen else "layers" if is_transfer else "embedding"
            scores = [study.score(model, metric) for metric in METRICS]
            cells = [f"{mean:.4f}" + ("" if spread is None else f" ± {spread:.4f}") for mean, spread in scores]
            published = _PUBLISHED.get((variant.method, model, is_frozen), "-")
            yield [variant.method, model, frozen, *cells, published]


def _data_rows(language: Language, languages: Languages) -> Iterator[list[str]]:
    for part, comments in {"training": language.labelled, languages.scored_on: language.held_out}.items():
        hateful = sum(comment.label == "HOF" for comment in comments) / len(comments)
        yield [language.name, part, *_text_facts([comment.text for comment in comments], f"{hateful:.1%}")]
    if language.unlabelled:
        yield [language.name, "skip-gram only", *_text_facts(language.unlabelled, "-")]


def _text_facts(texts: Sequence[str], hateful: str) -> list[str]:
    sentences = list(tokenize_all(texts))
    lengths = list(map(len, sentences))
    distinct = len({word for words in sentences for word in words})
    return [f"{len(texts):,}", hateful, f"{median(lengths):g}", f"{max(lengths):,}", f"{distinct:,}"]


def _warnings(studies: Sequence[Study], languages: Languages) -> Iterator[str]:
    if not languages.is_real:
        yield SAMPLE_WARNING
    for study in studies:
        for model in study.variant.models:
            if count := sum(confusion.predicts_one_class for confusion in study.confusions(model)):
                yield f"{model} ({study.variant.name}) predicts one class only, in {count} of {len(study.runs)} runs."


def _plot_confusion_matrices(matrices: Mapping[str, ArrayLike], labels: Sequence[str]) -> Figure:
    """Side by side. Each is (true, predicted) counts, shaded by the share of its row."""
    figure, all_axes = new_figure(3.3 * len(matrices), 2.9, len(matrices))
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
