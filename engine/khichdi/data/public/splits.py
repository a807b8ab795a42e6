"""The fixed train, dev and test rows of the public sets. Every published figure is measured on these."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from khichdi.data.public.catalogue import public_set
from khichdi.errors import InputError
from khichdi.settings import Layout
from khichdi.tables import open_table, read_columns
from khichdi.tables.files import read_text
from khichdi.text.mojibake import as_written

HATE_LABELS = ["NOT", "HOF"]  # HASOC's names: not, and hateful or offensive
_SPELLINGS = {"NOT": "NOT", "0": "NOT", "0.0": "NOT", "HOF": "HOF", "1": "HOF", "1.0": "HOF"}
# The Bengali rows copy the size and label balance of the Hindi set.
_BENGALI_TEST = {"HOF": 605, "NOT": 713}
_BENGALI_TRAIN = {"HOF": 2469, "NOT": 2196}
_ZERO_IS_ABUSIVE = {"0": "HOF", "1": "NOT"}
_ULI_QUESTIONS = {"l1": "gendered", "l2": "at-marginalised", "l3": "explicit"}
_MOST_ROWS_OF_A_SCRIPT = 8000
SENTIMIX_TEST = "Hinglish_test_unalbelled_conll_updated.txt"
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
        needed = _BENGALI_TEST[label] + _BENGALI_TRAIN[label]
        if seen[label] < needed:
            raise InputError(f"{file} has {seen[label]:,} rows with hate = {hate}, and the splits need {needed:,}")
    train, dev = cut(shuffled(labelled), 0.8)
    return Splits(train, dev, test, unlabelled)


def dravidian(folder: Path, language: str) -> list[list[list[str]]]:
    """Train, dev and test rows of text, sentiment and offence."""
    rows = read_columns(folder / "dravidian" / f"{language.title()}.csv", ["comment", "sent", "off"])
    return cut(shuffled([row.cells for row in rows]), 0.8, 0.9)


def joshi(folder: Path) -> Splits:
    names = {"0": "negative", "1": "neutral", "2": "positive"}
    comments = [Comment(cells[1], names[cells[2]]) for cells in _read_tabbed(public_set("joshi2016").paths(folder)[0])]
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
            text = " ".join(map(undo_cp1252, words) if path == test_file else words)
            # Its tokeniser parted links and @names.
            comments.append(Comment(_SPLIT_LINK.sub("", text).replace("@ ", "@").strip(), label or labels[number]))
        return comments

    return Splits(read(train_file), read(dev_file), read(test_file))


def macd(folder: Path) -> Splits:
    """The published parts."""
    parts = (
        read_columns(folder / "macd_hi" / f"hindi_{part}.csv", ["text", "label"]) for part in ("train", "val", "test")
    )
    train, dev, test = ([Comment(row.cells[0], _ZERO_IS_ABUSIVE[row.cells[1]]) for row in rows] for rows in parts)
    return Splits(train, dev, test)


def ruhsold(folder: Path) -> Splits:
    """The published parts."""
    parts = (_read_tabbed(folder / "ruhsold" / f"task_1_{part}.tsv") for part in ("train", "validation", "test"))
    train, dev, test = ([Comment(text, _ZERO_IS_ABUSIVE[label]) for text, label in rows] for rows in parts)
    return Splits(train, dev, test)


def mehate(folder: Path) -> list[list[list[str]]]:
    """The published parts, as rows of text, hate and sentiment."""
    sentiments = {"-1.0": "negative", "0.0": "neutral", "1.0": "positive"}

    def read(part: str) -> list[list[str]]:
        rows = read_columns(folder / "mehate" / f"codemix-hate-small-{part}.csv", ["tweet", "hate", "sentiment"])
        return [[text, _SPELLINGS[hate], sentiments[mood]] for text, hate, mood in (row.cells for row in rows)]

    return [read("train"), read("val"), read("test")]


def hatecheck(folder: Path) -> list[list[list[str]]]:
    """No train or dev rows. The test rows are text, label and functionality."""
    labels, path = {"hateful": "HOF", "non-hateful": "NOT"}, public_set("hatecheck_hi").paths(folder)[0]
    rows = (row.cells for row in read_columns(path, ["test_case", "label_gold", "functionality"]))
    return [[], [], [[text, labels[label], functionality] for text, label, functionality in rows]]


def thar(folder: Path, script: str) -> Splits:
    """The comments in one script, "native" or "latin". Those that mix the two are left out."""
    rows = read_columns(public_set("thar").paths(folder)[0], ["Comment", "SubTask1"])
    return _in_script([Comment(*row.cells) for row in rows], script)


def dravidian_sentiment(folder: Path, language: str, script: str) -> Splits:
    """As `thar`. These parts are not those of `dravidian`."""
    rows = read_columns(folder / "dravidian" / f"{language.title()}.csv", ["comment", "sent"])
    return _in_script([Comment(*row.cells) for row in rows], script)


def _in_script(comments: list[Comment], script: str) -> Splits:
    in_script = [comment for comment in comments if _script_of(comment.text) == script]
    train, dev, test = cut(shuffled(in_script)[:_MOST_ROWS_OF_A_SCRIPT], 0.6, 0.75)
    return Splits(train, dev, test)


def uli(folder: Path, language: str) -> Splits:
    """A tweet's label is the questions to which at least half of its annotators said yes, joined by commas."""

    def read(part: str) -> list[Comment]:
        labels: dict[str, dict[str, None]] = {}
        for question, name in _ULI_QUESTIONS.items():
            # One tweet holds a bare carriage return, which would end its row.
            lines = read_text(folder / "uli" / f"{part}_{language}_{question}.csv").replace("\r", " ").split("\n")
            for text, _, *cells in list(filter(None, csv.reader(lines)))[1:]:
                votes = [_SPELLINGS[cell] == "HOF" for cell in cells if cell in _SPELLINGS]
                given = labels.setdefault(text.strip(), {})
                if votes and 2 * sum(votes) >= len(votes):
                    given[name] = None
        return [Comment(text, ",".join(names) or "none") for text, names in labels.items() if text]

    train, dev = cut(shuffled(read("train")), 0.85)
    return Splits(train, dev, read("test"))


def sample(language: str) -> Splits:
    """A few bundled comments, written and labelled by a model. They show that the code runs, no more."""
    comments = _read_hate(Path(__file__).parent / "sample" / f"{language}.csv", "text", "label")
    train, dev, test = cut(shuffled(comments), 0.6, 0.75)
    return Splits(train, dev, test)


def _read_hate(path: Path, text_column: str, label_column: str) -> list[Comment]:
    comments = []
    for line, (text, label), *_ in read_columns(path, [text_column, label_column]):
        if label.strip().upper() not in _SPELLINGS:
            raise InputError(f"{path}, line {line}: {label_column} is {label!r}, not 0, 1, NOT or HOF")
        comments.append(Comment(text, _SPELLINGS[label.strip().upper()]))
    if len({comment.label for comment in comments}) < len(HATE_LABELS):
        raise InputError(f"{path} must have rows of both labels in the column {label_column}")
    return comments


def _read_tabbed(path: Path) -> list[list[str]]:
    with open_table(path, Layout(separator="\t", header=False, quotes="literal")) as table:
        return [row.cells for row in table.rows]


def _script_of(text: str) -> str:
    indic, latin = (len(re.findall(letters, text)) for letters in ("[\u0900-\u0dff]", "[A-Za-z]"))
    return "latin" if not indic else "native" if indic > 2 * latin else "mixed"


def undo_cp1252(word: str) -> str:
    """For UTF-8 that was once read as cp1252. A letter that lost a byte on the way is dropped."""
    written = as_written(word)  # the usual repair may have come first
    raw = (letter.encode("latin-1" if letter <= "\xff" else "cp1252", "ignore") for letter in written)
    return b"".join(raw).decode(errors="ignore")


def shuffled(rows: list[Item]) -> list[Item]:
    """In the order of pandas' sample(frac=1, random_state=42)."""
    return [rows[at] for at in np.random.RandomState(42).permutation(len(rows))]


def cut(rows: list[Item], *shares: float) -> list[list[Item]]:
    edges = [0, *(int(share * len(rows)) for share in shares), len(rows)]
    return [rows[start:end] for start, end in pairwise(edges)]
