"""The fixed train, dev and test rows of the sets of abuse that the ready models learn from, or are scored on.

A row is its text, its label and, where the set has them, its types joined by commas.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path

from khichdi.data.public.catalogue import public_set
from khichdi.data.public.splits import cut, shuffled
from khichdi.tables import read_columns, spell

Rows = list[list[str]]
_BANTH_TYPES = ("Political", "Religious", "Gender", "Personal Offense", "Abusive/Violence", "Origin", "Body Shaming")
_CONVABUSE_TYPES = ("ableism", "homophobic", "intellectual", "racist", "sexist", "sex_harassment", "transphobic")


def bdshs(folder: Path) -> list[Rows]:
    rows = _read(public_set("bdshs").paths(folder), ["sentence", "hate speech", "type"])
    return _parted([[text, _label(hate == "1"), _joined(types.split("_"))] for text, hate, types in rows])


def bn_harassment(folder: Path) -> list[Rows]:
    return _parted(_read(public_set("bn_harassment").paths(folder), ["text_clean", "label5b"]))


def banth(folder: Path) -> list[Rows]:
    """Each row ends with its text in Bengali's script, and in English."""
    rows = []
    columns = ["Text", "Label", "bangla", "english", *_BANTH_TYPES]
    for text, hate, bangla, english, *marks in _read(public_set("banth").paths(folder), columns):
        types = compress(_BANTH_TYPES, (mark == "1" for mark in marks))
        rows.append([text, _label(hate == "1"), _joined(types), bangla.strip(), english.strip()])
    return _parted(rows)


def mold(folder: Path) -> list[Rows]:
    """The published test rows. The dev rows are cut from the published train rows."""

    def read(part: str) -> Rows:
        rows = _read([folder / "mold" / f"MOLDV2_{part}.csv"], ["tweet", "subtask_a"])
        return [[text, _label(offence == "Offensive")] for text, offence in rows]

    return [*cut(shuffled(read("train")), 0.85), read("test")]


def edos(folder: Path) -> list[Rows]:
    """The published parts."""
    parts: dict[str, Rows] = {"train": [], "dev": [], "test": []}
    for text, vector, part in _read(public_set("edos").paths(folder), ["text", "label_vector", "split"]):
        parts[part].append([text, _label(vector != "none"), vector.split()[0]])
    return list(parts.values())


def hatemoji(folder: Path) -> list[Rows]:
    """The published parts."""
    paths = (folder / "hatemoji" / f"{part}.csv" for part in ("train", "validation", "test"))
    parts = (_read([path], ["text", "label_gold", "type"]) for path in paths)
    return [[[text, _label(hate == "1"), manner] for text, hate, manner in rows] for rows in parts]


def convabuse(folder: Path) -> list[Rows]:
    """The file has a row for each annotator. A message has what at least half of them gave it."""
    columns = ["user", "is_abuse.1", "is_abuse.0", *(f"type.{name}" for name in _CONVABUSE_TYPES)]
    votes = defaultdict(list)
    for text, harmless, unsure, *marks in _read(public_set("convabuse").paths(folder), columns):
        votes[text.strip()].append([harmless == unsure == "0", *(mark == "1" for mark in marks)])
    rows = []
    for text, annotators in votes.items():
        is_abusive, *has_type = (2 * sum(column) >= len(column) for column in zip(*annotators, strict=True))
        types = compress(_CONVABUSE_TYPES, has_type) if is_abusive else ()
        rows.append([text, _label(is_abusive), _joined(types)])
    return _parted(rows)


def measuring_hate(folder: Path) -> list[Rows]:
    """The published parts."""
    paths = (folder / "measuring_hate" / f"{part}.csv" for part in ("train_20692", "dev_500", "test_2000"))
    return [[[text, _label(hate == "1")] for text, hate in _read([path], ["text", "label"])] for path in paths]


def urdu_threat(folder: Path) -> list[Rows]:
    """Test rows only."""
    rows = _read(public_set("urdu_threat").paths(folder), ["Tweets", "label"])
    return [[], [], [[text, _label(threat == "1")] for text, threat in rows]]


def hold_te(folder: Path) -> list[Rows]:
    """Test rows only."""
    rows = _read(public_set("hold_te").paths(folder), ["Comments", "Label"])
    return [[], [], [[text, _label(hate == "hate")] for text, hate in rows]]


def _read(paths: Sequence[Path], columns: Sequence[str]) -> Rows:
    """The rows that have a text, which is the first column."""
    rows = ([spell(cell) for cell in row.cells] for path in paths for row in read_columns(path, columns))
    return [row for row in rows if row[0].strip()]


def _label(is_abusive: bool) -> str:
    return "HOF" if is_abusive else "NOT"


def _joined(types: Iterable[str]) -> str:
    return ",".join(types) or "none"


def _parted(rows: Rows) -> list[Rows]:
    return cut(shuffled(rows), 0.8, 0.9)
