"""`khichdi embed`"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from khichdi.cli.common.destinations import check_outputs
from khichdi.cli.common.tables import EncodingOption, RepairOption
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.settings import DeviceName


def embed(
    file: Annotated[Path, typer.Argument(help="Text, one comment or sentence a line; or a public set's name.")],
    out: Annotated[Path, Option(metavar="FILE", help="A word2vec file: binary if it ends in .bin, else text.")],
    method: Annotated[Literal["skip-gram", "glove"], Option(help="How the vectors are learned.")] = "skip-gram",
    dim: Annotated[int, Option(help="The length of a vector.")] = 300,
    window: Annotated[int, Option(help="Context words on each side, at most.")] = 5,
    negatives: Annotated[int, Option(help="For skip-gram: negative samples for each window.")] = 10,
    epochs: Annotated[int, Option(help="Passes over the text. A small text wants 20 or more.")] = 5,
    min_count: Annotated[int, Option(help="Leave out words seen fewer times.")] = 1,
    subsample: Annotated[float, Option(help="For skip-gram: thin out words more frequent than this.")] = 1e-3,
    objective: Annotated[
        Literal["negative-sampling", "softmax"], Option(help="For skip-gram. softmax is the slow baseline.")
    ] = "negative-sampling",
    threads: Annotated[int, Option(help="With one, the same seed gives the same vectors.")] = 2,
    seed: int = 0,
    device: Annotated[DeviceName, Option(help="For skip-gram. auto takes an NVIDIA GPU if there is one.")] = "cpu",
    encoding: EncodingOption = None,
    repair: RepairOption = True,
    nearest: Annotated[
        list[str] | None, Option(metavar="WORD", help="Print this word's neighbours. May be repeated.")
    ] = None,
) -> None:
    """Train word vectors on a text file."""
    from khichdi.data.sources import raw_lines
    from khichdi.tables.files import name_of
    from khichdi.text.mojibake import repaired
    from khichdi.text.tokens import tokenize, tokenize_all
    from khichdi.vectors.glove import GloVe
    from khichdi.vectors.skipgram import SkipGram
    from khichdi.vectors.word2vec import check_name

    check_name(out)
    check_outputs([out], [file])
    if method == "glove" and device == "cuda":
        raise InputError("GloVe trains on a CPU only: leave out --device")
    words_read = 0

    def sentences() -> Iterator[list[str]]:
        nonlocal words_read
        with raw_lines(file, encoding) as lines:
            for words in tokenize_all(map(repaired, lines) if repair else lines):
                words_read += len(words)
                yield words
        if not words_read:
            raise InputError(f"{name_of(file)} has no words")

    if method == "glove":
        _note_unused("GloVe", negatives=negatives, subsample=subsample, objective=objective)
    elif objective == "softmax":
        _note_unused("the softmax objective", negatives=negatives)
    skip_gram = partial(SkipGram, negatives=negatives, subsample=subsample, objective=objective, device=device)
    learner = GloVe if method == "glove" else skip_gram
    model = learner(dim=dim, window=window, epochs=epochs, min_count=min_count, threads=threads, seed=seed)
    model.verbose = True
    vectors = model.fit(sentences()).vectors
    vectors.save(out)
    print(f"Wrote {len(vectors):,} vectors of {dim} dimensions to {out}, from {words_read:,} words")
    for word in tokenize(" ".join(nearest or [])):
        if word in vectors:
            print(f"{word}: " + ", ".join(f"{other} {cosine:.2f}" for other, cosine in vectors.nearest(word)))
        else:
            note(f"{word} has no vector: it is not in the text, or is rarer than --min-count")


def _note_unused(way_of_learning: str, **options: Any) -> None:
    """Of skip-gram's options, those that the user has changed."""
    from khichdi.vectors.skipgram import SkipGram

    for name, value in options.items():
        if value != getattr(SkipGram, name):
            note(f"--{name} does not apply to {way_of_learning}")
