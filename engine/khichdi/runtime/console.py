"""What commands print: results on standard output, progress and notes on standard error."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO, TypeVar

from khichdi.runtime.workers import is_leader

Item = TypeVar("Item")
_HUES = ("cyan", "yellow", "magenta", "green", "red", "blue")
_COLOURS = (*_HUES, *(f"reverse {hue}" for hue in _HUES))
# What a terminal obeys, but for tabs and line ends: control codes, and the marks that reorder a line.
_OBEYED = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_CONTROL = re.compile(rf"[\t\n\r{_OBEYED}\ud800-\udfff]")
_CONTROL_IN_LINES = re.compile(rf"[{_OBEYED}]|\r(?!\n)")


class EscapingStream:
    """Shows as an escape whatever a terminal would obey, so that no command need think of it. JSON stays valid."""

    def __init__(self, stream: TextIO) -> None:
        self.unguarded = stream  # for our own colours

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unguarded, name)

    def write(self, text: str) -> int:
        return self.unguarded.write(_CONTROL_IN_LINES.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def note(*messages: str) -> None:
    if not (messages and is_leader()):
        return
    try:
        lines = "\n".join(messages).split("\n")
        print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)
    except BrokenPipeError:  # as after `2>&1 | head`. The work goes on, or its files would never be written
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def progress(items: Sequence[Item], description: str, *, shown: bool = True) -> Iterable[Item]:
    """The items, under a bar that shows on a terminal only and leaves nothing behind."""
    if not (shown and sys.stderr.isatty() and is_leader()):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, console=Console(stderr=True), transient=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], file: TextIO | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(printable(title)), overflow="fold") for title in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    # A pipe has no width, and a row that stays on one line can be searched.
    file = file or _unguarded_output()
    Console(file=file, force_jupyter=False, width=None if file.isatty() else 1000).print(table)


def print_coloured(lines: Iterable[tuple[str, Iterable[tuple[int, int, int]]]]) -> None:
    """Each line is a text, and the start, end and colour number of some spans."""
    from rich.console import Console
    from rich.text import Span, Text

    console = Console(file=_unguarded_output(), soft_wrap=True)
    for text, spans in lines:
        coloured = [Span(start, end, _COLOURS[colour % len(_COLOURS)]) for start, end, colour in spans]
        console.print(Text(printable(text), spans=coloured))


def _unguarded_output() -> TextIO:
    return getattr(sys.stdout, "unguarded", sys.stdout)


def printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would obey."""
    return _CONTROL.sub(" ", text)
