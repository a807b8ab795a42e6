"""The peer of `khichdi predict`: `python -m benchmarks.speed.fasttext_predict MODEL IN.csv OUT.csv`.

It gives back every row with fastText's label and probability. The texts, which are the first column, are cut into
tokens as they were for training, by khichdi's compiled scanner. Like `fasttext predict-prob`, it has one thread.
"""

import csv
import gc
import sys
from itertools import islice
from pathlib import Path

import fasttext

from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.tokens import sentences_of

_BATCH_ROWS = 2000


def main(model_file: str, source: str, target: str) -> None:
    gc.disable()
    model = fasttext.load_model(model_file)
    with (
        Path(source).open(encoding="utf-8", newline="") as rows,
        Path(target).open("w", encoding="utf-8", newline="") as out,
    ):
        reader, writer = csv.reader(rows), csv.writer(out)
        writer.writerow([*next(reader), "pred", "prob"])
        while batch := list(islice(reader, _BATCH_ROWS)):
            tokens = list(map(" ".join, sentences_of([row[0] for row in batch], LATEST_TEXT_RULES)))
            writer.writerows(
                [*row, labels[0].removeprefix("__label__"), round(probabilities.item(), 6)]
                for row, labels, probabilities in zip(batch, *model.predict(tokens), strict=True)
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
