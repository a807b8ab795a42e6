"""The sound key: how well a model reads a script that it never saw, and how well the key joins real spellings."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean

import khichdi
from benchmarks.harness.results import Table, publish
from khichdi.data.public import splits
from khichdi.data.public.catalogue import require_data
from khichdi.runtime.console import note
from khichdi.settings import Preset
from khichdi.tables.files import read_text
from khichdi.text.sounds import skeletons_of
from khichdi.text.words import Words
from recipes.common.svm import score

_SCRIPTS = ("native", "latin")


def benchmark_scripts(data: Path | None, preset: Preset, *, on_dev: bool, out: Path) -> None:
    folder = require_data(data, ["thar", "dravidian", "dakshina"])
    tables = [_across_scripts(folder, preset, on_dev=on_dev), _spellings(folder)]
    publish(out, {table.title: table.figures for table in tables}, *tables)


def _across_scripts(folder: Path, preset: Preset, *, on_dev: bool) -> Table:
    """A model sees only its own script's training rows: no dev rows, and no unlabelled text."""
    readers = {"THAR": partial(splits.thar, folder)}
    readers |= {name: partial(splits.dravidian_sentiment, folder, name) for name in ("Kannada", "Malayalam", "Tamil")}
    figures = {}
    for name, read in readers.items():
        note(f"{name}: {preset}")
        parts = {script: read(script) for script in _SCRIPTS}
        models = {
            script: khichdi.Classifier(preset).fit(*zip(*part.train, strict=True)) for script, part in parts.items()
        }
        for source, target in (_SCRIPTS, _SCRIPTS[::-1]):
            texts, labels = zip(*(parts[target].dev if on_dev else parts[target].test), strict=True)
            figures[f"{name}, {source} → {target}"] = {
                column: score(labels, models[script].predict(texts), "macro-f1")
                for column, script in {"across scripts": source, "trained on the target script": target}.items()
            }
    return Table.of(f"Macro F1 of {preset} on {'dev' if on_dev else 'test'} rows", _with_mean(figures), "{:.3f}")


def _spellings(folder: Path) -> Table:
    figures: dict[str, dict[str, float]] = {}
    for path in sorted((folder / "dakshina").glob("*.translit.*.tsv")):
        native, typed, _ = zip(*(line.split("\t") for line in read_text(path).splitlines()), strict=True)
        language = path.name.partition(".")[0]
        figures[language] = {}
        for name, form in {"key": _keys, "skeleton": _skeletons}.items():
            figures[language] |= _agreement(name, form, native, typed)
    return Table.of("Dakshina's words and their romanisations", _with_mean(figures), "{:.3f}")


def _agreement(name: str, form: Callable, native: Sequence[str], typed: Sequence[str]) -> dict[str, float]:
    """The share of pairs whose two spellings have one form; and of distinct words whose form another word has too."""
    counts = Counter(form(set(native)))
    return {
        f"pairs that share a {name}": mean(map(str.__eq__, form(native), form(typed))),
        f"words whose {name} collides": sum(count for count in counts.values() if count > 1) / counts.total(),
    }


def _keys(words: Sequence[str]) -> list[str]:
    return [khichdi.sound_key(word).replace(" ", "") for word in words]


def _skeletons(words: Sequence[str]) -> list[str]:
    return skeletons_of(Words.of(_keys(words))).strings()


def _with_mean(figures: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    columns = next(iter(figures.values()))
    return figures | {"mean": {column: mean(row[column] for row in figures.values()) for column in columns}}
