"""The fixed train, dev and test rows of the public sets. Every published figure is measured on these."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from khichdi.data.files import read_text
from khichdi.data.public.catalogue import public_set
from khichdi.data.tables import open_table, read_columns
from khichdi.errors import InputError
from khichdi.settings import Layout

HATE_LABELS = ["NOT", "HOF"]  # HASOC's names: not, and hateful or offensive
_SPELLINGS = {"NOT": "NOT", "0": "NOT", "0.0": "NOT", "HOF": "HOF", "1": "HOF", "1.0": "HOF"}
# The Bengali rows copy the size and label balance of the Hindi set.
_BENGALI_TEST = {"HOF": 605, "NOT": 713}
_BENGALI_TRAIN = {"HOF": 2469, "NOT": 2196}
_SENTIMIX_TWEET = re.compile(r"^meta\t(\d+)\t?(\w*)\s*?\n((?:.*\t.*\n?)*)", re.MULTILINE)
_SPLIT_LINK = re.compile(r"https? (: )?// .*?(/ \S+|$)")

Item = TypeVar("Item")


class Comment(NamedTuple):
    text: str
    label: str


@dataclass(frozen=True)
class Splits:
    train: list[Comment]
    dev: list[Comment]
    test: list[Comment]
    unlabelled: list[str] = field(default_factory=list)


def hindi(folder: Path) -> Splits:
    train_file, test_file = public_set("hasoc2019_hi").paths(folder)
    train, dev = cut(shuffled(_read_hate(train_file, "text", "task_1")), 0.8)
    return Splits(train, dev, _read_hate(test_file, "text", "task_1"))


def bengali(file: Path) -> Splits:
    """From the file of Romim et al., whole or a sample of it. The rows left over are unlabelled text."""
    comments = shuffled(_read_hate(file, "sentence", "hate"))
    seen: Counter[str] = Counter()
    test, labelled, unlabelled = [], [], []
    for comment in comments:
        seen[comment.label] += 1
        beyond_test = seen[comment.label] - _BENGALI_TEST[comment.label]
        if beyond_test <= 0:
            test.append(comment)
        elif beyond_test <= _BENGALI_TRAIN[comment.label]:
            labelled.append(comment)
        else:
            unlabelled.append(comment.text)
    for hate, label in enumerate(HATE_LABELS):
        if seen[label] < (needed := _BENGALI_TEST[label] + _BENGALI_TRAIN[label]):
            raise InputError(f"{file} has {seen[label]:,} rows with hate = {hate}, and the splits need {needed:,}")
    train, dev = cut(shuffled(labelled), 0.8)
    return Splits(train, dev, test, unlabelled)


def dravidian(folder: Path, language: str) -> list[list[list[str]]]:
    """Train, dev and test rows of text, sentiment and offence."""
    rows = read_columns(folder / "dravidian" / f"{language.title()}.csv", ["comment", "sent", "off"])
    return cut(shuffled([row.cells for row in rows]), 0.8, 0.9)


def joshi(folder: Path) -> Splits:
    names = {"0": "negative", "1": "neutral", "2": "positive"}
    layout = Layout(separator="\t", header=False, quotes="literal")
    with open_table(public_set("joshi2016").paths(folder)[0], layout) as table:
        comments = [Comment(cells[1], names[cells[2]]) for _, cells in table.rows]
    train, dev, test = cut(shuffled(comments), 0.7, 0.85)
    return Splits(train, dev, test)


def sentimix(folder: Path) -> Splits:
    """The published parts, as texts. Their word tags are left out."""
    dev_file, labels_file, test_file, train_file = public_set("sentimix2020").paths(folder)
    labels = dict(row.cells for row in read_columns(labels_file, ["Uid", "Sentiment"]))

    def read(path: Path) -> list[Comment]:
        comments = []
        for number, label, lines in _SENTIMIX_TWEET.findall(read_text(path)):
            words = (line.partition("\t")[0] for line in lines.split("\n"))
            text = " ".join(map(_undo_cp1252, words) if path == test_file else words)
            # Its tokeniser parted links and @names.
            comments.append(Comment(_SPLIT_LINK.sub("", text).replace("@ ", "@").strip(), label or labels[number]))
        return comments

    return Splits(read(train_file), read(dev_file), read(test_file))


def sample(language: str) -> Splits:
    """A few bundled comments, written and labelled by a model. They show that the code runs, no more."""
    comments = _read_hate(Path(__file__).parent / "sample" / f"{language}.csv", "text", "label")
    train, dev, test = cut(shuffled(comments), 0.6, 0.75)
    return Splits(train, dev, test)


def _read_hate(path: Path, text_column: str, label_column: str) -> list[Comment]:
    comments = []
    for line, (text, label) in read_columns(path, [text_column, label_column]):
        if label.strip().upper() not in _SPELLINGS:
            raise InputError(f"{path}, line {line}: {label_column} is {label!r}, not 0, 1, NOT or HOF")
        comments.append(Comment(text, _SPELLINGS[label.strip().upper()]))
    if len({comment.label for comment in comments}) < len(HATE_LABELS):
        raise InputError(f"{path} must have rows of both labels in the column {label_column}")
    return comments


def _undo_cp1252(word: str) -> str:
    """For UTF-8 that was once read as cp1252. A letter that lost a byte on the way is dropped."""
    raw = (letter.encode("latin-1" if letter <= "\xff" else "cp1252", "ignore") for letter in word)
    return b"".join(raw).decode(errors="ignore")


def shuffled(rows: list[Item]) -> list[Item]:
    """In the order of pandas' sample(frac=1, random_state=42)."""
    return [rows[at] for at in np.random.RandomState(42).permutation(len(rows))]


def cut(rows: list[Item], *shares: float) -> list[list[Item]]:
    edges = [0, *(int(share * len(rows)) for share in shares), len(rows)]
    return [rows[start:end] for start, end in pairwise(edges)]
