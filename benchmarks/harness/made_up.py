"""Comments and checkpoints that cost what real ones do, for a machine with no data or network."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness.sets import LabelledSet, load_set
from khichdi.neural.pretrained.hub import import_transformers, reading
from recipes.common.svm import Rows

_ROWS = {"kannada": 7_273, "malayalam": 12_771, "tamil": 43_349}
_SYLLABLES = [consonant + vowel for consonant in "bcdghjklmnprstvy" for vowel in ("a", "e", "i", "o", "u", "aa")]
_WORDS, _CLASSES = 100_000, 5
_PIECES_OF_MBERT, _USED_PIECES = 119_547, 2_000


def comment_lengths(count: int) -> NDArray[np.int64]:
    """Log-normal: half have at most 14 tokens, and about one in thirty has more than 64."""
    return np.random.default_rng(0).lognormal(2.65, 0.8, count).clip(1, 256).astype(np.int64)


def comments(name: str, data: Path | None) -> LabelledSet:
    """A Dravidian set or, with no data, as many made-up rows. Words follow Zipf's law; the first two set the labels."""
    if data:
        return load_set(name, data)
    random = np.random.default_rng(0)
    count = _ROWS[name]
    words = []
    for rank, syllables in enumerate(random.choice(_SYLLABLES, (_WORDS, 3))):
        syllable_count = 1 + len(str(rank)) // 2  # rarer words are longer
        words.append("".join(syllables[:syllable_count]))
    lengths = 2 + comment_lengths(count) // 2
    frequencies = 1 / np.arange(3, 3 + _WORDS)
    drawn_ranks = random.choice(_WORDS, lengths.sum(), p=frequencies / frequencies.sum())
    rows = []
    for ranks in np.split(drawn_ranks, lengths.cumsum()[:-1]):
        text = " ".join(words[rank] for rank in ranks)
        rows.append([text, *map(str, ranks[:2] % _CLASSES)])
    parts = rows[: count * 8 // 10], rows[count * 8 // 10 : count * 9 // 10], rows[count * 9 // 10 :]
    train, dev, test = (Rows.of(part, ["sent", "off"]) for part in parts)
    return LabelledSet(name, "weighted-f1", train, dev, test)


def write_checkpoint(family: str, texts: Sequence[str], folder: Path) -> str:
    """Random weights in the shape of multilingual "bert" or "distilbert". Their words take about two pieces each."""
    transformers = import_transformers()
    with reading(str(folder)):
        tokenizer = transformers.BertTokenizer(do_lower_case=False)
        tokenizer.train_new_from_iterator([texts], _USED_PIECES, show_progress=False).save_pretrained(folder)
        config = transformers.AutoConfig.for_model(family, vocab_size=_PIECES_OF_MBERT)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)
