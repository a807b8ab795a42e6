"""What a finished recipe shows and writes: the table, results.json and report.html."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from statistics import median
from typing import Any

from khichdi.data.public.splits import HATE_LABELS
from khichdi.evaluation.verdict import Verdict
from khichdi.reports.document import print_as
from khichdi.reports.report import Report, write_results
from khichdi.reports.sections import Page
from khichdi.runtime.workers import by_leader
from khichdi.settings import TableStyle
from khichdi.text.tokens import tokenize_all
from recipes.common import plots
from recipes.common.names import TEXT_RULES
from recipes.common.verdicts import judge_sample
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


def publish(
    studies: Sequence[Study], languages: Languages, seeds: range, *, curve: list[Point], out: Path, tables: TableStyle
) -> None:
    verdict = _verdict(studies, languages)

    def show(page: Page) -> None:
        page.verdict(verdict)
        for paragraph in _caption(studies, languages, seeds).splitlines():
            page.paragraph(paragraph)
        page.table(_HEADER, _score_rows(studies))
        if curve:
            show_curve(page, curve)

    print_as(tables, show)
    first = studies[0]
    results: dict[str, Any] = {
        "data": "real" if languages.is_real else "sample",
        "scored_on": languages.scored_on,
        "seeds": list(seeds),
        "labels": HATE_LABELS,
        **verdict.as_json(),
        "models": {
            model: {metric: first.score(model, metric)[0] for metric in METRICS} for model in first.variant.models
        },
        "variants": {
            study.variant.name: {
                "folder": study.folder.relative_to(out).as_posix(),
                "settings": _settings(study.variant),
                "models": {model: study.summary(model) for model in study.variant.models},
            }
            for study in studies
        },
    }
    if curve:
        results["curve"] = list(map(Point.as_json, curve))
    write_results(out, results, _report(studies, languages, seeds, curve))


def _settings(value: Any) -> Any:
    if not is_dataclass(value):
        return value
    return {field.name: _settings(getattr(value, field.name)) for field in fields(value) if field.init}


def _report(studies: Sequence[Study], languages: Languages, seeds: range, curve: list[Point]) -> Report:
    report = Report("Hindi and Bengali hate speech, and transfer")
    report.verdict(_verdict(studies, languages))
    report.heading("Scores")
    report.paragraph(_caption(studies, languages, seeds))
    report.table(_HEADER, _score_rows(studies))
    how = "trained further on Bengali" if studies[0].variant.backbone else "with a new, untrained Bengali embedding"
    report.paragraph(f"hindi-bengali is the trained Hindi classifier, {how}.")
    if curve:
        show_curve(report, curve)

    report.heading("Data")
    header = ["language", "rows", "comments", "hateful (HOF)", "median words", "longest", "distinct words"]
    report.table(header, [*_data_rows(languages.hindi, languages), *_data_rows(languages.bengali, languages)])
    if languages.is_real:
        report.paragraph("Hindi: HASOC 2019, Mandl et al. Bengali: Romim, Ahmed, Talukder and Islam 2021.")

    for study in studies:
        report.heading(f"By epoch: {study.variant.name}, {study.variant.encoder} encoder")
        panels = {
            f"{languages.scored_on} {title}": {model: study.by_epoch(model, metric) for model in study.variant.models}
            for metric, title in METRICS.items()
        }
        plots.show_curves(report, panels)
        several = "; the bands above span the runs" if len(seeds) > 1 else ""
        report.paragraph(f"The last epoch's predictions, with seed {seeds[0]}{several}.")
        for model in study.variant.models:
            report.heading(model, 3)
            report.matrix(HATE_LABELS, study.confusions(model)[0].counts)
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
    sentences = list(tokenize_all(texts, text_rules=TEXT_RULES))
    lengths = list(map(len, sentences))
    distinct = len({word for words in sentences for word in words})
    return [f"{len(texts):,}", hateful, f"{median(lengths):g}", f"{max(lengths):,}", f"{distinct:,}"]


def _verdict(studies: Sequence[Study], languages: Languages) -> Verdict:
    study = studies[0]
    warnings = list(_warnings(studies, languages))
    if not languages.is_real:
        return judge_sample(warnings)
    scores = ", ".join(f"{study.score(model, 'macro_f1')[0]:.3f} for {model}" for model in study.variant.models)
    next_step = (
        "Count as transfer only what hindi-bengali has over the controls, beyond the spread of several --runs."
        if study.variant.control
        else "Before you credit transfer, run again with --control and several --runs."
    )
    return Verdict(f"With {study.variant.name}, macro F1 is {scores}.", next_step, warnings)


def _warnings(studies: Sequence[Study], languages: Languages) -> Iterator[str]:
    if not languages.is_real:
        yield SAMPLE_WARNING
    for study in studies:
        for model in study.variant.models:
            count = sum(confusion.predicts_one_class for confusion in study.confusions(model))
            if count:
                yield f"{model} ({study.variant.name}) predicts one class only, in {count} of {len(study.runs)} runs."
