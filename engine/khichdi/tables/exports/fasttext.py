"""fastText's lines, which have `__label__pos` before or after the text."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from khichdi.settings import Format
from khichdi.tables.exports.export import Export
from khichdi.tables.table import Row, Table, first_of

# A comma, semicolon or colon after a label separates it from the text, and is part of neither.
_LABEL = r"(?<![^\s,;])__label__({}+?)(?:[,;](?=__label__)|(?:[,;:]|[ \t][,;])?(?:[ \t]|(?=\s|$)){})"
LABEL = re.compile(_LABEL.format(r"\S", ""))
_LABEL_UP_TO_A_COMMA = re.compile(_LABEL.format(r"[^\s,]", "|,"))


class FastText(Export):
    def writes_lines(self, head: Sequence[str], by_name: Format | None) -> bool:
        if by_name is None and sum(bool(LABEL.search(line)) for line in head) > len(head) / 2:
            return True
        # In a file named as a table, a comma or tab after every label is that table's separator.
        starts = [re.match(r"__label__[^\s,;]+(?: |([,;\t]))", line) for line in head]
        return all(starts) and not all(start and start[1] for start in starts)

    def read_lines(self, name: str, lines: Iterator[str]) -> Table:
        return read_fasttext(name, lines)


def read_fasttext(name: str, lines: Iterator[str]) -> Table:
    """A line with several labels has a list in its label cell."""
    head = first_of(lines, len)
    pattern = _LABEL_UP_TO_A_COMMA if _text_follows_commas(head) else LABEL

    def rows() -> Iterator[Row]:
        for number, line in enumerate(chain(head, lines), start=1):
            labels = list(dict.fromkeys(pattern.findall(line)))
            if line.strip():
                text = pattern.sub("", line).strip()
                yield Row(number, [text, labels if len(labels) > 1 else "".join(labels)], line)

    return Table(name, ["text", "label"], rows())


def _text_follows_commas(head: list[str]) -> bool:
    """`__label__pos,mast film` or `__label__hate,targeted`? First words vary more than labels do."""
    parts = [label.partition(",") for line in head for label in LABEL.findall(line)]
    before = {first for first, _, _ in parts}
    after = [rest for _, _, rest in parts if rest]
    return len(set(after) - before) > max(len(before), len(after) / 10)
