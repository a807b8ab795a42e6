"""Bengali scores by the number of Bengali labels. Labels beyond a run's draw choose nothing in it."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from khichdi import Classifier
from khichdi.console import note
from khichdi.data.public.splits import HATE_LABELS
from khichdi.evaluation.metrics import Confusion
from khichdi.evaluation.reports.plots import new_figure
from khichdi.evaluation.reports.report import Report
from khichdi.evaluation.reports.sections import Page
from khichdi.neural.network import Network
from khichdi.neural.training.loop import Plan, seeded
from khichdi.settings import DeviceName
from khichdi.storage.progress import Progress, fingerprint_of
from recipes.common.groups import mean_and_spread
from recipes.hindi_bengali_transfer.experiment import Experiment
from recipes.hindi_bengali_transfer.languages import Language, Languages
from recipes.hindi_bengali_transfer.settings import Variant

SCRATCH, PAPER, OURS, ALONE = METHODS = "scratch", "the paper's transfer", "ours", "ours, no Hindi model"
_SIZES, _DRAWS, _MOST_FOR_DRAWS = (0, 50, 200, 1000), 5, 200
_LEAST_STEPS, _MOST_EPOCHS = 100, 20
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


@dataclass
class Curve:
    variant: Variant
    languages: Languages
    hindi: Network  # the paper's
    seed: int
    device: Any
    folder: Path

    def points(self) -> Iterator[Point]:
        whole = len(self.languages.bengali.labelled)
        fingerprint = fingerprint_of(replace(self.variant, control=False), self.languages, self.seed, self.device)
        options = {"encoder": self.variant.encoder, "seed": self.seed, "scored on": self.languages.scored_on}
        for labels in (*(size for size in _SIZES if size < whole), whole):
            for at, method in enumerate(METHODS):
                if labels or method in (PAPER, OURS):
                    draws = range(_DRAWS if labels <= _MOST_FOR_DRAWS else 1)
                    paths = (self.folder / f"method-{at}-labels-{labels}-draw-{draw}.json" for draw in draws)
                    runs = [
                        Progress(path, fingerprint, options).load_or_run(
                            partial(self._run, method, labels, self.seed + draw)
                        )
                        for draw, path in enumerate(paths)
                    ]
                    yield Point(method, labels, runs)

    @cached_property
    def _our_hindi(self) -> Classifier:
        note("Curve: a Hindi model with the default preset")
        return Classifier(random_state=self.seed, device=self.device).fit(
            *zip(*self.languages.hindi.labelled, strict=True)
        )

    def _run(self, method: str, labels: int, seed: int) -> dict[str, Any]:
        source = self._our_hindi if method == OURS else None
        note(f"Curve: {method}, {labels:,} labels, seed {seed}")
        bengali, start = self.languages.bengali, perf_counter()
        rows = np.random.default_rng(seed).permutation(len(bengali.labelled))[:labels]
        drawn = replace(bengali, labelled=[bengali.labelled[row] for row in rows])
        is_papers = method in (SCRATCH, PAPER)
        scores = self._papers(method, drawn, seed) if is_papers else [_ours(source, drawn, seed, self.device)]
        return {"macro_f1": scores, "seconds": perf_counter() - start}

    def _papers(self, method: str, drawn: Language, seed: int) -> list[float]:
        def stretched(plan: Plan) -> Plan:
            for_few_rows = _LEAST_STEPS * plan.batch_size // max(len(drawn.labelled), 1)
            return replace(plan, epochs=max(plan.epochs, min(for_few_rows, _MOST_EPOCHS)))

        pipeline = self.variant.pipeline
        plans = {
            name: stretched(getattr(pipeline, name))
            for name in ("plan", "frozen_embedding_plan", "frozen_transfer_plan")
        }
        run = Experiment(replace(self.variant, pipeline=replace(pipeline, **plans)), seed, self.device, verbose=False)  # type: ignore[arg-type]
        with seeded(seed):
            _, outcome = run.one_language(drawn) if method == SCRATCH else run.transfer(self.hindi, drawn)
        return [epoch["macro_f1"] for epoch in outcome["epochs"]] or [
            Confusion(np.array(outcome["confusion"])).macro_f1
        ]


def _ours(source: Classifier | None, drawn: Language, seed: int, device: DeviceName) -> float:
    model = Classifier(random_state=seed, self_train=True, start_from=source, device=device)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that no labels give no score
        model.fit(
            [each.text for each in drawn.labelled], [each.label for each in drawn.labelled], unlabelled=drawn.unlabelled
        )
    texts, truth = zip(*drawn.held_out, strict=True)
    true, predicted = (np.array(list(map(HATE_LABELS.index, labels))) for labels in (truth, model.predict(texts)))
    return Confusion.of(true, predicted, len(HATE_LABELS)).macro_f1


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
    sizes = dict.fromkeys(point.labels for point in points)
    page.table(["labels", *METHODS], ([f"{n:,}", *(cells.get((n, each), "-") for each in METHODS)] for n in sizes))
    if isinstance(page, Report):
        lines = {name: {each.labels: each.scores for each in points if each.method == name} for name in METHODS}
        page.figure(_plot_by_labels(lines, "macro F1"), "Each method's score by the number of labels")


def _plot_by_labels(lines: Mapping[str, Mapping[int, Sequence[float]]], score: str) -> Figure:
    """A line has some draws' scores for each number of labels: their mean, shaded to their range."""
    figure, (axes,) = new_figure(6, 4)
    sizes = sorted({size for line in lines.values() for size in line})
    for name, line in lines.items():
        places, draws = list(map(sizes.index, line)), line.values()
        (drawn,) = axes.plot(places, list(map(np.mean, draws)), marker="o", markersize=4, label=name)
        axes.fill_between(
            places, list(map(min, draws)), list(map(max, draws)), color=drawn.get_color(), alpha=0.15, linewidth=0
        )
    axes.set(xlabel="labels", ylabel=score)
    axes.set_xticks(range(len(sizes)), [f"{size:,}" for size in sizes])
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    return figure
