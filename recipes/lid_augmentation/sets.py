"""The study's sets: two public ones, and four that a user has their own copy of."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from pathlib import Path

from khichdi.data.columns import text_column
from khichdi.data.public import splits
from khichdi.data.public.catalogue import require_data
from khichdi.data.public.splits import Comment, Splits
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import Layout
from khichdi.tables import Row, open_table, read_columns, spell
from khichdi.text.scans import Kind
from khichdi.text.tokens import tokenize_all
from recipes.common.names import TEXT_RULES

_SHARES = 0.7, 0.85
_LEAST_GROUPS = 7  # fewer would leave a part empty
_SENTIMENTS = {"-1": "negative", "0": "neutral", "1": "positive"}
_EMOTIONS = ["happiness", "sadness", "anger", "fear", "disgust", "surprise"]


def icon(file: Path) -> Splits:
    """The published JSON, or the GLUECoS lines."""
    rows = read_columns(file, ["text", "sentiment"]) if file.suffix.lower() == ".json" else _tabbed(file)
    return _split(file, ([comment] for comment in _labelled(file, rows, _SENTIMENTS)))


def bohra(file: Path) -> Splits:
    labels = {"yes": "yes", "no": "no", "n": "no", "on": "no"}  # the published file has these slips
    return _split(file, ([comment] for comment in _labelled(file, _tabbed(file), labels)))


def hasoc2022(file: Path) -> Splits:
    """Split by thread. A reply's text starts or ends with its root's words, which is how the threads are found."""
    threads: dict[str, list[Comment]] = {}
    comments = _labelled(file, read_columns(file, ["text", "label"]), {"hof": "HOF", "not": "NOT"})
    for comment in sorted(comments, key=lambda comment: len(comment.text)):
        words = comment.text.split()
        ends = (" ".join(end) for size in range(1, len(words)) for end in (words[:size], words[-size:]))
        threads.setdefault(next(filter(threads.__contains__, ends), " ".join(words)), []).append(comment)
    return _split(file, threads.values())


def emotions(file: Path) -> Splits:
    with open_table(file, names=["text", *_EMOTIONS]) as table:
        found = {name: table.find(name) for name in _EMOTIONS}
        places = {name: at for name, at in found.items() if at is not None}
        if len(places) < len(_EMOTIONS) or len(table.columns) == len(places):
            raise InputError(f"{file} needs a column of texts, and the columns {', '.join(_EMOTIONS)}")
        text_at = text_column(table, None, taken=places.values())
        marked = [
            (spell(cells[text_at]), [name for name, at in places.items() if _plain(cells[at]) == "1"])
            for _, cells, *_ in table.rows
        ]
    comments = [Comment(text, names[0]) for text, names in marked if len(names) == 1 and text.strip()]
    left_out = len(marked) - len(comments)
    if left_out:
        note(f"{file}: leaving out {left_out:,} rows that have no text, or not exactly one emotion")
    return _split(file, ([comment] for comment in comments))


PUBLIC = {"joshi": ("joshi2016", splits.joshi), "sentimix": ("sentimix2020", splits.sentimix)}
ON_REQUEST: dict[str, Callable[[Path], Splits]] = {read.__name__: read for read in (icon, bohra, hasoc2022, emotions)}


def read_set(name: str, file: str, data: Path | None) -> list[list[Comment]]:
    """Train, dev and test rows, cleaned as in the paper."""
    if bool(file) != (name in ON_REQUEST):
        how = "is read from --data, not from a file" if file else f"is not public: give your copy as --set {name}=FILE"
        raise InputError(f"{name} {how}")
    if file:
        found = ON_REQUEST[name](Path(file).expanduser())
    else:
        set_name, read = PUBLIC[name]
        found = read(require_data(data, [set_name]))
    return [clean(part) for part in (found.train, found.dev, found.test)]


def clean(comments: list[Comment]) -> list[Comment]:
    """In lower case, with no links, emoji or punctuation."""
    kept = tokenize_all((text for text, _ in comments), {Kind.WORD, Kind.NUMBER, Kind.MENTION}, TEXT_RULES)
    return [Comment(" ".join(words), label) for words, (_, label) in zip(kept, comments, strict=True)]


def _tabbed(file: Path) -> list[Row]:
    with open_table(file, Layout(separator="\t", header=False, quotes="literal"), labelled=True) as table:
        if len(table.columns) < 2:
            raise InputError(f"{file} must have a text, a tab and a label on each line")
        return [Row(line, cells[:2]) for line, cells, *_ in table.rows]


def _labelled(file: Path, rows: Iterable[Row], spellings: Mapping[str, str]) -> list[Comment]:
    """Without the rows that have no text."""
    labels = dict(spellings) | {name.lower(): name for name in spellings.values()}
    comments = []
    for line, (text, label), *_ in rows:
        if not spell(text).strip():
            continue
        if _plain(label) not in labels:
            raise InputError(f"{file}, line {line}: the label {label!r} is none of {', '.join(labels)}")
        comments.append(Comment(spell(text).strip(), labels[_plain(label)]))
    return comments


def _plain(cell: object) -> str:
    return spell(cell).strip().lower().removesuffix(".0")


def _split(file: Path, groups: Iterable[list[Comment]]) -> Splits:
    """Each group stays in one part."""
    shuffled = splits.shuffled(list(groups))
    if len(shuffled) < _LEAST_GROUPS:
        raise InputError(f"{file} has {len(shuffled)} texts or threads, too few for train, dev and test rows")
    train, dev, test = (list(chain.from_iterable(part)) for part in splits.cut(shuffled, *_SHARES))
    return Splits(train, dev, test)
