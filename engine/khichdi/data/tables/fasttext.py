"""fastText's lines, which have `__label__pos` before or after the text."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from khichdi.data.tables.table import SAMPLE_ROWS, Row, Table

# A comma, semicolon or colon after a label separates it from the text, and is part of neither.
_LABEL = r"(?<![^\s,;])__label__({}+?)(?:[,;](?=__label__)|(?:[,;:]|[ \t][,;])?(?:[ \t]|(?=\s|$)){})"
LABEL = re.compile(_LABEL.format(r"\S", ""))
_LABEL_UP_TO_A_COMMA = re.compile(_LABEL.format(r"[^\s,]", "|,"))


def read_fasttext(name: str, lines: Iterator[str]) -> Table:
    """A line with several labels has a list in its label cell."""
    head = list(islice(lines, SAMPLE_ROWS))
    pattern = _LABEL_UP_TO_A_COMMA if _text_follows_commas(head) else LABEL

    def rows() -> Iterator[Row]:
        for number, line in enumerate(chain(head, lines), start=1):
            labels = list(dict.fromkeys(pattern.findall(line)))
            if line.strip():
                yield Row(number, [pattern.sub("", line).strip(), labels if labels[1:] else "".join(labels)], line)

    return Table(name, ["text", "label"], rows())


def _text_follows_commas(head: list[str]) -> bool:
    """`__label__pos,mast film` or `__label__hate,targeted`? First words vary more than labels do."""
    parts = [label.partition(",") for line in head for label in LABEL.findall(line)]
    before = {first for first, _, _ in parts}
    after = [rest for _, _, rest in parts if rest]
    return len(set(after) - before) > max(len(before), len(after) / 10)
