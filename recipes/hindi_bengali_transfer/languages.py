"""The rows that a run learns from and is scored on."""

from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self

from khichdi.data.public import splits
from khichdi.data.public.catalogue import fetch_command, find_data, public_set
from khichdi.data.public.splits import Comment, Splits
from khichdi.errors import InputError
from khichdi.text.tokens import tokenize_all
from recipes.common.names import TEXT_RULES

SETS = _HINDI_SET, _BENGALI_SET = "hasoc2019_hi", "romim_bn"
SAMPLE_WARNING = (
    "This run used a tiny bundled sample, written and labelled by a model, so its scores mean nothing. "
    f"Fetch the real data with: {fetch_command(SETS)}"
)


@dataclass(frozen=True)
class Language:
    name: str
    code: str
    labelled: list[Comment]
    held_out: list[Comment]
    unlabelled: list[str]

    @classmethod
    def of(cls, name: str, code: str, rows: Splits, *, on_dev: bool) -> Self:
        labelled, held_out = (rows.train, rows.dev) if on_dev else (rows.train + rows.dev, rows.test)
        # The Bengali file repeats some comments, and no test text may come back as unlabelled text.
        barred = set(
            map(tuple, tokenize_all((comment.text for comment in rows.test + held_out), text_rules=TEXT_RULES))
        )
        is_new = (tuple(words) not in barred for words in tokenize_all(rows.unlabelled, text_rules=TEXT_RULES))
        return cls(name, code, labelled, held_out, list(compress(rows.unlabelled, is_new)))


class Languages(NamedTuple):
    hindi: Language
    bengali: Language
    is_real: bool
    scored_on: str


def read_languages(data: Path | None, bengali_file: Path | None, *, on_dev: bool) -> Languages:
    """From the data folder, or from the bundled sample if no folder is named and nothing was fetched."""
    folder = find_data(data, [_HINDI_SET] if bengali_file else SETS)
    if folder:
        hindi, bengali = splits.hindi(folder), splits.bengali(bengali_file or public_set(_BENGALI_SET).paths(folder)[0])
    elif bengali_file:
        raise InputError(f"--bengali needs the real Hindi data too: run `{fetch_command([_HINDI_SET])}`")
    else:
        hindi, bengali = splits.sample("hindi"), splits.sample("bengali")
    both = Language.of("hindi", "hi", hindi, on_dev=on_dev), Language.of("bengali", "bn", bengali, on_dev=on_dev)
    return Languages(*both, is_real=folder is not None, scored_on="dev" if on_dev else "test")
