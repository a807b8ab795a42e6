"""Text and tables as HTML. Every string is escaped, so users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from numpy.typing import NDArray

# A phone has room for about this many letters side by side, and the gap between two columns takes that many.
_PHONE, _GAP = 44, 1.5
_LONGEST_NAME, _SHORTEST_LINE = 24, 20
_LONG_WORD = re.compile(r"\S{21,}")


def element(tag: str, text: str, **attributes: str) -> str:
    """A long name may break after an underscore or a slash, where it would otherwise break in mid-word."""
    content = _LONG_WORD.sub(lambda word: re.sub(r"[_/]", r"\g<0><wbr>", word[0]), escape(text))
    named = "".join(f' {name.strip("_").replace("_", "-")}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{named}>{content}</{tag}>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """On a phone, one that is too wide is stacked: see report.css."""
    rows = [[*row, *[""] * (len(header) - len(row))] for row in rows]
    titles = [element("th", title) for title in header]
    columns = zip(header, *rows, strict=True)
    if sum(max([_word_width(title), *map(_cell_width, cells)]) + _GAP for title, *cells in columns) <= _PHONE:
        return _table("plain", titles, ([element("td", cell) for cell in row] for row in rows))
    cells = ([element("td", cell, data_title=title) for title, cell in zip(header, row, strict=True)] for row in rows)
    return _table("stacked", titles, cells)


def matrix(labels: Sequence[str], counts: NDArray) -> str:
    """A confusion matrix, shaded by each row's shares. A table, since a browser has the fonts for any label."""

    def cell(label: str, count: int, share: float) -> str:
        shade, kind = f"background: rgb(66 146 198 / {0.75 * share:.2f})", "some" if count else "zero"
        return element("td", f"{count:,}", style=shade, class_=kind, data_title=f"predicted {label}")

    titles = [element("th", "true \\ predicted"), *(f"<th>{element('span', label)}</th>" for label in labels)]
    rows = (
        [element("th", label), *map(cell, labels, row, row / max(row.sum(), 1))]
        for label, row in zip(labels, counts, strict=True)
    )
    numbers = np.array([max(len(f"{most:,}"), 3) + _GAP for most in counts.max(0)])
    room = _PHONE - max(map(_word_width, [*labels, "predicted"])) - _GAP
    is_upright = np.maximum(numbers, [len(label) + _GAP for label in labels]).sum() > room and max(map(len, labels)) > 2
    layout = "plain" if numbers.sum() <= room else "banded" if numbers.max() * len(labels) <= _PHONE else "stacked"
    return _table(f"matrix {layout} upright" if is_upright else f"matrix {layout}", titles, rows)


def _cell_width(text: str) -> float:
    """A short name reads well a word to a line. A figure with its interval, or a comment, does not."""
    is_name = len(text) <= _LONGEST_NAME and text[:1].isalpha()
    return _word_width(text) if is_name else max(_word_width(text), min(len(text), _SHORTEST_LINE))


def _word_width(text: str) -> float:
    """Of the longest, in Latin letters. Indic ones are wider."""
    words = re.split(r"[\s_/]" if _LONG_WORD.search(text) else r"\s", text)
    return max(map(len, words)) * (1 if text.isascii() else 1.3)


def _table(kind: str, titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    head = f"<thead><tr>{''.join(titles)}</tr></thead>"
    return f'<div class="scroll"><table class="{kind}">{head}\n<tbody>{body}</tbody></table></div>'
