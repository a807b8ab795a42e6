"""Whether 1,000 labels from `predict --queue` teach more than 1,000 random ones, where abuse is rare.

A stream is MACD's Hindi comments and everyday text, in equal parts but for its 3% of abuse. No ready model saw MACD.
"""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from benchmarks.harness.results import Table, publish
from khichdi.cli.common.training import read_training_data
from khichdi.data.public.parts import Part
from khichdi.fit.classifier import fit_classifier
from khichdi.model.folders import open_classifier
from khichdi.model.harm import require_harm
from khichdi.model.model import Model
from khichdi.model.queue.picking import Picker
from khichdi.model.queue.queuing import write_queue
from khichdi.settings import RANDOM_SHARE, Layout, Settings
from khichdi.tables import open_table
from khichdi.tables.writing import write_table
from recipes.ready_models.rows.comments import ABUSIVE, HARMLESS, texts_of
from recipes.ready_models.rows.everyday import everyday_comments
from recipes.ready_models.rows.labelled import MACD, comments_of

_STREAM_ROWS, _ABUSE, _LABELS, _DRAWS = 20_000, 0.03, 1000, 5
_MOST_EVERYDAY = 10_000


class Pools(NamedTuple):
    abusive: Sequence[str]
    harmless: Sequence[str]
    everyday: Sequence[str]

    @classmethod
    def of(cls, part: Part, everyday: Sequence[str], data: Path | None) -> "Pools":
        comments = comments_of(MACD, part, data)
        abusive = texts_of(comment for comment in comments if comment.is_abusive)
        return cls(abusive, texts_of(comment for comment in comments if not comment.is_abusive), everyday)

    @staticmethod
    def shares() -> tuple[float, float, float]:
        return _ABUSE, (1 - _ABUSE) / 2, (1 - _ABUSE) / 2

    def stream(self, seed: int) -> list[str]:
        choose, texts = random.Random(seed), []
        for pool, share in zip(self, self.shares(), strict=True):
            texts += choose.sample(pool, min(round(share * _STREAM_ROWS), len(pool)))
        return texts


def benchmark_queue(name: str, data: Path | None, *, on_dev: bool, out: Path) -> None:
    part: Part = "dev" if on_dev else "test"
    everyday = [comment.text for comments in everyday_comments(part, data).values() for comment in comments]
    random.Random(0).shuffle(everyday)
    labelled = Pools.of("train", everyday[::2], data)
    scored = Pools.of(part, everyday[1::2][:_MOST_EVERYDAY], data)
    ready = open_classifier(name)

    by_way = defaultdict(list, {name: [_figures(ready, scored)]})
    ways = {"random labels": (1.0, _LABELS), "queued labels": (RANDOM_SHARE, _LABELS)}
    ways["half of those"] = (RANDOM_SHARE, _LABELS // 2)
    for seed in range(_DRAWS):
        for way, (random_share, labels) in ways.items():
            picker = Picker(ready, require_harm(ready), size=_LABELS, random_share=random_share)
            stream = labelled.stream(seed)
            picker.read(stream, [{}] * len(stream))
            by_way[way].append(_figures(_trained(ready, picker, set(labelled.abusive), labels), scored))
    table = Table.of(f"From {name}, {part} rows, over {_DRAWS} draws", _means(by_way), "{:.3f}")
    publish(out, {table.title: table.figures}, table)


def _trained(ready: Model, picker: Picker, abusive: set[str], labels: int) -> Model:
    """Through a file, as `predict --queue` writes it and `train --from` reads it, with its first rows filled in."""
    with TemporaryDirectory() as folder:
        file = Path(folder) / "queue.csv"
        write_queue(picker, ready, file, form=None, raw_cells=False)
        with open_table(file, Layout()) as table:
            columns, rows = table.columns, [row.cells for row in table.rows]
        for cells in rows[:labels]:
            cells[1] = ABUSIVE if cells[0] in abusive else HARMLESS
        write_table(file, columns, [rows])
        data, _ = read_training_data(
            [file],
            Layout(),
            text=None,
            label=None,
            renames=None,
            dev=None,
            unlabelled=None,
            source=ready,
            weight=None,
            multi_label=None,
        )
    return fit_classifier(data, Settings()).model


def _figures(model: Model, pools: Pools) -> dict[str, float]:
    """Every row is scored, with the weight that gives its pool the share that a stream has."""
    sizes = list(map(len, pools))
    weights = np.repeat(np.divide(pools.shares(), sizes), sizes)
    is_abusive = np.repeat([True, False, False], sizes)
    harm, predictions = require_harm(model), model.predict([text for pool in pools for text in pool])
    precision, recall, f1, _ = precision_recall_fscore_support(
        is_abusive, harm.is_flagged(predictions), average="binary", sample_weight=weights
    )
    return {
        "average precision": average_precision_score(
            is_abusive, harm.probabilities(predictions), sample_weight=weights
        ),
        "precision": precision,
        "recall": recall,
        "F1": f1,
        "base rate that it expects": model.origin.shares[model.heads[harm.head].name][harm.classes[0]],
    }


def _means(by_way: Mapping[str, Sequence[Mapping[str, float]]]) -> dict[str, dict[str, float]]:
    means = {}
    for way, draws in by_way.items():
        spread = {"its standard deviation": float(np.std([draw["average precision"] for draw in draws]))}
        means[way] = {name: float(np.mean([draw[name] for draw in draws])) for name in draws[0]}
        means[way] = {"average precision": means[way]["average precision"]} | spread | means[way]
    return means
