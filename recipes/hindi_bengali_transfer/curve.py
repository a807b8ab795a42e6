"""Bengali scores by the number of Bengali labels. A run draws its labelled rows at random, and sees no other label."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from khichdi.evaluation.metrics import Confusion
from khichdi.fit.classifier import fit_classifier
from khichdi.fit.data import TrainingData, with_source_tasks
from khichdi.fit.run import Run
from khichdi.model.model import Model
from khichdi.neural.network import Network
from khichdi.neural.training.loop import Plan, seeded
from khichdi.reports.plots import new_figure
from khichdi.reports.report import Report
from khichdi.reports.sections import Page
from khichdi.runtime.console import note
from khichdi.settings import Settings
from khichdi.storage.progress import Progress, fingerprint_of
from recipes.common.groups import mean_and_spread
from recipes.common.names import TEXT_RULES
from recipes.common.plots import draw_runs
from recipes.hindi_bengali_transfer.experiment import Experiment, Outcome, network_in, rows_of
from recipes.hindi_bengali_transfer.languages import Language, Languages
from recipes.hindi_bengali_transfer.settings import Variant

SCRATCH, PAPER, OURS, ALONE = METHODS = "scratch", "the paper's transfer", "ours", "ours, no Hindi model"
_SIZES = (0, 50, 200, 1000)
_DRAWS = 5
_MOST_FOR_DRAWS = 200
_LEAST_STEPS = 100
_MOST_EPOCHS = 20
_CONVERGED = 0.01


class Point(NamedTuple):
    method: str
    labels: int
    runs: list[dict[str, Any]]  # for each draw: its seconds, and its macro F1 after each epoch

    @property
    def scores(self) -> list[float]:
        return [run["macro_f1"][-1] for run in self.runs]

    @property
    def epochs_to_converge(self) -> float | None:
        """The first that comes within 0.01 of the last. Ours has no epochs."""
        if self.method in (OURS, ALONE) or not self.labels:
            return None
        by_epoch = np.array([run["macro_f1"] for run in self.runs])
        return float(1 + (by_epoch >= by_epoch[:, -1:] - _CONVERGED).argmax(1).mean())

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"macro_f1": np.mean(self.scores), "epochs_to_converge": self.epochs_to_converge}


class _FewLabels(Experiment):
    """The paper's methods, with more epochs where the labels are so few that an epoch has hardly any steps."""

    def learn(self, network: Network, language: Language, plan: Plan, *more: Any, **options: Any) -> Outcome:
        epochs = max(plan.epochs, min(_LEAST_STEPS * plan.batch_size // max(len(language.labelled), 1), _MOST_EPOCHS))
        return super().learn(network, language, replace(plan, epochs=epochs), *more, **options)


@dataclass
class Curve:
    variant: Variant
    languages: Languages
    seed: int
    device: Any
    folder: Path  # of a finished run

    def points(self) -> Iterator[Point]:
        whole = len(self.languages.bengali.labelled)
        for labels in (*(size for size in _SIZES if size < whole), whole):
            draws = range(_DRAWS if labels <= _MOST_FOR_DRAWS else 1)
            for method in METHODS if labels else (PAPER, OURS):
                yield Point(method, labels, [self._load_or_run(method, labels, draw) for draw in draws])

    def _load_or_run(self, method: str, labels: int, draw: int) -> dict[str, Any]:
        path = self.folder / "curve" / f"method-{METHODS.index(method)}-labels-{labels}-draw-{draw}.json"
        fingerprint = fingerprint_of(replace(self.variant, control=False), self.languages, self.seed, self.device)
        options = {"seed": self.seed, "device": self.device, "scored on": self.languages.scored_on}
        progress = Progress(path, fingerprint, self.variant.options() | options)
        return progress.load_or_run(partial(self._run, method, labels, self.seed + draw))

    @cached_property
    def _our_hindi(self) -> Model:
        note("Curve: a Hindi model with the default preset")
        settings = Settings(seed=self.seed, device=self.device, text_rules=TEXT_RULES)
        return fit_classifier(TrainingData(rows_of(self.languages.hindi.labelled)), settings).model

    def _run(self, method: str, labels: int, seed: int) -> dict[str, Any]:
        source = self._our_hindi if method == OURS else None
        hindi = network_in(self.folder / "hindi-hindi") if method == PAPER else None
        note(f"Curve: {method}, {labels:,} labels, seed {seed}")
        bengali = self.languages.bengali
        start = perf_counter()
        rows = np.random.default_rng(seed).permutation(len(bengali.labelled))[:labels]
        drawn = replace(bengali, labelled=[bengali.labelled[row] for row in rows])
        scores = self._papers(hindi, drawn, seed) if method in (SCRATCH, PAPER) else [self._ours(source, drawn, seed)]
        return {"macro_f1": scores, "seconds": perf_counter() - start}

    def _papers(self, hindi: Network | None, drawn: Language, seed: int) -> list[float]:
        run = _FewLabels(self.variant, seed, self.device, verbose=False)
        with seeded(seed):
            _, outcome = run.transfer(hindi, drawn) if hindi else run.one_language(drawn)
        by_epoch = [epoch["macro_f1"] for epoch in outcome["epochs"]]
        return by_epoch or [Confusion(np.array(outcome["confusion"])).macro_f1]  # with no labels there is no epoch

    def _ours(self, source: Model | None, drawn: Language, seed: int) -> float:
        rows = with_source_tasks(rows_of(drawn.labelled), source)
        data = TrainingData(rows, unlabelled=drawn.unlabelled, source=source)
        settings = Settings(seed=seed, self_train=True, device=self.device, text_rules=TEXT_RULES)
        model = fit_classifier(data, settings, Run(warn=lambda _: None)).model  # such as that no labels give no score
        held = rows_of(drawn.held_out, like=model.tasks)
        return Confusion.of(held.targets[:, 0], model.predict(held.texts)[0].classes, 2).macro_f1


def show_curve(page: Page, points: list[Point]) -> None:
    page.heading("Bengali macro F1 by the number of Bengali labels")
    page.paragraph(
        f"Mean ± standard deviation of {_DRAWS} draws up to {_MOST_FOR_DRAWS} labels, and one above. In brackets, the "
        f"epochs to come within {_CONVERGED} of the last score. Ours is khichdi train --from, which has no epochs."
    )
    cells = {
        (point.labels, point.method): mean_and_spread(np.array(point.scores))
        + (f" ({point.epochs_to_converge:.3g})" if point.epochs_to_converge else "")
        for point in points
    }
    sizes = sorted({point.labels for point in points})
    rows = ([f"{size:,}", *(cells.get((size, method), "-") for method in METHODS)] for size in sizes)
    page.table(["labels", *METHODS], rows)
    if isinstance(page, Report):
        figure, (axes,) = new_figure(4.8, 3.8)
        for method in METHODS:
            line = [point for point in points if point.method == method]
            draw_runs(axes, method, [sizes.index(point.labels) for point in line], [point.scores for point in line])
        axes.set(xlabel="labels", ylabel="macro F1", xticks=range(len(sizes)), xticklabels=[f"{n:,}" for n in sizes])
        axes.legend(loc="lower right", frameon=False)
        page.figure(figure, "Each method's score by the number of labels")
