"""The labelled sets that classifiers are compared on."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from khichdi import InputError
from khichdi.data.folds import same_text_groups
from khichdi.data.public import splits
from khichdi.data.public.catalogue import public_set, require_data
from khichdi.settings import Metric
from khichdi.tables import read_columns
from recipes.common.svm import Rows

NINE_TASKS = ["hindi", "bengali", "kannada", "malayalam", "tamil", "joshi"]
OTHER_SETS = ["mehate", "macd"]
_SOURCES = {
    "hindi": "hasoc2019_hi",
    "bengali": "romim_bn",
    **dict.fromkeys(["kannada", "malayalam", "tamil"], "dravidian"),
    "joshi": "joshi2016",
    "mehate": "mehate",
    "macd": "macd_hi",
}


class LabelledSet(NamedTuple):
    name: str
    metric: Metric
    train: Rows
    dev: Rows | None
    test: Rows

    def unseen_texts(self) -> list[str]:
        """The distinct test texts that train and dev lack. Prediction is timed on them, so that no cache can help."""
        return apart_from(list(dict.fromkeys(self.test.texts)), self.train, self.dev)


def load_set(name: str, data: Path | None, *, no_dev: bool = False) -> LabelledSet:
    """With `no_dev`, the dev rows join the training rows."""
    if name not in _SOURCES:
        raise InputError(f"there is no set {name!r}: choose from {', '.join(_SOURCES)}")
    folder = require_data(data, [_SOURCES[name]])
    paths = public_set(_SOURCES[name]).paths(folder)
    parts: Sequence[Sequence[Sequence[str]]]
    if name in OTHER_SETS:
        text, *tasks = ["tweet", "hate", "sentiment"] if name == "mehate" else ["text", "label"]
        files = [next(path for path in paths if part in path.name) for part in ("train", "val", "test")]
        parts = [[row.cells for row in read_columns(file, [text, *tasks])] for file in files]
    elif _SOURCES[name] == "dravidian":
        tasks, parts = ["sent", "off"], splits.dravidian(folder, name)
    else:
        cut = splits.bengali(paths[0]) if name == "bengali" else getattr(splits, name)(folder)
        tasks, parts = ["label"], [cut.train, cut.dev, cut.test]
    train, dev, test = parts
    metric: Metric = "weighted-f1" if _SOURCES[name] == "dravidian" else "macro-f1"
    if no_dev:
        train, dev = [*train, *dev], []
    return LabelledSet(name, metric, Rows.of(train, tasks), Rows.of(dev, tasks) if dev else None, Rows.of(test, tasks))


def apart_from(texts: Sequence[str], *parts: Rows | None) -> list[str]:
    """The texts that none of these parts has, even with another case or punctuation."""
    barred = [text for part in parts if part for text in part.texts]
    firsts = same_text_groups([*barred, *texts])[len(barred) :]
    return [text for text, first in zip(texts, firsts, strict=True) if first >= len(barred)]
