"""Text and tables as HTML. Every string is escaped, so users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from numpy.typing import NDArray

COMMAND = re.compile(r"`(khichdi [A-Za-z -]+)`")  # as advice names one

# Widths, in Latin letters.
_PHONE_WIDTH = 44
_COLUMN_GAP = 1.5
_LONGEST_NAME = 24
_SHORTEST_LINE = 20
_WIDE_LETTER = 1.3  # an Indic one, or a bold capital
_LONG_WORD = re.compile(r"\S{21,}")


def element(tag: str, text: str, **attributes: str) -> str:
    """In an attribute's name, `class_` stands for class and `data_title` for data-title."""
    opening = [tag]
    for name, value in attributes.items():
        opening.append(f'{name.strip("_").replace("_", "-")}="{escape(value)}"')
    content = _LONG_WORD.sub(_with_break_points, escape(text))
    return f"<{' '.join(opening)}>{content}</{tag}>"


def prose(tag: str, text: str, **attributes: str) -> str:
    """An element of sentences, in which a command is set as code."""
    return COMMAND.sub(r"<code>\1</code>", element(tag, text, **attributes))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """On a phone, one that is too wide is stacked: see report.css."""
    full_rows = [[*row, *[""] * (len(header) - len(row))] for row in rows]
    titles = [element("th", title) for title in header]
    width = sum(_column_width(title, cells) for title, *cells in zip(header, *full_rows, strict=True))
    if width <= _PHONE_WIDTH:
        return _table("plain", titles, [[element("td", cell) for cell in row] for row in full_rows])
    titled_rows = [
        [element("td", cell, data_title=title) for title, cell in zip(header, row, strict=True)] for row in full_rows
    ]
    return _table("stacked", titles, titled_rows)


def matrix(labels: Sequence[str], counts: NDArray) -> str:
    """A confusion matrix, shaded by each row's shares. A table, since a browser has the fonts for any label."""
    titles = [element("th", "true \\ predicted"), *(f"<th>{element('span', label)}</th>" for label in labels)]
    rows = []
    for label, row in zip(labels, counts, strict=True):
        shares = row / max(row.sum(), 1)
        rows.append([element("th", label), *map(_matrix_cell, labels, row, shares)])
    return _table(f"matrix {_matrix_layout(labels, counts)}", titles, rows)


def _with_break_points(long_word: re.Match[str]) -> str:
    """After each underscore and slash, as it would otherwise break in mid-word."""
    return re.sub(r"[_/]", r"\g<0><wbr>", long_word[0])


def _matrix_cell(predicted: str, count: int, share: float) -> str:
    return element(
        "td",
        f"{count:,}",
        style=f"background: rgb(66 146 198 / {0.75 * share:.2f})",
        class_="some" if count else "zero",
        data_title=f"predicted {predicted}",
    )


def _matrix_layout(labels: Sequence[str], counts: NDArray) -> str:
    """The classes of report.css that fit it on a phone."""
    count_widths = np.array([max(len(f"{largest:,}"), 3) for largest in counts.max(0)]) + _COLUMN_GAP
    label_widths = np.array([len(label) * (_WIDE_LETTER if label.isupper() else 1) for label in labels]) + _COLUMN_GAP
    room = _PHONE_WIDTH - max(map(_word_width, [*labels, "predicted"])) - _COLUMN_GAP
    if count_widths.sum() <= room:
        layout = "plain"
    elif count_widths.max() * len(labels) <= _PHONE_WIDTH:
        layout = "banded"
    else:
        layout = "stacked"
    labels_fit = np.maximum(count_widths, label_widths).sum() <= room
    labels_are_short = max(map(len, labels)) <= 2
    return layout if labels_fit or labels_are_short else f"{layout} upright"


def _column_width(title: str, cells: Sequence[str]) -> float:
    return max([_word_width(title), *map(_cell_width, cells)]) + _COLUMN_GAP


def _cell_width(text: str) -> float:
    """A short name reads well a word to a line. A figure with its interval, or a comment, does not."""
    is_name = len(text) <= _LONGEST_NAME and text[:1].isalpha()
    if is_name:
        return _word_width(text)
    return max(_word_width(text), min(len(text), _SHORTEST_LINE))


def _word_width(text: str) -> float:
    """Of the longest word."""
    break_point = r"[\s_/]" if _LONG_WORD.search(text) else r"\s"
    letters = max(map(len, re.split(break_point, text)))
    return letters if text.isascii() else letters * _WIDE_LETTER


def _table(kind: str, titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = f"<thead><tr>{''.join(titles)}</tr></thead>"
    body = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    return f'<div class="scroll"><table class="{kind}">{head}\n<tbody>{body}</tbody></table></div>'
