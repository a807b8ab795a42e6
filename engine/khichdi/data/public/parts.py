"""What a public set's name stands for on the command line: one part of its fixed splits."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from khichdi.data.public import abuse_sets, plain_text, splits
from khichdi.data.public.catalogue import catalogue, public_set, require_data
from khichdi.errors import InputError
from khichdi.tables import Row, Table

Part = Literal["train", "dev", "test"]
_Rows = Sequence[Sequence[str]]


class _Comments(NamedTuple):
    read: Callable[..., splits.Splits | Sequence[_Rows]]  # from the data folder, and the subset if there are any
    columns: Sequence[str] = ("text", "label")
    tasks: Sequence[str] = ("label",)  # what `train` learns if no --label is given


def _first_file(name: str, read: Callable[[Path], splits.Splits], folder: Path) -> splits.Splits:
    return read(public_set(name).paths(folder)[0])


def _dravidian(folder: Path, language: str) -> list[_Rows]:
    """Kannada's file spells two sentiments in its own way, which would be extra classes beside the other languages."""
    usual = {"Mixed": "Mixed_feelings", "unknown": "unknown_state"}
    parts = splits.dravidian(folder, language)
    return [[[text, usual.get(sent, sent), off] for text, sent, off in rows] for rows in parts]


def _unlabelled(read_texts: Callable[..., list[str]]) -> _Comments:
    """Every text is a train row."""

    def read(folder: Path, *subset: str) -> list[_Rows]:
        return [[[text] for text in read_texts(folder, *subset)], [], []]

    return _Comments(read, ["text"], [])


_COMMENTS = {
    "hasoc2019_hi": _Comments(splits.hindi),
    "romim_bn": _Comments(partial(_first_file, "romim_bn", splits.bengali)),
    "dravidian": _Comments(_dravidian, ["text", "sent", "off"], ["sent", "off"]),
    "joshi2016": _Comments(splits.joshi),
    "sentimix2020": _Comments(splits.sentimix),
    "mehate": _Comments(splits.mehate, ["text", "label", "sentiment"]),
    "macd_hi": _Comments(splits.macd),
    "blp25_bn_text": _unlabelled(plain_text.blp25),
    "uli": _Comments(splits.uli, ["text", "labels"], ["labels"]),
    "ruhsold": _Comments(splits.ruhsold),
    "thar": _Comments(splits.thar),
    "hatecheck_hi": _Comments(splits.hatecheck, ["text", "label", "functionality"]),
    "bdshs": _Comments(abuse_sets.bdshs, ["text", "label", "type"]),
    "bn_harassment": _Comments(abuse_sets.bn_harassment),
    "banth": _Comments(abuse_sets.banth, ["text", "label", "type", "bangla", "english"]),
    "mold": _Comments(abuse_sets.mold),
    "edos": _Comments(abuse_sets.edos, ["text", "label", "type"]),
    "hatemoji": _Comments(abuse_sets.hatemoji, ["text", "label", "type"]),
    "convabuse": _Comments(abuse_sets.convabuse, ["text", "label", "type"]),
    "measuring_hate": _Comments(abuse_sets.measuring_hate),
    "urdu_threat": _Comments(abuse_sets.urdu_threat),
    "hold_te": _Comments(abuse_sets.hold_te),
    "commonvoice": _unlabelled(plain_text.commonvoice),
    "dakshina": _unlabelled(plain_text.dakshina),
    "hinglish_top": _unlabelled(plain_text.hinglish_top),
    "ntrex": _unlabelled(plain_text.ntrex),
    "setu_words": _unlabelled(plain_text.setu_words),
}
# The files of tagged words, for train, dev and test. HingLID's own training file has no pinned checksum.
_TAGGED = {
    "hinglid": ("validation.txt", None, "test.txt"),
    "melid": ("lid_train.csv", "lid_eval.csv", "lid_test.csv"),
    "sentimix2020": ("Hinglish_train_14k_split_conll.txt", "Hinglish_dev_3k_split_conll.txt", splits.SENTIMIX_TEST),
}


def is_public(path: Path) -> bool:
    """Whether this is a set's name, or `name:subset`. A file of the same name comes first."""
    return str(path).partition(":")[0] in catalogue() and not path.is_file()


def public_tables(given: str, part: Part, data: Path | None) -> Iterator[tuple[str, Table, Sequence[str]]]:
    """For the set, or for each of its subsets: a name, the rows, and the columns to train on."""
    name, _, chosen = given.partition(":")
    entry = public_set(name)
    if name not in _COMMENTS:
        hint = ": it is for `khichdi lid train`" if name in _TAGGED else ""
        raise InputError(f"{name} has no comments to classify{hint}")
    if chosen and chosen not in entry.subsets:
        raise InputError(f"there is no {given}: choose from {', '.join([name, *entry.names_of_subsets])}")
    folder, (read, columns, tasks) = require_data(data, [name]), _COMMENTS[name]
    for subset in [chosen] if chosen else entry.subsets or [""]:
        found, full_name = (read(folder, subset), f"{name}:{subset}") if subset else (read(folder), name)
        parts = [found.train, found.dev, found.test] if isinstance(found, splits.Splits) else found
        rows = parts[get_args(Part).index(part)]
        if not rows:
            raise InputError(f"{name} has no {part} rows: {entry.about}")
        numbered = (Row(number, list(cells)) for number, cells in enumerate(rows, start=1))
        note = f"{full_name}: the {len(rows):,} {part} rows of its fixed split. Terms: {entry.terms}"
        yield full_name, Table(full_name, list(columns), numbered, unit="row", notes=[note]), tasks


def tagged_file(name: str, part: Part, data: Path | None) -> Path:
    if name not in _TAGGED:
        raise InputError(f"{name} has no tagged words: choose from {', '.join(_TAGGED)}")
    file = _TAGGED[name][get_args(Part).index(part)]
    if not file:
        raise InputError(f"{name} has no {part} sentences: leave out --{part}")
    return require_data(data, [name]) / name / file
